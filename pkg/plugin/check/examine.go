package check

import (
	"context"
	"slices"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// exam is one observed HPA, with kube-hpa's recommendation for it.
type exam struct {
	subject
	*live.Observation
	d *decision.Decision
}

func newExam(o *live.Observation, connection []string) *exam {
	return &exam{subjectOf(o.HorizontalPodAutoscaler, connection), o, Recommend(o.Input)}
}

// Examine returns an HPA's findings, the worst first, without a comparison of stock and kube-hpa.
func Examine(ctx context.Context, o *live.Observation) []Finding {
	findings := newExam(o, nil).faults(ctx)
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Code.Rank() - b.Code.Rank() })
	return findings
}

// BeyondDecision returns the findings that kube-hpa's decision would not show, or that keep it from coming true.
// Unless stock runs the HPA, the observation needs no metrics and the controller is not asked.
func BeyondDecision(ctx context.Context, o *live.Observation, controller *stock.Controller, connection []string) ([]Finding, error) {
	e := newExam(o, connection)
	findings := e.beyondDecision(ctx)
	if o.Runner != live.Stock {
		return findings, nil
	}
	return e.withDifference(append(findings, e.ambiguous()...), controller)
}

func (e *exam) beyondDecision(ctx context.Context) []Finding {
	return slices.Concat(e.controllerStopped(ctx), e.scaleFailed(), e.podsMissing(ctx), e.notInForce(ctx))
}

func examine(ctx context.Context, o *live.Observation, controller *stock.Controller, connection []string) ([]Finding, error) {
	e := newExam(o, connection)
	return e.withDifference(e.faults(ctx), controller)
}

func (e *exam) withDifference(findings []Finding, controller *stock.Controller) ([]Finding, error) {
	if e.Incomplete || e.stoppedByStock() {
		return findings, nil
	}
	differs, err := e.countDiffers(controller)
	return append(findings, differs...), err
}

func (e *exam) faults(ctx context.Context) []Finding {
	if e.d.Obstacle == hpav2.ReasonInvalidSpec {
		return e.one(InvalidSpec, e.d.Detail, "correct it: "+e.kubectl("edit", e.hpa()))
	}
	findings := slices.Concat(e.beyondDecision(ctx), e.badAnnotations(), e.paused(), e.dryRun(), e.ambiguous(), e.atZero(ctx), e.missingRequests())
	if e.Incomplete {
		return slices.Concat(findings, e.reportedFailures(ctx, findings), e.reportedAtMax(findings))
	}
	findings = slices.Concat(findings, e.targetUnavailable(ctx), e.invalidSelector(), e.invalidMetrics())
	findings = slices.Concat(findings, e.atMax(findings), e.unownedPods(ctx))
	return append(findings, e.unexplainedFailures(ctx, findings)...)
}

// Recommend decides with nothing but the metrics and the bounds, which is all that one observation can show.
func Recommend(observed *decision.Input) *decision.Decision {
	in, spec := *observed, *observed.Spec
	spec.HasBehavior = true
	spec.Fallback = decision.Fallback{}
	spec.Up = decision.Rules{Tolerance: spec.Up.Tolerance}
	spec.Down = decision.Rules{Tolerance: spec.Down.Tolerance}
	in.Spec = &spec
	return decision.Decide(&in, nil)
}

func (e *exam) one(code Code, message, fix string) []Finding {
	return []Finding{e.finding(code, message, fix)}
}

func (e *exam) annotate(change string, hpas ...string) string {
	return e.kubectl(slices.Concat([]string{"annotate", "--overwrite"}, hpas, []string{change})...)
}

// target is the HPA's target as kubectl names it.
func (e *exam) target() string {
	return e.Target.Scale.Kind.Resource.String() + "/" + e.Target.Scale.Name
}
