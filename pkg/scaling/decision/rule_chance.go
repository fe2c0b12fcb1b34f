package decision

import (
	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
)

// allowForChance moves the count only as far as it would go at the cautious end of a reading's margin.
// The first seconds of a counter have too few events for more, and the window would hold their peak.
func allowForChance(e *estimate) {
	current := e.in.Replicas
	if e.reading.MarginPercent == 0 || !e.Valid() || e.Replicas == current {
		return
	}
	percent := exact.Of(100 + e.reading.MarginPercent)
	if e.Replicas > current {
		percent = exact.Of(100 - e.reading.MarginPercent)
	}
	from := e.evidence
	from.reading = &Reading{Value: e.reading.Value.Mul(percent).Div(exact.Of(100)), Samples: map[string]Sample{}}
	for name, sample := range e.reading.Samples {
		from.reading.Samples[name] = Sample{Value: sample.Value.Mul(percent).Div(exact.Of(100))}
	}
	switch cautious := e.again(from).Replicas; {
	case e.scalesDown():
		e.keepInDoubt(max(cautious, e.Replicas))
		e.explainStay("until its rate has more events")
	case cautious > current:
		e.Replicas = min(cautious, e.Replicas)
	default:
		e.keep(hpav2.MetricDamped)
		e.Because = "is above target by no more than chance, so the count stays until its rate has more events"
	}
}
