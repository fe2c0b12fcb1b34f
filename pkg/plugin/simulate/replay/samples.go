package replay

import (
	"errors"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

var errNoValue = errors.New("the load has no value")

// pipeline brings one metric to the HPA. It shows the workload as that was a delay ago.
type pipeline struct {
	*Metric
	// at is that time, and row and step are those that held then.
	at        time.Duration
	row, step int
	// demand is what the pods that were ready then shared.
	demand  load.Value
	sharers int32
	// Every sync uses samples again.
	samples map[string]decision.Sample
}

// advance reports whether the pipeline shows something else than before.
func (p *pipeline) advance(w *workload, now time.Duration) bool {
	p.at = now - p.Delay
	offsets := w.scenario.Load.Offsets
	for p.row+1 < len(offsets) && offsets[p.row+1] <= p.at {
		p.row++
	}
	for p.step+1 < len(w.steps) && w.steps[p.step+1].at <= p.at {
		p.step++
	}
	demand, sharers := p.Demand[p.row], w.steps[p.step].ready
	if p.at < 0 {
		sharers = w.scenario.Replicas
	}
	changed := demand != p.demand || sharers != p.sharers
	p.demand, p.sharers = demand, sharers
	return changed
}

// read takes the ready pods, the oldest first. Those that were not ready a delay ago have no sample yet.
func (p *pipeline) read(ready []decision.Pod, start time.Time) decision.Reading {
	switch {
	case p.demand.Failed:
		return metricsapi.Failed(p.Metric.Metric, errNoValue)
	case !p.PerPod():
		return decision.Reading{Value: exact.Of(p.demand.Milli)}
	}
	clear(p.samples)
	taken, older := start.Add(p.at), int64(0)
	for _, pod := range ready {
		if pod.ReadyChanged.After(taken) {
			break
		}
		pods := int64(pod.Twins) + 1
		sample := decision.Sample{Value: exact.Of(p.usedBy(older+pods) - p.usedBy(older))}
		if p.IsResource() {
			sample.Since = taken
		}
		p.samples[pod.Name] = sample
		older += pods
	}
	return decision.Reading{Samples: p.samples}
}

// usedBy returns the share of that many of the oldest pods. Those get a thousandth more, so that the shares add up.
func (p *pipeline) usedBy(pods int64) int64 {
	each, rest := p.demand.Milli/int64(p.sharers), p.demand.Milli%int64(p.sharers)
	if p.Limit > 0 && each >= p.Limit {
		return p.Limit * pods
	}
	return each*pods + min(rest, pods)
}
