package podautoscaler

import (
	"context"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

// cancelAtEdge keeps a sync that waits for its metrics from delaying a schedule. If the next edge puts the last known count
// out of bounds, the sync is canceled then, and the next one, which needs no metric, follows at once.
// It returns a function that does all that cancel does, and releases the timer.
func cancelAtEdge(settings *scaling.Settings, replicas int32, cancel context.CancelFunc) context.CancelFunc {
	edge := settings.NextEdge()
	if edge.IsZero() {
		return cancel
	}
	timer := time.AfterFunc(time.Until(edge), func() {
		if settings.WithBoundsAt(edge).Spec.Excludes(replicas) {
			cancel()
		}
	})
	return func() {
		timer.Stop()
		cancel()
	}
}
