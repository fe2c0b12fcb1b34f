package decision

import (
	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// Decide chooses a replica count. It changes neither argument; History.Advance takes the result.
// With a nil history no window holds the count, and the policies measure from the current one.
func Decide(in *Input, history *History) *Decision {
	d := &Decision{Spec: in.Spec, Current: in.Replicas, Desired: in.Replicas, StatusReplicas: in.StatusReplicas, NoHistory: history == nil}
	switch {
	case in.TargetError != "":
		d.Obstacle, d.Detail = hpav2.ReasonTargetUnavailable, in.TargetError
		return d
	case in.disabled():
		d.Obstacle = hpav2.ReasonScalingDisabled
		return d
	case in.boundsDecide():
		d.apply(withinRange(d.Spec, d.Current, d.Desired))
		return d
	case in.lacksSelector():
		d.Obstacle, d.Detail = hpav2.ReasonInvalidSelector, in.SelectorError
	case in.Ambiguity != "":
		d.Obstacle, d.Detail = hpav2.ReasonAmbiguousSelector, in.Ambiguity
	default:
		d.recommend(in)
	}
	var past History
	if history != nil {
		past = history.asOf(in)
	}
	if d.FromMetrics() && history != nil {
		d.apply(past.stabilize(d, in.Now))
	}
	if d.FallsBack = past.fallsBack(d, in.Now); d.FallsBack {
		d.apply(Constraint{Type: hpav2.ConstraintFallback, Replicas: in.Spec.Fallback.Replicas})
	}
	switch {
	case in.outOfRange():
		d.apply(withinRange(d.Spec, d.Current, d.Current))
	case d.FromMetrics(), d.FallsBack:
		d.apply(withinRange(d.Spec, d.Current, d.Desired))
		d.apply(past.limitStep(d, in.Now))
	}
	d.apply(Constraint{Type: hpav2.ConstraintMinReplicas, Replicas: max(d.Desired, in.Spec.Min), Waking: true})
	return d
}

func (d *Decision) apply(c Constraint) {
	if c.Replicas != d.Desired {
		d.Desired, d.Constraints = c.Replicas, append(d.Constraints, c)
	}
}

// recommend takes the highest proposal, unless that would scale down while a metric is invalid.
func (d *Decision) recommend(in *Input) {
	if in.Spec.CountsPods() {
		d.Pods = takeCensus(in.Pods, in.Spec.Strategy)
	}
	d.Proposals = make([]Proposal, len(in.Spec.Metrics))
	allValid := true
	for i := range d.Proposals {
		p := &d.Proposals[i]
		*p = propose(in, d.Pods, &in.Spec.Metrics[i], &in.Readings[i])
		p.Index = i
		allValid = allValid && p.Valid()
		if p.Valid() && (d.Selected == nil || p.Replicas > d.Selected.Replicas) {
			d.Selected = p
		}
	}
	if d.Selected == nil {
		d.Obstacle = hpav2.ReasonInvalidMetrics
		return
	}
	d.Desired = d.Selected.Replicas
	if !allValid && d.Desired < d.Current {
		d.Obstacle = hpav2.ReasonInvalidMetrics
		d.apply(Constraint{Type: hpav2.ConstraintInvalidMetrics, Replicas: d.Current})
	}
}

func withinRange(spec *Spec, current, desired int32) Constraint {
	switch {
	case desired > spec.Max:
		return Constraint{Type: hpav2.ConstraintMaxReplicas, Replicas: spec.Max}
	case current == 0 && spec.HasBehavior:
		// The policies could undo a raise made here, so it is left to the end.
		return Constraint{Replicas: desired}
	default:
		return Constraint{Type: hpav2.ConstraintMinReplicas, Replicas: max(desired, spec.Min)}
	}
}
