package decision

import (
	"math"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/internal/exact"
)

// limitStep shortens the step from the current count to what the policies allow.
func (d *draft) limitStep() Constraint {
	allowed := d.Desired
	switch {
	case d.Spec.Excludes(d.Current):
		// No policy delays the way back into range.
	case d.Desired > d.Current && !d.Spec.HasBehavior:
		// A count that minReplicas has just raised from zero stands.
		if d.Desired > d.Spec.Min {
			allowed = min(allowed, d.defaultLimit())
		}
	case d.Desired > d.Current:
		allowed = d.Current + min(d.Desired-d.Current, d.longestStep(d.Spec.Up, +1))
	case d.Desired < d.Current && d.Spec.HasBehavior:
		allowed = d.Current - min(d.Current-d.Desired, d.longestStep(d.Spec.Down, -1))
	}
	return Constraint{Replicas: allowed}
}

// defaultLimit is the highest count without a behavior: twice that at the start of the doubling period, or 4.
func (d *draft) defaultLimit() int32 {
	start := d.Current
	if d.Spec.DoublingPeriod > 0 {
		start = min(start, d.past.countAt(d.now.Add(-d.Spec.DoublingPeriod), d.Current).Int32())
	}
	return max(d.Current, 4, exact.Of(2*int64(start)).Int32())
}

// longestStep returns how far the count may move in the direction of sign.
func (d *draft) longestStep(rules Rules, sign int64) int32 {
	if rules.Select == autoscalingv2.DisabledPolicySelect {
		return 0
	}
	step := int32(math.MaxInt32)
	for i, policy := range rules.Policies {
		limit := d.policyLimit(policy, sign)
		allowed := max(0, limit.Add(exact.Of(-d.Current)).Mul(exact.Of(sign)).Int32())
		if i == 0 || rules.Select == autoscalingv2.MinChangePolicySelect {
			step = min(step, allowed)
		} else {
			step = max(step, allowed)
		}
	}
	return step
}

// policyLimit returns the furthest count that one policy allows, measured from the start of its period.
func (d *draft) policyLimit(policy autoscalingv2.HPAScalingPolicy, sign int64) exact.Int {
	began := d.now.Add(-seconds(policy.PeriodSeconds))
	start := d.past.countAt(began, d.Current)
	amount := exact.Of(sign * int64(policy.Value))
	switch {
	case sign < 0 && d.past.writes.inherited.After(began):
		// The size of the earlier controller's change is not known, so it is taken to have used up the policy.
		return start
	case policy.Type == autoscalingv2.PodsScalingPolicy:
		return start.Add(amount)
	default:
		return d.Spec.Algorithm.arithmetic.percentLimit(start, amount)
	}
}

// countAt undoes the changes that this HPA has made since then.
func (h *History) countAt(then time.Time, current int32) exact.Int {
	count, after := int64(current), then.Sub(h.start)
	for _, c := range h.writes.changes {
		if c.at > after {
			count -= int64(c.delta)
		}
	}
	return exact.Of(count)
}
