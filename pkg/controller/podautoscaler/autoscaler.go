package podautoscaler

import (
	"context"
	"fmt"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fair"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/metrics"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/status"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/target"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
)

// autoscaler is everything that the controller keeps for one HPA, by UID. At most one sync of it runs at a time.
type autoscaler struct {
	record *status.Record

	// The controller's mutex guards these two. latest is nil once the HPA is gone.
	latest *settings
	// interrupt is set while a sync runs, and calls off its observing.
	interrupt context.CancelFunc

	memory
}

// memory is what one sync leaves for the next.
type memory struct {
	lastEnded time.Time
	// overrun is how long the last sync went on after the next was due.
	overrun time.Duration
	events  status.Events
	// paces has an entry for each metric.
	paces []metrics.Pace

	// The rest belongs to one target.
	targetKey target.Key
	targetUID types.UID
	cursor    target.Cursor
	history   *decision.History
	// origin is why the next history will start.
	origin decision.Origin
	// replicas is the target's last known count.
	replicas int32
}

func (c *controller) hpaChanged(before, after *hpav2.HorizontalPodAutoscaler) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if before != nil && c.autoscalers[before.UID] != nil && (after == nil || after.UID != before.UID) {
		c.forget(c.autoscalers[before.UID])
	}
	if after == nil {
		return
	}
	a := c.autoscalers[after.UID]
	switch {
	case a == nil:
		a = &autoscaler{record: status.NewRecord(after), latest: c.settingsOf(after)}
		a.origin, a.replicas = firstOrigin(&after.Status), after.Status.CurrentReplicas
		c.autoscalers[after.UID] = a
		c.claims.Replace(nil, &a.latest.claim)
		c.due.Set(a, time.Now())
		telemetry.Added()
	case after.Generation == a.latest.generation && reflect.DeepEqual(&after.Spec, &a.latest.hpaSpec):
		// Sharing the spec frees the copy that came with the event.
		after.Spec = a.latest.hpaSpec
		a.record.Observe(after)
	default:
		a.record.Observe(after)
		c.edit(a, c.settingsOf(after))
	}
}

// firstOrigin tells a new HPA from one that an earlier controller has synced.
func firstOrigin(s *status.Status) decision.Origin {
	if len(s.Conditions) > 0 || s.LastScaleTime != nil {
		return decision.FromRestart
	}
	return decision.FromCreation
}

func (c *controller) edit(a *autoscaler, edited *settings) {
	if from, to := a.latest.claim.Strategy, edited.claim.Strategy; from != to {
		c.clients.Events.Event(&a.record.Ref, corev1.EventTypeNormal, "StrategyChanged", fmt.Sprintf("Pod selection strategy changed from %s to %s", from, to))
	}
	c.claims.Replace(&a.latest.claim, &edited.claim)
	a.latest = edited
	if a.interrupt != nil {
		a.interrupt()
	} else {
		c.due.Set(a, time.Now())
	}
}

func (c *controller) forget(a *autoscaler) {
	c.claims.Replace(&a.latest.claim, nil)
	c.due.Remove(a)
	a.record.Close()
	a.latest = nil
	if a.interrupt != nil {
		a.interrupt()
	}
	delete(c.autoscalers, a.record.Ref.UID)
	telemetry.Removed(a.record.Ref.Namespace, a.record.Ref.Name)
}

func (c *controller) forgetAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.autoscalers {
		c.forget(a)
	}
}

// begin prepares a sync, unless the HPA is gone or an edit has made it due while one runs.
func (c *controller) begin(ctx context.Context, a *autoscaler, due time.Time) *syncer {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a.latest == nil || a.interrupt != nil {
		return nil
	}
	s := &syncer{c: c, autoscaler: a, settings: a.latest, due: due, began: time.Now()}
	// Syncs beyond those of the global period yield, so a short period costs only the HPAs that ask for one.
	tenant := fair.Tenant{Namespace: a.record.Ref.Namespace}
	if s.period < c.SyncPeriod {
		tenant.YieldUntil = a.lastEnded.Add(c.SyncPeriod)
	}
	s.observing, a.interrupt = context.WithCancel(fair.WithTenant(ctx, tenant))
	return s
}

// end schedules the next sync: at once if this one overran or the spec has changed.
func (c *controller) end(s *syncer, next time.Time, d *decision.Decision) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s.interrupt()
	s.interrupt, s.lastEnded = nil, time.Now()
	if s.latest == nil {
		return
	}
	if d != nil {
		telemetry.Decided(s.record.Ref.Namespace, s.record.Ref.Name, d, s.timing)
	}
	if s.overrun = max(0, s.lastEnded.Sub(next)); s.overrun > 0 || s.latest != s.settings {
		next = s.lastEnded
	}
	c.due.Set(s.autoscaler, next)
}
