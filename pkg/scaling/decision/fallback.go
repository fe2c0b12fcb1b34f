package decision

import (
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

// Fallback is the count to scale up to once a metric has been invalid for some time. Zero replicas means none.
type Fallback struct {
	Replicas int32
	After    time.Duration
}

// failure is a run of syncs in which one metric was invalid. It outlasts an edit that moves the metric in the list.
type failure struct {
	metric metricID
	// index is the metric's place in the spec at the last of them.
	index int
	since time.Time
}

type metricID struct {
	source                    autoscalingv2.MetricSourceType
	name, container, selector string
	object                    autoscalingv2.CrossVersionObjectReference
}

func (m *Metric) id() metricID {
	id := metricID{source: m.Type, name: m.Name, container: m.Container}
	if m.Selector != nil {
		id.selector = m.Selector.String()
	}
	if m.Object != nil {
		id.object = *m.Object
	}
	return id
}

// checkedMetrics reports whether the decision tells which metrics are failing. None is while scaling is disabled.
func (d *Decision) checkedMetrics() bool {
	return len(d.Proposals) > 0 || d.KeepsAtZero()
}

// failuresAfter returns the runs of failures that go on with a decision that checked its metrics.
func (h *History) failuresAfter(d *Decision, now time.Time) []failure {
	var failures []failure
	for _, p := range d.Failing() {
		m := &d.Spec.Metrics[p.Index]
		f := failure{m.id(), p.Index, h.storedFailure.began(p.Index, d.Spec.Fallback, now)}
		if i := slices.IndexFunc(h.failures, func(old failure) bool { return old.metric == f.metric }); i >= 0 {
			f.since = h.failures[i].since
		}
		failures = append(failures, f)
	}
	return failures
}

// fallBack raises the count once a metric has been invalid for long enough, unless something asks for more.
func (d *draft) fallBack() Constraint {
	fallback := d.Spec.Fallback
	if fallback.Replicas == 0 || fallback.Replicas < max(d.Desired, d.Current) {
		return d.unchanged()
	}
	failures := d.past.failuresAfter(d.Decision, d.now)
	if len(failures) == 0 {
		return d.unchanged()
	}
	longest := slices.MinFunc(failures, func(a, b failure) int { return a.since.Compare(b.since) })
	if d.now.Sub(longest.since) < fallback.After {
		return d.unchanged()
	}
	d.FallsBack, d.FallbackCause = true, &d.Proposals[longest.index]
	return Constraint{Replicas: fallback.Replicas}
}
