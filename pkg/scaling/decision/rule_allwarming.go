package decision

import (
	"math"
	"slices"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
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

// keepWhileAllWarm leaves the metric valid, or every quick rollout would start the fallback and raise an alert.
func (e *estimate) keepWhileAllWarm() {
	settled := e.metric.isCPU() && e.Warming == e.in.Replicas && e.Unready+e.Missing == 0 && !e.size.inRollout()
	e.AllWarming, e.warm = true, warmLevel{metric: e.Index, pods: e.Warming, ratio: e.ratio, settled: settled}
	e.keep(hpav2.MetricDamped)
}

// raiseWhileAllWarm never asks for more than the samples would without a warm-up.
func raiseWhileAllWarm(e *estimate) {
	spec := e.in.Spec
	if !e.AllWarming || !e.Above || e.past == nil || spec.tolerates(e.ratio) {
		return
	}
	needed, _ := e.past.windows.highest.After(e.in.Now.Sub(e.past.start) - max(spec.Down.Window, spec.WarmUp))
	// A start's cost is noisy, so the tolerance is a share of that too.
	first := max(1, e.past.firstWarmLevel(e.warm).ratio.Float())
	if rise := e.ratio.Float() - first; rise > first*spec.Up.Tolerance.Float() {
		needed = max(needed, int32(min(math.Ceil(float64(e.warm.pods)*(1+rise)), math.MaxInt32)))
	}
	if needed = min(needed, e.ratio.Times(e.warm.pods)); needed > e.Replicas {
		e.ask(needed)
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
