package metricsapi

import (
	"maps"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// UsageAnswer is the outcome of one list of resource usage.
type UsageAnswer struct {
	Usage Usage
	Err   error
	// Shared is set if the list was for more than one HPA's selector.
	Shared bool
}

// Useful reports whether the list worked, and has something on the pods.
func (a UsageAnswer) Useful(pods []decision.Pod) bool { return a.Err == nil && a.Usage.Covers(pods) }

// NeedsOwnQuery reports whether the HPA with these pods must ask by its own selector, as Kubernetes' controller does.
// prometheus-adapter fails a list of a few hundred pods, or leaves it empty.
func (a UsageAnswer) NeedsOwnQuery(pods []decision.Pod) bool { return a.Shared && !a.Useful(pods) }

// Reading is that of Usage. An HPA's own query also gives the samples of the pods that it does not know, where those need no request.
func (a UsageAnswer) Reading(q *observe.Query, m *decision.Metric) decision.Reading {
	reading := a.Usage.Reading(q, m)
	if a.Shared || m.TargetType != autoscalingv2.AverageValueMetricType || len(a.Usage) == len(reading.Samples) {
		return reading
	}
	unknown := maps.Clone(a.Usage)
	for _, pod := range q.Pods {
		delete(unknown, pod.Name)
	}
	if reading.Samples == nil {
		reading.Samples = map[string]decision.Sample{}
	}
	for name, item := range unknown {
		if sample, ok := item.sample(q.Spec, m, nil); ok {
			reading.Samples[name] = sample
		}
	}
	return reading
}
