package podautoscaler

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// autoscaler is everything that the controller keeps for one HPA, by UID. At most one sync of it runs at a time.
type autoscaler struct {
	c      *controller
	record *report.Record
	// memory belongs to the sync that is running.
	memory memory

	// mu guards the rest.
	mu sync.Mutex
	// latest is nil once the HPA is gone.
	latest *scaling.Settings
	timing schedule.Timing
	// cancel is set while a sync runs. It ends that sync's observing, and its wait for a turn to write.
	cancel context.CancelFunc
}

func newAutoscaler(c *controller, stored *report.Stored) *autoscaler {
	hpa := stored.Decode()
	a := &autoscaler{
		c: c, record: c.writer.NewRecord(stored), latest: c.options.Settings(hpa, time.Now()), timing: schedule.NewTiming(time.Now()),
		memory: memory{history: decision.HistoryAfter(&hpa.Status), replicas: hpa.Status.CurrentReplicas},
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	c.cache.Claims.Add(&a.latest.Claim, a)
	a.reschedule()
	telemetry.Added()
	return a
}

// settings returns the latest settings, or nil if the HPA is gone.
func (a *autoscaler) settings() *scaling.Settings {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.latest
}

// reschedule needs the lock. A sync that is running does it when it ends.
func (a *autoscaler) reschedule() {
	if a.cancel == nil {
		a.c.due.Set(a, a.timing.Next())
	}
}

// update takes a new version from the informer.
func (a *autoscaler) update(stored *report.Stored) {
	hpa := stored.Decode()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.record.Observe(stored); a.latest.Describes(hpa) {
		return
	}
	before, now := a.latest, time.Now()
	a.replace(a.c.options.Settings(hpa, now))
	a.timing.Edited(now)
	// Another target, a pause or its end always cancels the sync.
	decisive := *before.Claim.Ref != *a.latest.Claim.Ref || before.Claim.Paused != a.latest.Claim.Paused
	if a.cancel != nil && (decisive || a.timing.MayCancel(now, a.c.options.SyncPeriod)) {
		a.cancel()
	}
	a.reschedule()
}

// replace needs the lock. The new claim comes first, so that the HPA is never without one.
func (a *autoscaler) replace(settings *scaling.Settings) {
	if from, to := a.latest.Claim.Strategy, settings.Claim.Strategy; from != to {
		a.record.Event(corev1.EventTypeNormal, explain.Event{Reason: "StrategyChanged", Message: fmt.Sprintf("Pod selection strategy changed from %s to %s", from, to)})
	}
	a.c.cache.Claims.Add(&settings.Claim, a)
	a.c.cache.Claims.Remove(&a.latest.Claim)
	a.latest = settings
}

// TargetScaled implements cache.Claimant. Only an HPA with a long period would notice too late by itself.
func (a *autoscaler) TargetScaled() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.latest != nil && a.latest.Period > a.c.options.SyncPeriod {
		a.timing.CheckAt(time.Now(), a.c.options.SyncPeriod)
		a.reschedule()
	}
}

func (a *autoscaler) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.c.cache.Claims.Remove(&a.latest.Claim)
	a.c.due.Remove(a)
	a.record.Close()
	if a.latest = nil; a.cancel != nil {
		a.cancel()
	} else {
		a.memory.turn.giveUp()
	}
	telemetry.Removed(a.record.Ref.Namespace, a.record.Ref.Name)
}

// begin prepares a sync, unless the HPA is gone or one is running.
func (a *autoscaler) begin(ctx context.Context, due time.Time) *syncer {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.latest == nil || a.cancel != nil {
		return nil
	}
	// An event may have queued the HPA again since it fell due. This sync serves that too.
	a.c.due.Remove(a)
	if resumed := a.latest.At(time.Now()); resumed != a.latest {
		a.replace(resumed)
	}
	ctx, a.cancel = context.WithCancel(ctx)
	return newSyncer(ctx, a, a.latest, due, a.timing.Begin(time.Now()))
}

// end records a sync, and schedules the next. The result is nil if the sync has nothing to report.
func (a *autoscaler) end(s *syncer, r *decision.Result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	canceled, now := s.observing.Err() != nil, time.Now()
	a.cancel()
	if a.cancel = nil; a.latest == nil {
		a.memory.turn.giveUp()
		return
	}
	if r != nil {
		telemetry.Decided(a.record.Ref.Namespace, a.record.Ref.Name, *r, s.timing(now))
	}
	global := a.c.options.SyncPeriod
	if !s.onlyCheck {
		next := s.next(r)
		a.timing.End(now, next, canceled)
		a.memory.lastEnded, a.memory.overrun = now, max(0, now.Sub(next))
	}
	if a.latest.Period > global && !a.c.cache.Targets.Watched(a.latest.Claim.Target) {
		// No watch will tell if someone else scales this target.
		a.timing.CheckAt(s.began.Add(global), global)
	}
	a.reschedule()
}
