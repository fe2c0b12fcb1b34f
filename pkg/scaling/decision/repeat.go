package decision

import (
	"math"
	"slices"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// StandsFor returns how long after now the same spec and observations are sure to leave the count alone again, or 0.
// Of the syncs in that time, a history needs only the last, with this decision. That lets a replay leave out the others.
func (d *Decision) StandsFor(now time.Time) time.Duration {
	if d.Obstacle == hpav2.ReasonParked && d.Current == 0 {
		return math.MaxInt64
	}
	if d.Desired != d.Current || d.Obstacle != "" || d.Selected == nil || d.beyondDoubt() < d.Selected.Replicas {
		return 0
	}
	if !d.Spec.HasBehavior && d.Spec.DoublingPeriod > 0 {
		// Which syncs confirm a recommendation depends on every one before them.
		return 0
	}
	if len(d.Invalid()) > 0 || slices.ContainsFunc(d.Constraints, Constraint.mayEndUnannounced) {
		return 0
	}
	stands := time.Duration(math.MaxInt64)
	if hold := d.Hold(); hold != nil {
		stands = hold.Until.Sub(now)
	}
	if d.LookAhead != nil {
		// Each minute has a forecast of its own, and needs a sample.
		stands = min(stands, now.Truncate(time.Minute).Add(time.Minute).Sub(now))
	}
	return stands
}

func (c Constraint) mayEndUnannounced() bool {
	switch c.Type {
	case hpav2.ConstraintStabilization, hpav2.ConstraintLookAhead, hpav2.ConstraintMinReplicas, hpav2.ConstraintMaxReplicas:
		return false
	default:
		return true
	}
}
