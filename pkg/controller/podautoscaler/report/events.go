package report

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// reminderInterval is how often a lasting failure is sent again.
const reminderInterval = 5 * time.Minute

// Events remembers what one HPA's user has been told. The zero value has told nothing.
type Events struct {
	standing []warning
	// unownedPods is set from when UnownedPodsSelected is sent until a sync finds no such pod.
	unownedPods bool
}

type warning struct {
	explain.Event
	sent time.Time
	// quiet is how long a changed message waits. It grows while the message keeps changing, as one with a request ID does.
	quiet time.Duration
}

// Send tells what is new in the report, and reminds of failures that last.
func (e *Events) Send(to *Outbox, r explain.Report) {
	var current []warning
	for _, event := range explain.Warnings(r) {
		w := warning{Event: event}
		known := slices.IndexFunc(e.standing, func(old warning) bool { return old.Reason == w.Reason && old.Index == w.Index })
		if known < 0 || w.dueAfter(e.standing[known], r.Time) {
			w.sent = r.Time
			to.Add(corev1.EventTypeWarning, event)
		}
		current = append(current, w)
	}
	e.standing = current
	if r.Rescaled() {
		to.Add(corev1.EventTypeNormal, explain.Rescale(r))
	}
}

// dueAfter reports whether w is worth sending. If it is not, w takes over what was sent.
func (w *warning) dueAfter(old warning, now time.Time) bool {
	age, changed := now.Sub(old.sent), w.Message != old.Message
	switch {
	case changed && age >= old.quiet:
		w.quiet = min(max(4*old.quiet, 20*time.Second), reminderInterval)
		return true
	case age >= reminderInterval:
		return true
	}
	*w = old
	if !changed {
		w.quiet = 0
	}
	return false
}

// SendUnownedPods warns once when the HPA starts to count running pods that the target does not own.
func (e *Events) SendUnownedPods(to *Outbox, pods *decision.Census) {
	if pods == nil || pods.UnownedPod == "" && pods.UnknownOwner > 0 {
		return
	}
	if pods.UnownedPod != "" && !e.unownedPods {
		to.Add(corev1.EventTypeWarning, explain.UnownedPods(pods))
	}
	e.unownedPods = pods.UnownedPod != ""
}
