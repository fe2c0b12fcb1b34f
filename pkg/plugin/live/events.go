package live

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
)

// Events returns the namespace's events of one reason, which the caller must not change.
// The API server has no cache of events, so ask only when there is a sign that they matter.
func (o *Observation) Events(ctx context.Context, reason string) ([]*corev1.Event, error) {
	n := o.namespace
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("reason", reason).String()}
	return n.events.get(reason, func() ([]*corev1.Event, error) {
		return listed(n, "events of "+reason, func(namespace string, keep func(string, *corev1.Event)) error {
			return eachMatching(ctx, n.kube.CoreV1().Events(namespace).List, options, func(event *corev1.Event) {
				event.ManagedFields = nil
				keep(event.Namespace, event)
			})
		})
	})
}

// EventsAbout returns those of Events that are about one object.
func (o *Observation) EventsAbout(ctx context.Context, uid types.UID, reason string) ([]*corev1.Event, error) {
	events, err := o.Events(ctx, reason)
	var about []*corev1.Event
	for _, event := range events {
		if event.InvolvedObject.UID == uid {
			about = append(about, event)
		}
	}
	return about, err
}
