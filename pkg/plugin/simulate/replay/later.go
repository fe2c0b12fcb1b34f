package replay

import (
	"slices"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
)

// From returns the rest of a run, as if its load began at a time before its end.
func (r *Run) From(at time.Duration) *Run {
	row, steps := rowAt(r.Load, at), stepsFrom(r.steps, at)
	rest := &Run{Scenario: new(*r.Scenario), FirstRow: r.FirstRow + row}
	rest.Load = &load.Load{Start: r.Load.Start.Add(at), Relative: r.Load.Relative}
	for _, offset := range r.Load.Offsets[row:] {
		rest.Load.Offsets = append(rest.Load.Offsets, max(0, offset-at))
	}
	rest.Metrics = slices.Clone(r.Metrics)
	for i, m := range r.Metrics {
		rest.Metrics[i].Demand = m.Demand[row:]
	}
	rest.Replicas = steps[0].replicas
	for _, s := range steps {
		rest.steps = append(rest.steps, step{max(0, s.at-at), s.replicas, s.ready})
	}
	for _, h := range r.holds {
		rest.holds = append(rest.holds, hold{max(0, h.at-at), h.replicas, h.by})
	}
	rest.Rescales = slices.DeleteFunc(slices.Clone(r.Rescales), func(rescale hpav2.Rescale) bool { return rescale.Time.Time.Before(rest.Load.Start) })
	return rest
}
