package check

import (
	"context"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

type condition = autoscalingv2.HorizontalPodAutoscalerCondition

const statusSays = "its status says: "

// condition returns the one of that reason and status, or nil.
func (e *exam) condition(reason string, status corev1.ConditionStatus) *condition {
	i := slices.IndexFunc(e.Status.Conditions, func(c condition) bool { return c.Reason == reason && c.Status == status })
	if i < 0 {
		return nil
	}
	return &e.Status.Conditions[i]
}

// unexplainedFailures finds an HPA that works for this user and not for its controller, which has other rights and may have other rules.
func (e *exam) unexplainedFailures(ctx context.Context, known []Finding) []Finding {
	explains := func(f Finding) bool { return f.Severity == Error && f.Code != NotInForce }
	edited := ptr.Deref(e.Status.ObservedGeneration, e.Generation) != e.Generation
	if edited || slices.ContainsFunc(known, explains) {
		return nil
	}
	return e.reportedFailures(ctx, known)
}

// reportedFailures takes the controller's word for what this user cannot observe.
func (e *exam) reportedFailures(ctx context.Context, known []Finding) (findings []Finding) {
	for i := range e.Status.Conditions {
		c := &e.Status.Conditions[i]
		code, fix := e.diagnose(ctx, c)
		if code == "" || has(known, code) || code == InvalidMetric && e.reportsOnlyLackOfPods(c) {
			continue
		}
		f := e.finding(code, statusSays+c.Message, fix)
		if code == InvalidMetric {
			f.outage = e.reportedOutage(c)
		}
		findings = append(findings, f)
	}
	return findings
}

// reportsOnlyLackOfPods is lacksOnlyPods for a condition. Both controllers have these words for a query that fails.
func (e *exam) reportsOnlyLackOfPods(c *condition) bool {
	return !e.PodsUnread && e.awaitsPods() && !strings.Contains(c.Message, "unable to fetch")
}

// diagnose returns no code for a condition that reports no failure.
func (e *exam) diagnose(ctx context.Context, c *condition) (code Code, fix string) {
	switch {
	case c.Status != corev1.ConditionFalse:
		return "", ""
	case c.Reason == "FailedGetScale":
		return TargetUnavailable, e.targetFix(ctx, c.Message)
	case c.Reason == "AmbiguousSelector":
		return AmbiguousSelector, oneHPAEach
	case c.Reason == "InvalidSelector":
		return InvalidSelector, selectorFix
	case !strings.HasPrefix(c.Reason, "FailedGet"):
		return "", ""
	case strings.Contains(c.Message, "missing request"):
		return MissingRequest, "give that container a request, in its pod template"
	case refusedByRBAC(c.Message):
		return InvalidMetric, "grant the HPA controller's account the right that the message names"
	default:
		return InvalidMetric, "correct the metric, or have its adapter repaired: " + e.kubectl("describe", e.hpa())
	}
}

func refusedByRBAC(message string) bool { return strings.Contains(message, "is forbidden: User ") }
