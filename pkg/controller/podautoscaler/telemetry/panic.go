package telemetry

import (
	"context"
	"fmt"
	"runtime/debug"

	"k8s.io/klog/v2"
)

// Contain runs work and turns a panic into an error, so that one HPA cannot take down the manager's other controllers.
func Contain(ctx context.Context, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
			Panics.Inc()
			klog.FromContext(ctx).Error(err, "Recovered from a panic", "stack", string(debug.Stack()))
		}
	}()
	return work()
}

// Guard is Contain for work that has no result. The panic is only logged and counted.
func Guard(ctx context.Context, work func()) {
	_ = Contain(ctx, func() error {
		work()
		return nil
	})
}
