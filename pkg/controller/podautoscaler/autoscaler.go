package podautoscaler

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// handOverInterval is how often a new HPA looks whether the last sync of the one that it replaces has ended.
const handOverInterval = 100 * time.Millisecond

// autoscaler follows the edits of one HPA, by UID, and says when it is synced. At most one sync of it runs at a time.
type autoscaler struct {
	*services
	due *schedule.Queue[*autoscaler]
	subject

	// mu guards the rest.
	mu sync.Mutex
	// latest is nil once the HPA is gone.
	latest *scaling.Settings
	timing schedule.Timing
	// cancel is set while a sync runs. It ends that sync's observing, and its wait for a slot to write.
	cancel     context.CancelFunc
	succession scaling.Succession
	// replaced had this HPA's name until just now. It is nil once its history has been taken over.
	replaced *autoscaler
}

func newAutoscaler(services *services, queue *schedule.Queue[*autoscaler], kind *Kind, stored *report.Stored, replaced *autoscaler, due time.Time) *autoscaler {
	hpa, now := stored.Decode(), time.Now()
	a := &autoscaler{services: services, due: queue, timing: schedule.NewTiming(due), replaced: replaced, succession: scaling.NewSuccession(kind.NativeHPAs, &hpa.Status)}
	a.latest = a.succession.Apply(a.options.Found(hpa, now))
	a.kind, a.hpa = kind, stored.Identity
	a.hpa.APIVersion = cmp.Or(kind.APIVersion, hpav2.SchemeGroupVersion.String())
	a.outbox = services.events.NewOutbox(a.hpa)
	a.status = services.statuses.NewStatus(kind.Status, stored, a.outbox)
	if kind.Status == nil {
		a.outbox.Close()
	}
	a.memory = memory{history: decision.HistoryAfter(&hpa.Status), replicas: hpa.Status.CurrentReplicas}

	a.mu.Lock()
	defer a.mu.Unlock()
	a.cache.Claims.Add(&a.latest.Claim)
	a.reschedule()
	telemetry.Added()
	return a
}

// settings returns the latest settings with the bounds of now, or nil if the HPA is gone.
func (a *autoscaler) settings() *scaling.Settings {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.latest == nil {
		return nil
	}
	return a.latest.WithBoundsAt(time.Now())
}

func (a *autoscaler) nextDue() time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.timing.Next()
}

// reschedule needs the lock. A sync that is running does it when it ends.
func (a *autoscaler) reschedule() {
	if a.cancel == nil {
		a.due.Set(a, a.timing.Next())
	}
}

// update takes an informer's event.
func (a *autoscaler) update(before, after *report.Stored) {
	hpa, now := after.Decode(), time.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.status.Informed(before, after)
	if a.latest.Describes(hpa) {
		return
	}
	old := a.latest.Claim
	a.replace(a.succession.Apply(a.options.Edited(a.latest, hpa, now)))
	a.timing.Edited(now)
	// Another target, a pause or its end always cancels the sync.
	decisive := *old.Ref != *a.latest.Claim.Ref || old.Paused != a.latest.Claim.Paused
	if a.cancel != nil && (decisive || a.timing.MayCancel(now, a.options.SyncPeriod)) {
		a.cancel()
	}
	a.reschedule()
}

// replace needs the lock. The new claim comes first, so that the HPA is never without one.
func (a *autoscaler) replace(settings *scaling.Settings) {
	if from, to := a.latest.Claim.Strategy, settings.Claim.Strategy; from != to {
		a.outbox.Add(corev1.EventTypeNormal, explain.Event{Reason: "StrategyChanged", Message: fmt.Sprintf("Pod selection strategy changed from %s to %s", from, to)})
	}
	if native := settings.Spec.NativeHPA.Name; native != "" && a.latest.Spec.NativeHPA.Name == "" {
		a.outbox.Add(corev1.EventTypeWarning, explain.Event{Reason: "DryRun", Message: "This HPA writes no count any more, because the native HPA " + native + " has its target"})
	}
	a.cache.Claims.Add(&settings.Claim)
	a.cache.Claims.Remove(&a.latest.Claim)
	a.latest = settings
}

func (a *autoscaler) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cache.Claims.Remove(&a.latest.Claim)
	a.due.Remove(a)
	a.status.Close()
	a.outbox.Close()
	a.latest = nil
	if a.cancel != nil {
		a.cancel()
	}
	telemetry.Removed(a.hpa.Namespace, a.hpa.Name)
}

// handOver gives the history of a deleted HPA to the one that replaces it, as after kubectl replace --force.
// It reports false while its last sync is still running.
func (a *autoscaler) handOver(to *memory) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.cancel != nil {
		return false
	}
	if a.replaced != nil {
		return a.replaced.handOver(to)
	}
	if a.memory.claim != nil {
		to.claim, to.history = a.memory.claim, a.memory.history
	}
	return true
}

// waitForPods puts the HPA off until then if it counts pods, and reports whether it did.
func (a *autoscaler) waitForPods(until time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.latest == nil || !a.latest.Claim.CountsPods {
		return false
	}
	a.due.Set(a, until)
	return true
}

// begin prepares a sync, unless the HPA is gone or one is running.
func (a *autoscaler) begin(ctx context.Context, due time.Time) *syncer {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.latest == nil || a.cancel != nil {
		return nil
	}
	now := time.Now()
	if a.replaced != nil && !a.replaced.handOver(&a.memory) {
		a.due.Set(a, now.Add(handOverInterval))
		return nil
	}
	a.replaced = nil
	// An event may have queued the HPA again since it fell due. This sync serves that too.
	a.due.Remove(a)
	current := a.latest.At(now)
	if current != a.latest {
		// A clock that was set may have passed an edge or the end of a pause early. Then a check is not enough.
		a.timing.DueAt(now)
	}
	current = a.succession.Apply(current)
	if current != a.latest {
		a.replace(current)
	}
	ctx, cancel := context.WithCancel(ctx)
	a.cancel = cancelAtEdge(a.latest, a.memory.replicas, cancel)
	s := &syncer{
		services: a.services, subject: &a.subject, settings: a.latest, latest: a.settings,
		observing: ctx, due: due, began: now, edited: a.timing.HasEdit(),
	}
	s.onlyCheck = a.timing.Begin(now)
	s.prepare()
	return s
}

// end records a sync, and schedules the next. The result is nil if the sync has nothing to report.
func (a *autoscaler) end(s *syncer, r *decision.Result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	canceled, now := s.observing.Err() != nil, time.Now()
	a.cancel()
	a.cancel = nil
	if a.latest == nil {
		return
	}
	if r != nil {
		a.succession.Synced(s.settings.Claim.Target, r)
		telemetry.Guard(s.observing, func() { telemetry.Decided(a.hpa.Namespace, a.hpa.Name, *r, s.timing(now)) })
	}
	if !s.onlyCheck {
		next := s.next(r)
		if r != nil && a.kind.Decided != nil {
			a.kind.Decided(a.hpa, s.settings.Claim.Target, r, next)
		}
		a.timing.End(now, next, canceled)
		a.memory.lastEnded = now
		a.memory.overrun = max(0, now.Sub(next))
	}
	if global := a.options.SyncPeriod; a.latest.Period > global {
		a.timing.CheckAt(s.began.Add(global))
	}
	a.reschedule()
}
