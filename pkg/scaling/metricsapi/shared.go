package metricsapi

import "github.com/kube-hpa/kube-hpa/pkg/scaling/decision"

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
