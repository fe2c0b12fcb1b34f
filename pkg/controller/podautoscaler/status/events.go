package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
)

const (
	// reminderInterval is how often a lasting failure is sent again.
	reminderInterval = 5 * time.Minute
	// metricsPerReason bounds the events of an HPA that has many failing metrics of one type.
	metricsPerReason = 3
)

// Correlation gives each reason its own allowance of events, so that a frequent one cannot use up that of the next cause.
var Correlation = record.CorrelatorOptions{
	QPS:         1.0 / 60,
	SpamKeyFunc: func(e *corev1.Event) string { return string(e.InvolvedObject.UID) + e.Reason },
}

// Events remembers what one HPA's user has been told. The zero value has told nothing.
type Events struct {
	standing []warning
	// strangers is set from when UnownedPodsSelected is sent until a sync finds no such pod.
	strangers bool
}

type warning struct {
	reason string
	// metric tells apart the warnings of one reason.
	metric  int
	message string
	sent    time.Time
	// quiet is how long a changed message waits. It grows while the message keeps changing, as one with a request ID does.
	quiet time.Duration
}

// Send tells what is new in the report, and reminds of failures that last.
func (e *Events) Send(recorder Recorder, hpa *corev1.ObjectReference, r Report) {
	current := warnings(r)
	for i := range current {
		w := &current[i]
		known := slices.IndexFunc(e.standing, func(old warning) bool { return old.reason == w.reason && old.metric == w.metric })
		if known < 0 || w.dueAfter(e.standing[known], r.Time) {
			w.sent = r.Time
			recorder.Event(hpa, corev1.EventTypeWarning, w.reason, w.message)
		}
	}
	e.standing = current
	if r.Rescaled() {
		recorder.Event(hpa, corev1.EventTypeNormal, "SuccessfulRescale",
			fmt.Sprintf("%s; old size: %d; %s", newSize(r), r.Current, Explain(r.Decision)))
	}
}

// dueAfter reports whether w is worth sending. If it is not, w takes over what was sent.
func (w *warning) dueAfter(old warning, now time.Time) bool {
	age, changed := now.Sub(old.sent), w.message != old.message
	switch {
	case changed && age >= old.quiet:
		w.quiet = min(max(4*old.quiet, 20*time.Second), reminderInterval)
		return true
	case age >= reminderInterval:
		return true
	}
	if *w = old; !changed {
		w.quiet = 0
	}
	return false
}

// SendStrangers warns once when the HPA starts to count running pods that the target does not own.
func (e *Events) SendStrangers(recorder Recorder, hpa *corev1.ObjectReference, d *decision.Decision) {
	pods := d.Pods
	if pods == nil || pods.Stranger == "" && pods.UnknownOwner > 0 {
		return
	}
	if pods.Stranger != "" && !e.strangers {
		remedy := "set spec.selectionStrategy to OwnerReferences to count only its own pods"
		if pods.NotOwned == pods.Matched {
			remedy = "spec.selectionStrategy: OwnerReferences counts only its own pods, but at present it owns none"
		}
		recorder.Event(hpa, corev1.EventTypeWarning, "UnownedPodsSelected",
			fmt.Sprintf("counting %s that the target does not own, such as %s; %s", plural(pods.NotOwned, "pod"), pods.Stranger, remedy))
	}
	e.strangers = pods.Stranger != ""
}

func warnings(r Report) []warning {
	var all []warning
	switch r.Obstacle {
	case hpav2.ReasonTargetUnavailable:
		all = append(all, warning{reason: "FailedGetScale", message: r.Detail})
	case hpav2.ReasonInvalidSelector, hpav2.ReasonAmbiguousSelector:
		reason := string(r.Obstacle)
		if r.Detail == decision.NoSelector {
			reason = "SelectorRequired"
		}
		all = append(all, warning{reason: reason, message: r.Detail}, warning{reason: "FailedComputeMetricsReplicas", message: r.Detail})
	default:
		all = metricWarnings(r.Decision)
	}
	if r.UpdateError != "" {
		all = append(all, warning{reason: "FailedRescale", message: newSize(r) + "; error: " + r.UpdateError})
	}
	return all
}

func metricWarnings(d *decision.Decision) []warning {
	invalid := d.Invalid()
	if len(invalid) == 0 {
		return nil
	}
	var all []warning
	counts := map[string]int{}
	for _, p := range invalid {
		reason := failureReason(&d.Spec.Metrics[p.Index])
		if counts[reason]++; counts[reason] <= metricsPerReason {
			all = append(all, warning{reason: reason, metric: p.Index, message: failure(d, p)})
		}
	}
	if d.Obstacle == hpav2.ReasonInvalidMetrics {
		all = append(all, warning{reason: "FailedComputeMetricsReplicas", message: fmt.Sprintf(
			"invalid metrics (%d invalid out of %d), first error is: %s", len(invalid), len(d.Proposals), all[0].message)})
	}
	return all
}

// newSize is the opening of a rescale event, which tools parse.
func newSize(r Report) string {
	var reason string
	switch {
	case r.Current > r.Spec.Max:
		reason = "Current number of replicas above Spec.MaxReplicas"
	case r.FromMetrics() && r.Selected.Replicas > r.Current:
		reason = selectedSource(r) + " above target"
	case r.Desired < r.Current:
		reason = "All metrics below target"
	}
	return fmt.Sprintf("New size: %d; reason: %s", r.Desired, cmp.Or(reason, "Current number of replicas below Spec.MinReplicas"))
}
