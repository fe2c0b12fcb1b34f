package assess

import (
	"context"
	"slices"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
)

const statusSays = "its status says: "

// reportedFailures takes the controller's word for what this user cannot observe, or what works for this user alone.
// The controller has other rights, and may have other rules.
func (e *Assessment) reportedFailures(ctx context.Context) (findings []Finding) {
	explains := func(f Finding) bool { return f.Severity == Error && f.Code != NotInForce }
	if !e.Incomplete && (!e.Reported.Current || slices.ContainsFunc(e.Findings, explains)) {
		return nil
	}
	for _, failure := range e.Reported.Failures {
		code, fix := e.diagnose(ctx, failure)
		// A metric whose query works lacks only the pods.
		lacksOnlyPods := code == InvalidMetric && failure.Cause == "" && !e.PodsUnread && e.awaitsPods()
		if code == "" || e.has(code) || lacksOnlyPods {
			continue
		}
		f := e.finding(code, statusSays+failure.Message, fix)
		if code == InvalidMetric {
			f.outage = e.reportedOutage(failure)
		}
		findings = append(findings, f)
	}
	return findings
}

// diagnose returns no code for a failure that is no fault, or that has a finding of its own.
func (e *Assessment) diagnose(ctx context.Context, f live.Failure) (code Code, fix string) {
	switch {
	case f.Reason == hpav2.ReasonTargetUnavailable:
		return TargetUnavailable, e.targetFix(ctx, f.Message)
	case f.Reason == hpav2.ReasonAmbiguousSelector:
		return AmbiguousSelector, oneHPAEach
	case f.Reason == hpav2.ReasonInvalidSelector:
		return InvalidSelector, selectorFix
	case f.Reason != hpav2.ReasonInvalidMetrics:
		return "", ""
	case f.Cause == live.NoRequest:
		return MissingRequest, "give that container a request, in its pod template"
	case f.Cause == live.RefusedByRBAC:
		return InvalidMetric, "grant the HPA controller's account the right that the message names"
	default:
		return InvalidMetric, "correct the metric, or have its adapter repaired: " + e.kubectl("describe", e.hpa())
	}
}
