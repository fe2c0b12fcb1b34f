package podautoscaler

import (
	"context"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/rescale"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// stillWaiting is the status's explanation of a count that became stale before it could be sent.
const stillWaiting = "the write has not been sent yet, because earlier writes are slow or too many"

// apply writes the count that was just decided, for that generation of the HPA, and says what became of it.
// A Postponed outcome has no Error if the HPA was edited, since the count that it would explain is then void.
func (s *syncer) apply(ctx context.Context, scale *observe.Scale, d *decision.Decision, generation int64) (decision.Outcome, error) {
	waitingSince := s.memory.writeWaitingSince
	s.memory.writeWaitingSince = time.Time{}
	if assumed := decision.Assume(d, s.clock()); !assumed.Rescaled() {
		return assumed.Outcome, nil
	}
	if waitingSince.IsZero() {
		waitingSince = time.Now()
	}
	count := rescale.Count{
		Target: scale, Replicas: d.Desired, Seen: &s.memory.seen,
		InBounds: func() bool { return s.inLatestBounds(d.Desired) },
		Request: throttle.Request{
			Namespace: scale.Namespace, Priority: throttle.Critical.Since(waitingSince),
			Cancel: s.observing.Done(), Expires: time.Now().Add(s.shortPeriod()),
		},
	}
	var write decision.Write
	var err error
	if d.Desired == 0 && s.options.Features.ScaleToZero {
		write, err = s.writeZero(ctx, count, generation)
	} else {
		write, err = s.rescaler.Write(ctx, count)
	}

	outcome := decision.Outcome{Write: write, At: s.clock()}
	switch write {
	case decision.Refused, decision.Unconfirmed:
		outcome.Error = plaintext.Error(err)
	case decision.Postponed:
		s.memory.writeWaitingSince = waitingSince
		if count.Request.Expired() {
			outcome.Error = stillWaiting
		}
	}
	return outcome, err
}

func (s *syncer) inLatestBounds(replicas int32) bool {
	latest := s.latest()
	return latest != nil && latest.Spec.Min <= replicas && replicas <= latest.Spec.Max
}
