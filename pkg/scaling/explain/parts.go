package explain

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// Problem names an invalid metric and says what is wrong with it, in the words of Message.
func Problem(d *decision.Decision, p *decision.Proposal) string { return problem(d, p) }

// Recommendation says what the selected metric asks for, in the words of Message.
func Recommendation(d *decision.Decision) string {
	return explainProposal(&d.Spec.Metrics[d.Selected.Index], d.Selected)
}

// MetricName names a metric as Message does.
func MetricName(m *decision.Metric) string { return metricName(m) }

// Target returns a metric's target as it is applied.
func Target(m *decision.Metric) autoscalingv2.MetricTarget { return targetOf(m) }

// CountsBytes reports whether a metric's values are shown in binary units.
func CountsBytes(m *decision.Metric) bool { return countsBytes(m) }
