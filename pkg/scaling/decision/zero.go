package decision

import (
	"slices"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// An HPA with minReplicas 0 takes its target to zero as to any other count, and notes that in its ScaledToZero condition.
// It wakes only a target that has this note, so one that was stopped by hand stays stopped.
// It takes the note over from a native HPA.
// A schedule's maximum of 0 parks the target with the same note, whatever its metrics, so the next minimum wakes it.

// Parks reports whether a schedule keeps the target at zero.
func (s *Spec) Parks() bool { return s.Scheduled != nil && s.Max == 0 }

// MeasuresAtZero reports whether any metric has a value while the target has no pods.
func (s *Spec) MeasuresAtZero() bool {
	return slices.ContainsFunc(s.Metrics, func(m Metric) bool { return !m.PerPod() })
}

// staysAtZero reports whether the target is at zero and this HPA has to leave it there.
func (in *Input) staysAtZero() bool {
	canWake := in.Spec.Min > 0 || in.Spec.Parks() || in.Spec.MeasuresAtZero()
	byAutoscaler := in.ScaledToZero || in.Spec.NativeHPA.ScaledToZero
	return in.Replicas == 0 && (!byAutoscaler || !canWake)
}

// appliesMinimumLast reports whether minReplicas is left to wakeToMinimum, since a policy could undo an earlier raise.
func (d *draft) appliesMinimumLast() bool {
	hasCount := d.FromMetrics() || d.FallsBack
	return d.Current == 0 && (d.Spec.HasBehavior || !hasCount)
}

// wakeToMinimum gives minReplicas the last word when the target leaves zero.
func (d *draft) wakeToMinimum() Constraint {
	return Constraint{Replicas: max(d.Desired, d.Spec.Min), Waking: true}
}

// ScaledToZero reports whether the target is at zero by this HPA's doing after the sync, given whether it was before.
func (r Result) ScaledToZero(before bool) bool {
	if r.Rescaled() {
		return r.Desired == 0
	}
	hasReplicas := r.Current > 0 && r.Obstacle != hpav2.ReasonTargetUnavailable
	// A write of 0 that failed may yet have been applied.
	goingToZero := r.Wanted() == 0
	return before && (!hasReplicas || goingToZero)
}
