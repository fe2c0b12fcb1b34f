package decision

import (
	"slices"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// Decide chooses a replica count. It changes neither argument; History.Advance takes the result.
// With a nil history no window holds the count, and the policies measure from the current one.
func Decide(in *Input, history *History) *Decision { return new(Decider).Decide(in, history) }

// Decider makes each decision in the memory of the last, which is then void. That is for a replay, which makes millions.
type Decider struct{ draft draft }

// Decide is as the function of that name.
func (r *Decider) Decide(in *Input, history *History) *Decision {
	draft := &r.draft
	if draft.Decision == nil {
		draft.Decision, draft.census = &Decision{}, &Census{}
	}
	d := draft.Decision
	*d = Decision{
		Spec: in.Spec, Current: in.Replicas, Desired: in.Replicas, StatusReplicas: in.StatusReplicas, NoHistory: history == nil, Missing: in.Missing,
		Proposals: d.Proposals[:0], Constraints: d.Constraints[:0],
	}
	draft.past, draft.now = History{}, in.Now
	if history != nil && in.TargetError == "" {
		draft.past = *history
		draft.past.catchUp(in)
		d.Unrecorded = draft.past.writes.unrecorded
	}
	// These come in order, and the first four leave the count alone, even outside its bounds.
	switch {
	case in.Spec.Invalid != "":
		d.Obstacle, d.Detail = hpav2.ReasonInvalidSpec, "the spec is invalid: "+in.Spec.Invalid
		return d
	case in.TargetError != "":
		d.Obstacle, d.Detail = hpav2.ReasonTargetUnavailable, in.TargetError
		return d
	case in.staysAtZero():
		d.Obstacle = hpav2.ReasonScalingDisabled
		return d
	case in.Ambiguity != "":
		d.Obstacle, d.Detail = hpav2.ReasonAmbiguousSelector, in.Ambiguity
		return d
	case in.Spec.Parks():
		d.Obstacle = hpav2.ReasonParked
	case in.boundsDecide():
	case in.selectorUnusable():
		d.Obstacle, d.Detail = hpav2.ReasonInvalidSelector, in.SelectorError
	default:
		draft.recommend(in)
		draft.expect(in)
	}
	draft.constrain()
	return d
}

// recommend takes the highest proposal. It is an obstacle if there is none, or if it would scale down while a metric is invalid.
func (d *draft) recommend(in *Input) {
	if in.Spec.CountsPods() {
		*d.census = takeCensus(in.Pods, in.Spec)
		d.Pods = d.census
		d.Pods.ForbiddenOwner = in.ForbiddenOwner
	}
	d.Proposals = slices.Grow(d.Proposals, len(in.Spec.Metrics))[:len(in.Spec.Metrics)]
	for i := range d.Proposals {
		p := &d.Proposals[i]
		*p = d.propose(in, i)
		if p.Valid() && (d.Selected == nil || p.Replicas > d.Selected.Replicas) {
			d.Selected, d.Desired = p, p.Replicas
		}
	}
	someInvalid := slices.ContainsFunc(d.Proposals, func(p Proposal) bool { return !p.Valid() })
	if d.Selected == nil || someInvalid && d.Desired < d.Current {
		d.Obstacle = hpav2.ReasonInvalidMetrics
	}
}
