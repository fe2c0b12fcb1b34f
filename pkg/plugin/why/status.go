package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/describe"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

var runners = map[live.Runner]string{
	live.Stock:          "stock Kubernetes, not kube-hpa",
	live.KubeHPA:        "kube-hpa",
	live.EarlierKubeHPA: "an earlier release of kube-hpa",
	live.UnknownRunner:  "unknown",
}

// status shows what the cluster's controller last did, and the values and conditions that it reported.
func (e *explanation) status(heading []string) string {
	var rows [][]string
	for i, m := range e.values(e.Status.CurrentMetrics) {
		value, target := cli.Figures.ValueAndTarget(&m)
		rows = append(rows, []string{explain.MetricName(&e.Settings.Spec.Metrics[i]) + ":", value + ", for a target of " + target})
	}
	for _, c := range e.Status.Conditions {
		rows = append(rows, []string{string(c.Type) + ":", fmt.Sprintf("%s, %s", c.Status, cmp.Or(c.Message, c.Reason))})
	}
	return cli.Table("", heading, []string{"Controller:", runners[e.Runner]}, []string{"It decided:", e.verdict()}) + cli.Table("  ", rows...)
}

func (e *explanation) verdict() string {
	s := &e.Status
	if len(s.Conditions) == 0 {
		return "nothing yet"
	}
	text := describe.Move(s.CurrentReplicas, s.DesiredReplicas)
	if failure := e.failure(); failure != nil {
		// Stock leaves the desired count of an earlier sync, or 0.
		text = "no new count, because of " + failure.Reason
	}
	if s.LastScaleTime != nil {
		text += fmt.Sprintf("; it last scaled %s ago", duration.HumanDuration(max(0, time.Since(s.LastScaleTime.Time))))
	}
	if s.ObservedGeneration != nil && *s.ObservedGeneration < e.Generation {
		text += "; the spec has changed since"
	}
	return text
}

// failure returns the condition that kept the controller's last sync from setting a count, or nil.
func (e *explanation) failure() *autoscalingv2.HorizontalPodAutoscalerCondition {
	conditions := e.Status.Conditions
	// A count that is only brought within its bounds leaves ScalingActive as it was.
	if slices.ContainsFunc(conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool { return c.Reason == "SucceededRescale" }) {
		return nil
	}
	for _, kind := range []autoscalingv2.HorizontalPodAutoscalerConditionType{autoscalingv2.AbleToScale, autoscalingv2.ScalingActive} {
		for i, c := range conditions {
			if c.Type == kind && c.Status == corev1.ConditionFalse {
				return &conditions[i]
			}
		}
	}
	return nil
}

// reasonOf returns the reason that kube-hpa's decision has for a failure.
func reasonOf(failure *autoscalingv2.HorizontalPodAutoscalerCondition) hpav2.DecisionReason {
	switch {
	case explain.ShowsPause(*failure):
		return hpav2.ReasonPaused
	case failure.Reason == "FailedGetScale":
		return hpav2.ReasonTargetUnavailable
	case strings.HasPrefix(failure.Reason, "FailedGet"):
		return hpav2.ReasonInvalidMetrics
	default:
		return hpav2.DecisionReason(failure.Reason)
	}
}
