package decision

import (
	"math"
	"slices"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
)

// While every pod is warming up, no sample tells load from the cost of a start. The count then rises only by what a
// start cannot explain: the load that was there before, and CPU that rises while the same pods serve.

// warmLevel is the usage of a metric's pods while all of them are warming up.
type warmLevel struct {
	// metric is the place in Spec.Metrics.
	metric int
	pods   int32
	ratio  exact.Ratio
	// settled is set for CPU whose samples are all from after their pods got ready. A start costs no more later than it does then.
	settled bool
}

// whileAllWarm keeps the count. The metric stays valid, or every quick rollout would start the fallback and raise an alert.
func (g *groups) whileAllWarm(p Proposal, in *Input, m *Metric, ratio exact.Ratio) Proposal {
	pods := sum(g.warming).pods
	settled := m.isCPU() && pods == in.Replicas && p.Unready+p.Missing == 0 && !g.size.inRollout()
	p.AllWarming, p.warm = true, warmLevel{pods: pods, ratio: ratio, settled: settled}
	return p.keep(in, ratio, hpav2.MetricDamped)
}

// raiseWhileAllWarm never asks for more than the samples would without a warm-up.
func (d *draft) raiseWhileAllWarm(p *Proposal) {
	p.warm.metric = p.Index
	if !p.AllWarming || !p.Above || d.NoHistory || d.Spec.tolerates(p.warm.ratio) {
		return
	}
	needed, _ := d.past.highest.After(d.now.Sub(d.past.start) - max(d.Spec.Down.Window, d.Spec.WarmUp))
	// A start's cost is noisy, so the tolerance is a share of that too.
	first := max(1, d.past.firstWarmLevel(p.warm).ratio.Float())
	if rise := p.warm.ratio.Float() - first; rise > first*d.Spec.Up.Tolerance.Float() {
		needed = max(needed, int32(min(math.Ceil(float64(p.warm.pods)*(1+rise)), math.MaxInt32)))
	}
	if needed = min(needed, p.warm.ratio.Times(p.warm.pods)); needed > p.Replicas {
		*p = p.ask(p.warm.ratio, needed)
	}
}

// firstWarmLevel returns the first settled level of the same metric and pods, which may be this one.
func (h *History) firstWarmLevel(level warmLevel) warmLevel {
	i := slices.IndexFunc(h.warmLevels, func(old warmLevel) bool { return old.metric == level.metric && old.pods == level.pods })
	if i < 0 || !level.settled {
		return level
	}
	return h.warmLevels[i]
}

// warmLevelsAfter keeps each first level for as long as the metric stays settled.
func (h *History) warmLevelsAfter(d *Decision) (levels []warmLevel) {
	for _, p := range d.Proposals {
		if p.AllWarming && p.warm.settled {
			levels = append(levels, h.firstWarmLevel(p.warm))
		}
	}
	return levels
}
