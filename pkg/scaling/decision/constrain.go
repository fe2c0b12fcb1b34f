package decision

import (
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// draft is a decision that has its recommendation, and is on its way through the limits.
type draft struct {
	*Decision
	past History
	now  time.Time
	// These are here to spare allocations. down is the scale-down window, and estimate that of the latest metric.
	down     window
	estimate estimate
	census   *Census
}

func (d *draft) constrain() {
	for _, rule := range d.Spec.Algorithm.limits {
		c := rule.allows(d)
		c.Type, c.From = rule.kind, d.Desired
		switch {
		case c.Replicas == c.From:
		case c.isRedundantHold(d.Spec):
			d.RedundantHold = new(c)
		default:
			d.Desired = c.Replicas
			d.Constraints = append(d.Constraints, c)
		}
	}
}

func (d *draft) unchanged() Constraint { return Constraint{Replicas: d.Desired} }

func (d *draft) blockScaleDown() Constraint {
	if d.Obstacle != hpav2.ReasonInvalidMetrics {
		return d.unchanged()
	}
	return Constraint{Replicas: d.Current}
}

// capAtMaximum also takes a count that is above the range straight to the maximum, whatever the metrics of a paused HPA ask for.
func (d *draft) capAtMaximum() Constraint {
	if d.Current > d.Spec.Max || d.Desired > d.Spec.Max {
		return Constraint{Replicas: d.Spec.Max}
	}
	return d.unchanged()
}

// raiseToMinimum likewise takes a count that is below the range straight to the minimum.
func (d *draft) raiseToMinimum() Constraint {
	switch {
	case d.appliesMinimumLast():
		return d.unchanged()
	case d.Current > 0 && d.Current < d.Spec.Min:
		return Constraint{Replicas: d.Spec.Min}
	default:
		return Constraint{Replicas: max(d.Desired, d.Spec.Min)}
	}
}
