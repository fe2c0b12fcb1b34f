package report

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// Status says when one HPA's status is written. It has at most one write queued, which sends the latest status.
type Status struct {
	writer *Writer
	// outbox is told when writes fail.
	outbox   *Outbox
	versions versions

	mu sync.Mutex
	// job is set from when a write is queued until it has ended.
	job *throttle.Job
	// unwritten is the largest change that no write has yet taken up.
	unwritten change
	closed    bool
	// lastValues is when a change of values alone was last queued, and lastWarning when a failure was last told.
	lastValues, lastWarning time.Time
}

// NewStatus returns the status of an HPA as the informer shows it.
func (w *Writer) NewStatus(client hpaclient.HorizontalPodAutoscalersGetter, hpa *Stored, outbox *Outbox) *Status {
	return &Status{writer: w, outbox: outbox, versions: versions{client: client, stored: hpa}}
}

// Informed takes an informer's event about the HPA.
func (s *Status) Informed(before, after *Stored) { s.versions.informed(before, after) }

// Latest returns the latest status, written or not, so that no sync builds on one that is older than its own.
func (s *Status) Latest() *explain.Status { return s.versions.latest() }

// Close drops the write of an HPA that is gone.
func (s *Status) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.job != nil {
		s.job.Cancel()
	}
	s.writer.retries.Forget(s)
}

// Submit makes next the status for those metrics, and never blocks. The sync was due at the given time, and the following
// one is at nextDue. A change of values alone is left to a later sync if one was queued less than the interval ago.
func (s *Status) Submit(next *explain.Status, metrics []decision.Metric, due, nextDue time.Time) {
	stored := s.versions.propose(next)
	if stored == noStatus {
		return
	}
	c := changeBetween(stored.decode(), next, metrics)
	s.mu.Lock()
	defer s.mu.Unlock()
	if c <= valueChange {
		if due.Sub(s.lastValues) < s.writer.interval && nextDue.Sub(due) <= s.writer.interval {
			return
		}
		s.lastValues = due
	}
	s.queue(c)
}

// queue makes sure that the pending status gets written as soon as the change deserves. It needs the lock.
func (s *Status) queue(c change) {
	if s.closed {
		return
	}
	waitsAsSmall := s.job != nil && s.unwritten == smallChange
	if waitsAsSmall && c > smallChange && s.job.Cancel() {
		s.job = nil
	}
	s.unwritten = max(s.unwritten, c)

	pool, urgency := s.writer.pools.Changes, throttle.Routine
	switch {
	case s.writer.retries.NumRequeues(s) > 0:
		pool = s.writer.pools.Retries
	case s.unwritten == smallChange:
		pool = s.writer.pools.SmallChanges
	}
	if s.unwritten == rescaleChange && s.writer.urgent.Allow() {
		urgency = throttle.Regular
	}
	if s.job == nil {
		s.job = pool.Submit(s.outbox.hpa.Namespace, urgency.Since(time.Now()), func(ctx context.Context) { s.writeQueued(ctx, pool) })
	} else {
		s.job.Raise(urgency.Since(time.Now()))
	}
}

func (s *Status) writeQueued(ctx context.Context, pool *throttle.Pool) {
	s.mu.Lock()
	c := s.unwritten
	s.unwritten = noChange
	s.mu.Unlock()

	patience := slowAfter
	if pool == s.writer.pools.Retries {
		patience = math.MaxInt64
	}
	err := pool.SendUnlessSlow(ctx, patience, func(ctx context.Context) error { return s.writer.write(ctx, &s.versions, nil) })

	s.mu.Lock()
	defer s.mu.Unlock()
	s.job = nil
	switch stopping := errors.Is(ctx.Err(), context.Canceled); {
	case s.closed || stopping:
	case err != nil && !errors.Is(err, ErrOutdated):
		s.unwritten = max(s.unwritten, c)
		s.writer.retries.AddRateLimited(s)
		s.warn(ctx, err)
	default:
		s.writer.retries.Forget(s)
		s.lastWarning = time.Time{}
		s.queueUnwritten()
	}
}

func (s *Status) retry() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queueUnwritten()
}

func (s *Status) queueUnwritten() {
	if s.unwritten != noChange {
		s.queue(s.unwritten)
	}
}

func (s *Status) warn(ctx context.Context, err error) {
	if errors.Is(err, throttle.ErrTooSlow) || time.Since(s.lastWarning) < reminderInterval {
		return
	}
	s.lastWarning = time.Now()
	klog.FromContext(ctx).Error(nil, "Failed to update status", "HPA", klog.KRef(s.outbox.hpa.Namespace, s.outbox.hpa.Name), "cause", plaintext.Error(err))
	s.outbox.Add(corev1.EventTypeWarning, explain.Event{Reason: "FailedUpdateStatus", Message: plaintext.Error(err)})
}

// WriteNow stores next before it returns, provided that the HPA still has that generation.
// After an error the caller must submit the status that is to replace next.
func (s *Status) WriteNow(ctx context.Context, request throttle.Request, next *explain.Status, generation int64) error {
	return s.writer.pools.Changes.Do(ctx, request, func(ctx context.Context) error {
		s.versions.propose(next)
		return s.writer.write(ctx, &s.versions, &generation)
	})
}
