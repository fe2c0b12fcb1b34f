package podautoscaler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// toZero writes a count of zero. An HPA wakes its target only if its ScaledToZero condition says that it put it there,
// so that condition is stored first, and is taken back if the write is refused. After a write that was not
// sent, the next decision follows at once, and keeps or clears it.
func (w *scaleWrite) toZero(ctx context.Context, generation int64) error {
	s, record := w.sync, w.sync.hpa.record
	marked := explain.MarkScaledToZero(s.status, true, time.Now())
	if err := record.WriteNow(ctx, w.request, marked, generation); err != nil {
		record.Submit(s.status, s.settings.HPASpec.Metrics, s.due, s.due)
		return fmt.Errorf("the ScaledToZero condition could not be stored first: %w", err)
	}

	err := w.send(ctx)
	if err == nil || w.unanswered || errors.Is(err, throttle.ErrNotSent) {
		s.status = marked
		return err
	}
	// If the target is at zero now or later, that is someone else's doing.
	s.status = explain.MarkScaledToZero(s.status, false, time.Now())
	record.Submit(s.status, s.settings.HPASpec.Metrics, s.due, s.due)
	return err
}
