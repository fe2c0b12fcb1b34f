package check

import (
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
)

// fromConditions takes the manager's word for what this user cannot observe.
func (e *exam) fromConditions(known []Finding) (findings []Finding) {
	add := func(code Code, c autoscalingv2.HorizontalPodAutoscalerCondition, fix string) {
		if !slices.ContainsFunc(known, func(f Finding) bool { return f.Code == code }) {
			findings = append(findings, e.finding(code, "its status says: "+c.Message, fix))
		}
	}
	for _, c := range e.Status.Conditions {
		switch {
		case c.Reason == "TooManyReplicas" && c.Status == corev1.ConditionTrue:
			add(AtMaxReplicas, c, "if the metrics are right, raise spec.maxReplicas: "+e.kubectl("edit", e.hpa()))
		case c.Status != corev1.ConditionFalse:
		case c.Reason == "FailedGetScale":
			add(TargetUnavailable, c, e.targetFix())
		case c.Reason == "AmbiguousSelector":
			add(AmbiguousSelector, c, "keep one HPA for each workload, and give each workload a selector of its own")
		case c.Reason == "InvalidSelector":
			add(InvalidSelector, c, selectorFix)
		case strings.HasPrefix(c.Reason, "FailedGet") && strings.Contains(c.Message, "missing request"):
			add(MissingRequest, c, "add the request to the target's pod template")
		case strings.HasPrefix(c.Reason, "FailedGet"):
			add(InvalidMetric, c, "correct the metric, or have its adapter repaired: "+e.kubectl("describe", e.hpa()))
		}
	}
	return findings
}
