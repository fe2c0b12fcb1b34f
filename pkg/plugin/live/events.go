package live

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
)

// EventsAbout returns an object's events of one reason, which the caller must not change.
// The API server has no cache of events, so ask only when there is a sign that they matter.
func (o *Observation) EventsAbout(ctx context.Context, uid types.UID, reason string) ([]*corev1.Event, error) {
	events, err := o.namespace.listEvents(ctx, reason)
	first, _ := slices.BinarySearchFunc(events, uid, compareObject)
	end := first
	for end < len(events) && events[end].InvolvedObject.UID == uid {
		end++
	}
	return events[first:end:end], err
}

// ListEventsAhead starts the list that EventsAbout will need, so that it runs beside the others.
func (n *Namespace) ListEventsAhead(ctx context.Context, reason string) {
	go func() { _, _ = n.listEvents(ctx, reason) }()
}

func compareObject(event *corev1.Event, uid types.UID) int {
	return cmp.Compare(event.InvolvedObject.UID, uid)
}

// listEvents returns them in the order of their objects' UIDs.
func (n *Namespace) listEvents(ctx context.Context, reason string) ([]*corev1.Event, error) {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("reason", reason).String()}
	return n.events.get(reason, func() ([]*corev1.Event, error) {
		events, err := listed(n, "events of "+reason, func(namespace string, keep func(string, *corev1.Event)) error {
			return eachMatching(ctx, n.kube.CoreV1().Events(namespace).List, options, func(event *corev1.Event) {
				event.ManagedFields = nil
				keep(event.Namespace, event)
			})
		})
		byObject := func(a, b *corev1.Event) int { return compareObject(a, b.InvolvedObject.UID) }
		return slices.SortedStableFunc(slices.Values(events), byObject), err
	})
}
