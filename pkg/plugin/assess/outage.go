package assess

import (
	"errors"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

func apiOf(source autoscalingv2.MetricSourceType) string {
	switch source {
	case autoscalingv2.ResourceMetricSourceType, autoscalingv2.ContainerResourceMetricSourceType:
		return "metrics.k8s.io"
	case autoscalingv2.ExternalMetricSourceType:
		return "external.metrics.k8s.io"
	default:
		return "custom.metrics.k8s.io"
	}
}

// apiIsDown reports whether a metric failed as any other of its API would.
func (e *Assessment) apiIsDown(metric int) bool {
	err := e.MetricErrors[metric]
	if unread, isUnread := errors.AsType[*live.UnreadError](err); isUnread {
		return unread.Cause != live.Forbidden
	}
	return apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err) || errors.As(err, new(*live.NotServedError))
}

// outageOf returns a key that the metrics share which fail for one cause outside their HPAs, or "".
func (e *Assessment) outageOf(m *decision.Metric, p *decision.Proposal) string {
	api, err := apiOf(m.Type), e.MetricErrors[p.Index]
	switch {
	case e.apiIsDown(p.Index):
		return api
	case m.IsResource() && e.Input.Readings[p.Index].Absent != "" && slices.ContainsFunc(e.running(), isReady):
		return api + " has no samples"
	case err == nil, apierrors.IsNotFound(err) && !m.IsResource():
		return ""
	default:
		return api + ": " + strings.ReplaceAll(err.Error(), m.Name, "")
	}
}

// reportedOutage is outageOf for a failure that only the controller's condition shows.
func (e *Assessment) reportedOutage(f live.Failure) string {
	api := apiOf(f.Source)
	if f.Cause == live.APIDown {
		return api
	}
	for i := range e.MetricErrors {
		if e.apiIsDown(i) && apiOf(e.Settings.Spec.Metrics[i].Type) == api {
			return api
		}
	}
	return ""
}

// MergeOutages keeps the first of the sorted findings that have one cause.
func MergeOutages(findings []Finding) []Finding {
	merged, first := []Finding{}, map[string]int{}
	for _, f := range findings {
		i, seen := first[f.outage]
		if f.outage == "" || !seen {
			first[f.outage] = len(merged)
			merged = append(merged, f)
		} else if f.HPA != merged[i].HPA {
			merged[i].Others = append(merged[i].Others, f.HPA)
		}
	}
	for i := range merged {
		merged[i].Others = slices.Compact(merged[i].Others)
	}
	return merged
}
