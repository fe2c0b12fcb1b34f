package replay

import (
	"slices"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// Holder is what keeps a count from being lower.
type Holder string

// The holders. That of a metric which more pods relieve is Target, also while the count lags behind it or looks ahead.
const (
	Target       Holder = "target"
	MinReplicas  Holder = "minReplicas"
	Schedule     Holder = "schedule"
	Memory       Holder = "memory"
	Window       Holder = "window"
	Policy       Holder = "policy"
	FailedMetric Holder = "failed metric"
)

// hold is a count, and its holder, from some time on.
type hold struct {
	at       time.Duration
	replicas int32
	by       Holder
}

func holderOf(d *decision.Decision) Holder {
	reason := d.Reason()
	aboveMetrics := d.Selected != nil && d.Desired > d.Selected.Replicas
	switch {
	case reason == hpav2.ReasonMinReplicas && d.Spec.MinSchedule() != "":
		return Schedule
	case reason == hpav2.ReasonMinReplicas:
		return MinReplicas
	case d.Obstacle == hpav2.ReasonInvalidMetrics:
		return FailedMetric
	case reason == hpav2.ReasonStabilized && aboveMetrics:
		return Window
	case reason == hpav2.ReasonPolicyLimited && aboveMetrics:
		return Policy
	case !aboveMetrics && d.Selected != nil && isMemory(&d.Spec.Metrics[d.Selected.Index]):
		return Memory
	default:
		return Target
	}
}

func isMemory(m *decision.Metric) bool { return m.IsResource() && m.Name == "memory" }

func (r *Run) recordHold(at time.Duration, d *decision.Decision) {
	h := hold{at, d.Desired, holderOf(d)}
	if last := len(r.holds) - 1; last < 0 || r.holds[last].replicas != h.replicas || r.holds[last].by != h.by {
		r.holds = append(r.holds, h)
	}
}

// HeldUp returns the replica-hours that each holder had the last word on.
func (r *Run) HeldUp() map[Holder]float64 {
	hours, end := map[Holder]float64{}, r.Load.Length()
	for _, h := range slices.Backward(r.holds) {
		hours[h.by] += float64(h.replicas) * (end - h.at).Hours()
		end = h.at
	}
	return hours
}

// WithoutMemory returns the scenario with no demand on a memory metric, which then asks for no pod.
func (s *Scenario) WithoutMemory() *Scenario {
	without := *s
	without.Metrics = slices.Clone(s.Metrics)
	for i, m := range s.Metrics {
		if isMemory(m.Metric) {
			without.Metrics[i].Demand = make([]load.Value, len(m.Demand))
		}
	}
	return &without
}
