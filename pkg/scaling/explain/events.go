package explain

import (
	"cmp"
	"fmt"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// metricsPerReason bounds the events of an HPA that has many failing metrics of one type.
const metricsPerReason = 3

// RescaleReason is the reason of the event that tells of a new count.
const RescaleReason = "SuccessfulRescale"

// Event is something to tell an HPA's user.
type Event struct {
	Reason, Message string
	// Index tells apart the events of one reason.
	Index int
}

// Rescale returns the event of a sync that changed the count.
func Rescale(r Report) Event {
	message := fmt.Sprintf("%s; old size: %d; %s", newSize(r), r.Current, Message(r.Result))
	if value, target := SelectedValue(r.Decision); value != "" {
		message += fmt.Sprintf("; value: %s; target: %s", value, target)
	}
	return Event{Reason: RescaleReason, Message: message}
}

// UnownedPods returns the warning for a census that has an UnownedPod.
func UnownedPods(pods *decision.Census) Event {
	remedy := "set spec.selectionStrategy to OwnerReferences to count only its own pods"
	if pods.NotOwned == pods.Matched {
		remedy = "spec.selectionStrategy: OwnerReferences counts only its own pods, but at present it owns none"
	}
	return Event{Reason: "UnownedPodsSelected", Message: fmt.Sprintf(
		"counting %s that the target does not own, such as %s; %s", plaintext.Count(pods.NotOwned, "pod"), pods.UnownedPod, remedy)}
}

// Warnings returns what is wrong in a sync. A failure that Kubernetes knows has the reason that it has there.
func Warnings(r Report) []Event {
	var all []Event
	switch r.Obstacle {
	case hpav2.ReasonInvalidSpec:
		all = append(all, Event{Reason: string(r.Obstacle), Message: r.Detail})
	case hpav2.ReasonTargetUnavailable:
		all = append(all, Event{Reason: "FailedGetScale", Message: r.Detail})
	case hpav2.ReasonInvalidSelector, hpav2.ReasonAmbiguousSelector:
		reason := string(r.Obstacle)
		if r.Detail == decision.NoSelector {
			reason = "SelectorRequired"
		}
		all = append(all, Event{Reason: reason, Message: r.Detail}, Event{Reason: "FailedComputeMetricsReplicas", Message: r.Detail})
	default:
		all = metricWarnings(r.Decision)
	}
	if lacksPermission(r.Pods) {
		all = append(all, Event{Reason: "FailedGetOwner", Message: forbiddenOwner(r.Pods)})
	}
	if r.Error != "" {
		all = append(all, Event{Reason: "FailedRescale", Message: newSize(r) + "; error: " + r.Error})
	}
	if r.FallsBack && r.Write != decision.Paused {
		all = append(all, Event{Reason: "Fallback", Message: fallback(r.Decision)})
	}
	for i, problem := range r.Spec.Problems {
		all = append(all, Event{Reason: "InvalidAnnotation", Index: i, Message: problem})
	}
	return all
}

func metricWarnings(d *decision.Decision) []Event {
	invalid := d.Invalid()
	if len(invalid) == 0 {
		return nil
	}
	var all []Event
	counts := map[string]int{}
	for _, p := range invalid {
		reason := failureReason(&d.Spec.Metrics[p.Index])
		counts[reason]++
		if counts[reason] <= metricsPerReason {
			all = append(all, Event{Reason: reason, Index: p.Index, Message: failure(d, p)})
		}
	}
	if d.Obstacle == hpav2.ReasonInvalidMetrics {
		all = append(all, Event{Reason: "FailedComputeMetricsReplicas", Message: fmt.Sprintf(
			"invalid metrics (%d invalid out of %d), first error is: %s", len(invalid), len(d.Proposals), all[0].Message)})
	}
	return all
}

// newSize is the opening of a rescale event, which tools parse.
func newSize(r Report) string {
	var reason string
	switch {
	case r.Current > r.Spec.Max:
		reason = "Current number of replicas above Spec.MaxReplicas"
	case r.FallsBack:
		reason = "Falling back while a metric is invalid"
	case r.FromMetrics() && r.Selected.Replicas > r.Current:
		reason = selectedSource(r) + " above target"
	case r.Desired < r.Current:
		reason = "All metrics below target"
	case looksAhead(r.Decision):
		reason = "The load is expected to rise"
	case len(r.Constraints) > 0 && raises(r.Decision, r.Constraints[0]):
		reason = "Recent recommendations were higher than the current number of replicas"
	}
	return fmt.Sprintf("New size: %d; reason: %s", r.Desired, cmp.Or(reason, "Current number of replicas below Spec.MinReplicas"))
}
