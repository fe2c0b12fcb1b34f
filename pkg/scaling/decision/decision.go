// Package decision turns a spec, pods, samples, a history and a time into a replica count and its explanation.
// It has no client, clock, context or feature gate.
package decision

import (
	"slices"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
)

// Decision is the count that one sync chose, and why. It is never changed once it is made.
type Decision struct {
	Spec             *Spec
	Current, Desired int32
	StatusReplicas   int32

	// Obstacle is what kept the metrics from choosing a count, if anything did.
	Obstacle hpav2.DecisionReason
	// Detail explains an Obstacle that is not InvalidMetrics.
	Detail string

	// Proposals has one entry for each of Spec.Metrics, or none if no metric was evaluated.
	Proposals []Proposal
	// Selected points at the first of the highest valid Proposals.
	Selected *Proposal
	// Constraints are those that changed the count, in order.
	Constraints []Constraint
	// RedundantHold is a Stabilization that Constraints leaves out, because a bound or a disabled direction holds the count too.
	// Its end will change nothing, but stock's conditions show it.
	RedundantHold *Constraint
	// Pods is nil if no pod was looked at.
	Pods *Census
	// Missing is nil unless pods that were asked for do not come.
	Missing *MissingPods
	// LookAhead is nil unless the spec looks ahead and the metrics were evaluated.
	LookAhead *Expectation
	// FallsBack is set if the count heads for the fallback, or stays at it.
	FallsBack bool
	// FallbackCause then points at the one of Proposals that has been invalid for longest.
	FallbackCause *Proposal
	// NoHistory is set if the decision was made without one, so that nothing earlier could hold the count.
	NoHistory bool
	// windowRestart is what the scale-down window holds anew from this sync on, or nil.
	windowRestart *freshStart
	// Unrecorded is a rescale that the status may lack. Later decisions repeat it until the next rescale.
	Unrecorded *Unrecorded
}

// Proposal is the count that one metric asks for, or why it asks for none.
type Proposal struct {
	// Index is the metric's place in Spec.Metrics.
	Index    int
	Reason   hpav2.MetricReason
	Replicas int32
	// inDoubt is how many of Replicas are kept only because the samples cannot be relied on, or too few pods are ready.
	// The windows do not remember those, or a few seconds of doubt would hold the count for a whole window.
	inDoubt int32
	// Problem is set exactly when the metric is invalid.
	Problem string

	// Value is in thousandths, and is an average unless the target is a Value.
	Value exact.Int
	// Utilization is a percentage, for a Utilization target.
	Utilization int32
	// Above is set if the value exceeds the target.
	Above bool
	// Because follows the metric's name in a message, if a rule has more to say than Reason does.
	Because string
	// Note is that of the reading.
	Note string
	// byRevision is set if the metric asks for more than its average would, because one revision of a rollout is above target.
	byRevision bool
	// Partial is set if the count stays because some series have no number.
	Partial bool
	// incomplete is set if some series have no number, whatever the count.
	incomplete bool
	// Unready and Missing count the pods that were not measured.
	Unready, Missing int32
	// Warming is the number of pods whose sample falls in Spec.WarmUp. Value leaves them out, unless they are all there is.
	Warming    int32
	AllWarming bool
	warm       warmLevel
}

// Valid reports whether the metric proposes a count.
func (p *Proposal) Valid() bool { return p.Problem == "" }

// Constraint is a rule that changed the count from From to Replicas.
type Constraint struct {
	Type           hpav2.ConstraintType
	From, Replicas int32
	// Until and Origin describe the recommendation behind a Stabilization.
	Until  time.Time
	Origin Origin
	// Unreached marks a Stabilization that raises the count above any that the target had within the window.
	Unreached bool
	// Waking marks the MinReplicas that has the last word when the target leaves zero.
	Waking bool
}

// Lowers reports whether the constraint lowered the count. A window or a policy that does so is the one for scaling up.
func (c Constraint) Lowers() bool { return c.Replicas < c.From }

// Reason names what had the last word.
func (d *Decision) Reason() hpav2.DecisionReason {
	switch {
	case d.FallsBack:
		return hpav2.ReasonFallback
	case len(d.Constraints) > 0 && d.Obstacle != hpav2.ReasonParked:
		return constraintReasons[d.Constraints[len(d.Constraints)-1].Type]
	case d.Obstacle != "":
		return d.Obstacle
	case d.Selected.Reason == hpav2.MetricWithinTolerance && d.Desired == d.Current:
		return hpav2.ReasonWithinTolerance
	default:
		return hpav2.ReasonMetricRecommendation
	}
}

var constraintReasons = map[hpav2.ConstraintType]hpav2.DecisionReason{
	hpav2.ConstraintInvalidMetrics: hpav2.ReasonInvalidMetrics,
	hpav2.ConstraintStabilization:  hpav2.ReasonStabilized,
	hpav2.ConstraintLookAhead:      hpav2.ReasonLookAhead,
	hpav2.ConstraintMinReplicas:    hpav2.ReasonMinReplicas,
	hpav2.ConstraintMaxReplicas:    hpav2.ReasonMaxReplicas,
	hpav2.ConstraintScalingPolicy:  hpav2.ReasonPolicyLimited,
}

// Invalid returns the proposals of the invalid metrics.
func (d *Decision) Invalid() []*Proposal {
	var invalid []*Proposal
	for i := range d.Proposals {
		if !d.Proposals[i].Valid() {
			invalid = append(invalid, &d.Proposals[i])
		}
	}
	return invalid
}

// Failing returns those of Invalid that have no excuse. A metric of pods has one while the target is at zero, or all its pods are starting.
func (d *Decision) Failing() []*Proposal {
	noPodCanAnswer := d.Current == 0 || d.Pods != nil && d.Pods.Counted > 0 && d.Pods.Starting == d.Pods.Counted
	return slices.DeleteFunc(d.Invalid(), func(p *Proposal) bool { return noPodCanAnswer && d.Spec.Metrics[p.Index].PerPod() })
}

// FromMetrics reports whether the metrics' recommendation went on to stabilization and the limits.
func (d *Decision) FromMetrics() bool { return d.Obstacle == "" && d.Selected != nil }

// CannotRecommend reports whether a failure kept the sync from recommending a count.
func (d *Decision) CannotRecommend() bool {
	return d.Obstacle != "" && !d.KeepsAtZero()
}

// KeepsAtZero reports whether the target is meant to have no replicas, by a schedule or by someone else's choice.
func (d *Decision) KeepsAtZero() bool {
	return d.Obstacle == hpav2.ReasonScalingDisabled || d.Obstacle == hpav2.ReasonParked
}

// Hold returns the Stabilization that applies, redundant or not, or nil.
func (d *Decision) Hold() *Constraint {
	if len(d.Constraints) > 0 && d.Constraints[0].Type == hpav2.ConstraintStabilization {
		return &d.Constraints[0]
	}
	return d.RedundantHold
}
