package podautoscaler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/rescale"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// writeZero writes a count of zero. An HPA wakes its target only if its ScaledToZero condition says that it put it there,
// so that condition is stored first, and is taken back if the write is refused. After a write that was not
// sent, the next decision follows at once, and keeps or clears it.
func (s *syncer) writeZero(ctx context.Context, count rescale.Count, generation int64) (decision.Write, error) {
	submit := func() { s.status.Submit(s.previous, s.settings.Spec.Metrics, s.due, s.due) }
	marked := explain.MarkScaledToZero(s.previous, true, time.Now())
	if err := s.status.WriteNow(ctx, count.Request, marked, generation); err != nil {
		submit()
		if errors.Is(err, throttle.ErrNotSent) || errors.Is(err, report.ErrOutdated) {
			return decision.Postponed, err
		}
		return decision.Refused, fmt.Errorf("the ScaledToZero condition could not be stored first: %w", err)
	}

	write, err := s.rescaler.Write(ctx, count)
	if write == decision.Refused {
		// If the target is at zero now or later, that is someone else's doing.
		s.previous = explain.MarkScaledToZero(s.previous, false, time.Now())
		submit()
	} else {
		s.previous = marked
	}
	return write, err
}
