package podautoscaler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/klog/v2"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fair"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/metrics"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/status"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/target"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/plaintext"
)

// decisionAttempts is how often one sync decides while others keep scaling its target.
const decisionAttempts = 3

// syncer is one sync of one HPA.
type syncer struct {
	c *controller
	*autoscaler
	*settings

	due, began time.Time
	// observing ends early if the HPA is edited or deleted. So does a write that still waits for its turn.
	observing context.Context
	seat      *metrics.Seat
	timing    telemetry.Timing
}

func (s *syncer) run(ctx context.Context) {
	var d *decision.Decision
	// A panic is logged and counted there, and leaves no decision, so the sync is retried like any failed one.
	_ = telemetry.Contain(ctx, func() error {
		d = s.sync(fair.WithTenant(ctx, fair.Tenant{Namespace: s.record.Ref.Namespace, Withdrawn: s.observing.Done()}))
		return nil
	})
	s.seat.Release()
	s.timing.Late += s.overrun + s.began.Sub(s.due)
	s.timing.Total = time.Since(s.began)
	s.c.end(s, s.next(d), d)
}

func (s *syncer) next(d *decision.Decision) time.Time {
	period := s.period
	if d == nil || d.Failed() || d.Pods != nil && d.Pods.InDoubt > 0 {
		period = min(period, s.c.SyncPeriod)
	}
	return s.c.grid.Next(s.began, period, s.phase)
}

// clock is the due time plus the whole seconds since. Without the jitter of a few milliseconds,
// a window or a policy that is a multiple of the period ends at that sync and not one later.
func (s *syncer) clock() time.Time { return s.due.Add(time.Since(s.due).Truncate(time.Second)) }

// sync returns nil if it was interrupted before it acted.
func (s *syncer) sync(ctx context.Context) *decision.Decision {
	previous := s.record.Current()
	for attempt := 1; ; attempt++ {
		in, t := s.observe(s.observing, previous)
		if s.observing.Err() != nil {
			return nil
		}
		var d *decision.Decision
		s.c.compute(func() {
			if d = decision.Decide(in, s.history); s.history != nil {
				s.history.Record(in, d)
			}
		})

		var err error
		if previous, err = s.act(ctx, t, d, previous); errors.Is(err, status.ErrOutdated) || errors.Is(err, fair.ErrWithdrawn) {
			return nil
		}
		if !errors.Is(err, target.ErrChanged) || attempt == decisionAttempts {
			s.c.compute(func() { s.report(ctx, d, previous) })
			return d
		}
		s.seat = s.c.fetcher.NewRound(ctx, s.record.Ref.Namespace).Seat()
	}
}

// act writes the desired count, and notes a failure in d. It returns the status that the report builds on.
func (s *syncer) act(ctx context.Context, t *target.Target, d *decision.Decision, previous *status.Status) (*status.Status, error) {
	if d.Desired == d.Current {
		return previous, nil
	}
	stored := previous
	// A target at zero is woken only if the status says who put it there, so that is stored first.
	if d.Desired == 0 && s.c.Features.ScaleToZero {
		stored = status.MarkScaledToZero(previous, true, time.Now())
		if err := s.c.writer.WriteNow(ctx, s.record, stored, s.generation); err != nil {
			s.c.writer.Submit(s.record, previous, s.due, s.due)
			d.UpdateError = plaintext.Error(fmt.Errorf("the ScaledToZero condition could not be stored first: %w", err))
			return previous, err
		}
	}

	err := s.c.targets.Write(ctx, t, d.Desired, &s.cursor)
	if err == nil {
		s.replicas = d.Desired
	} else {
		d.UpdateError = plaintext.Error(err)
	}
	if target.NotApplied(err) {
		if d.Desired == 0 {
			// If the target is at zero now or later, that is someone else's doing.
			previous = status.MarkScaledToZero(previous, false, time.Now())
			s.c.writer.Submit(s.record, previous, s.due, s.due)
		}
		return previous, err
	}
	s.history.Wrote(d, s.clock())
	return stored, err
}

func (s *syncer) report(ctx context.Context, d *decision.Decision, previous *status.Status) {
	ref, features := &s.record.Ref, s.c.Features
	r := status.Report{Decision: d, HPASpec: &s.hpaSpec, Generation: s.generation, Time: time.Now()}
	s.c.writer.Submit(s.record, features.Render(previous, r), s.due, s.next(d))
	s.events.Send(s.c.clients.Events, ref, r)
	if features.SelectionStrategy {
		s.events.SendStrangers(s.c.clients.Events, ref, d)
	}

	logger, message := klog.FromContext(ctx), "Successfully rescaled"
	if !d.Rescaled() {
		logger, message = logger.V(4), "Did not rescale"
	}
	if logger.Enabled() {
		logger.Info(message, "HPA", klog.KRef(ref.Namespace, ref.Name),
			"currentReplicas", d.Current, "desiredReplicas", d.Desired, "reason", d.Reason(), "explanation", status.Explain(d))
	}
}
