package why

import (
	"context"
	"slices"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// explanation is one HPA with the decision to show for it.
type explanation struct {
	*live.Observation
	// shown is the HPA with that decision and its metrics in the status. It has no decision if the plugin could not read enough for one.
	shown *hpav2.HorizontalPodAutoscaler
	// stored is set for the manager's own decision, and held for a new one that takes a hold from the conditions.
	stored, held bool
	findings     []assess.Finding
}

func (o *options) explain(ctx context.Context, namespace *live.Namespace, a *live.Autoscaler, assessor assess.Assessor) (*explanation, error) {
	e := o.decision(ctx, namespace, a)
	assessed, err := assessor.Assess(ctx, e.Observation)
	e.findings = assessed.Findings
	return e, err
}

func (o *options) decision(ctx context.Context, namespace *live.Namespace, a *live.Autoscaler) *explanation {
	if !o.fresh && a.Status.LastScaleDecision != nil && a.Runner != live.Stock {
		if observed := namespace.ObservePods(ctx, a); isCurrent(observed) {
			return &explanation{Observation: observed, shown: a.AsRun(), stored: true}
		}
	}
	e := &explanation{Observation: namespace.Observe(ctx, a, true), shown: a.DeepCopy()}
	compared := e.Observation
	if written := a.AsWritten(); written != a {
		compared = namespace.Observe(ctx, written, true)
	} else {
		compared.RecallLoads(ctx)
	}
	d := decision.Decide(compared.Input, nil)
	// What the plugin could not read would pass for a failure of the HPA.
	if compared.Incomplete && (d.CannotRecommend() || len(d.Invalid()) > 0) {
		e.shown.Status.LastScaleDecision = nil
		return e
	}
	if hold, found := reportedHold(a, d); found {
		d, e.held = withHold(*d, hold), true
	}
	status := o.manager.Features.Render(&explain.Status{}, explain.Report{
		Result: decision.Assume(d, e.Input.Now), HPASpec: &a.Spec, Generation: a.Generation, Time: e.Input.Now,
	})
	for i := range status.LastScaleDecision.Constraints {
		// A condition does not say when its hold ends.
		status.LastScaleDecision.Constraints[i].Until = nil
	}
	e.shown.Status.LastScaleDecision, e.shown.Status.CurrentMetrics = status.LastScaleDecision, status.CurrentMetrics
	return e
}

// isCurrent reports whether the stored decision fits the spec, a pause or dry run, the rest of the status and the target as they are now.
func isCurrent(o *live.Observation) bool {
	d := o.Status.LastScaleDecision
	overdue := func(c hpav2.ScaleConstraint) bool {
		return c.Until != nil && time.Since(c.Until.Time) > 2*o.Settings.Period
	}
	withheld := slices.Contains([]hpav2.DecisionReason{hpav2.ReasonPaused, hpav2.ReasonDryRun, hpav2.ReasonInvalidSpec}, d.Reason)
	return d.ObservedGeneration == o.Generation &&
		withheld != o.Settings.Spec.WritesCounts() &&
		d.CurrentReplicas == o.Status.CurrentReplicas && d.DesiredReplicas == o.Status.DesiredReplicas &&
		(o.Input.Replicas == d.CurrentReplicas || o.Input.Replicas == d.DesiredReplicas) &&
		!slices.ContainsFunc(d.Constraints, overdue)
}

// reportedHold returns the hold that the status reports, if it is at the target's count and against the decision's direction.
func reportedHold(a *live.Autoscaler, d *decision.Decision) (decision.Constraint, bool) {
	kind := a.Reported.HoldsDown
	if d.Desired > d.Current {
		kind = a.Reported.HoldsUp
	}
	if kind == "" || !a.Reported.Current || !d.FromMetrics() || d.Desired == d.Current || a.Status.DesiredReplicas != d.Current {
		return decision.Constraint{}, false
	}
	return decision.Constraint{Type: kind, From: d.Selected.Replicas, Replicas: d.Current}, true
}

// withHold replaces the constraints, since none of them matters to a count that stays.
func withHold(d decision.Decision, hold decision.Constraint) *decision.Decision {
	d.Desired, d.Constraints = hold.Replicas, []decision.Constraint{hold}
	return &d
}
