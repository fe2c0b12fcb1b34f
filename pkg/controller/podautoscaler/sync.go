package podautoscaler

import (
	"context"
	"errors"
	"time"

	"k8s.io/klog/v2"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fetch"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// decisionAttempts is how often one sync decides while others keep scaling its target.
const decisionAttempts = 3

// memory is what one sync leaves for the next.
type memory struct {
	lastEnded time.Time
	// overrun is how long the last sync went on after the next was due.
	overrun time.Duration
	events  report.Events
	queries fetch.Memory
	turn    *turn

	// The rest belongs to the target of this claim.
	claim   *observe.Claim
	cursor  cache.Cursor
	history *decision.History
	// replicas is the target's last known count.
	replicas int32
}

// syncer is one sync of one HPA.
type syncer struct {
	c        *controller
	hpa      *autoscaler
	memory   *memory
	settings *scaling.Settings

	due, began time.Time
	// onlyCheck is set for as long as this is a check that has found the target's count unchanged.
	onlyCheck bool
	// observing ends early if the HPA is edited or deleted. So does a write's wait for its turn.
	observing context.Context
	priority  throttle.Priority
	queries   *fetch.Sync
	// late is how long after its due time the sync began.
	late time.Duration
	// status is what the report builds on.
	status *explain.Status
}

func newSyncer(observing context.Context, a *autoscaler, settings *scaling.Settings, due time.Time, onlyCheck bool) *syncer {
	s := &syncer{c: a.c, hpa: a, memory: &a.memory, settings: settings, due: due, began: time.Now(), onlyCheck: onlyCheck, observing: observing}
	s.late, s.priority = s.memory.overrun+s.began.Sub(due), throttle.By(due)
	// Give extra syncs low priority, so that a short period cannot delay other HPAs.
	if globalDue := s.memory.lastEnded.Add(s.c.options.SyncPeriod); settings.Period < s.c.options.SyncPeriod && globalDue.After(due) {
		s.priority = throttle.By(globalDue)
	}
	s.queries = s.c.fetcher.Begin(a.record.Ref.Namespace, settings.Spec, &s.memory.queries, s.priority, s.shortPeriod())
	return s
}

// shortPeriod is the shorter of the HPA's and the global period.
func (s *syncer) shortPeriod() time.Duration { return min(s.settings.Period, s.c.options.SyncPeriod) }

// next returns when the following periodic sync is due.
func (s *syncer) next(r *decision.Result) time.Time {
	// Only HPAs that can share a query gain from falling due together.
	group := string(s.hpa.record.Ref.UID)
	if s.settings.Spec.ReadsResources() {
		group = s.hpa.record.Ref.Namespace
	}
	next := s.c.grid.Next(s.began, s.c.options.PeriodAfter(s.settings, r), s.c.options.Phase(group))
	return s.settings.NoLaterThanPauseEnds(s.began, next)
}

// clock is the due time plus the whole seconds since. Without the jitter of a few milliseconds,
// a window or a policy that is a multiple of the period ends at that sync and not one later.
func (s *syncer) clock() time.Time { return s.due.Add(time.Since(s.due).Truncate(time.Second)) }

func (s *syncer) timing(ended time.Time) telemetry.Timing {
	return telemetry.Timing{Late: s.late + s.queries.Held, Total: ended.Sub(s.began), Queries: s.queries.Took}
}

func (s *syncer) run(ctx context.Context) {
	var result *decision.Result
	// A panic is logged and counted there, and leaves no result, so the sync is retried like any failed one.
	_ = telemetry.Contain(ctx, func() error {
		if s.onlyCheck = s.onlyCheck && !s.targetWasScaled(); !s.onlyCheck {
			result = s.sync(ctx)
		}
		return nil
	})
	s.queries.End()
	s.hpa.end(s, result)
}

func (s *syncer) targetWasScaled() bool {
	t, err := s.Target(s.observing, &s.settings.Claim)
	return err == nil && t.Scale.Replicas != s.memory.replicas
}

// sync returns nil if it was canceled, or if its count has to be decided again.
func (s *syncer) sync(ctx context.Context) *decision.Result {
	m, claim := s.memory, &s.settings.Claim
	if m.claim != nil && m.claim.Target != claim.Target {
		m.cursor, m.history = cache.Cursor{}, decision.NewHistory(decision.FromNewTarget)
	}
	m.claim, s.status = claim, s.hpa.record.Status()
	for attempt := 1; ; attempt++ {
		in, scale := s.observe()
		latest := s.hpa.settings()
		if s.observing.Err() != nil || !s.adopt(latest, in) {
			return nil
		}
		r := decision.Result{Decision: decision.Decide(in, m.history)}
		var err error
		r.Outcome, err = s.apply(ctx, scale, r.Decision, latest.Generation)
		m.history.Advance(in, r)
		if m.replicas = in.Replicas; r.Rescaled() {
			m.replicas = r.Desired
		}
		if r.Write == decision.Postponed {
			return nil
		}
		if !errors.Is(err, errTargetChanged) || attempt == decisionAttempts {
			s.report(ctx, &r)
			return &r
		}
	}
}

func (s *syncer) observe() (*decision.Input, *observe.Scale) {
	defer s.queries.End()
	features := s.c.options.Features
	observer := observe.Observer{Targets: s, Pods: s.c.cache.Pods, Metrics: s.queries}
	if features.SelectionStrategy || features.DecisionTrace {
		observer.Owners = s.c.cache.Owners
	}
	in := &decision.Input{Spec: s.settings.Spec, Began: s.due, Replicas: s.memory.replicas, ScaledToZero: features.ScaledToZero(s.status)}
	scale := observer.Observe(s.observing, &s.settings.Claim, in)
	in.Now = s.clock()
	return in, scale
}

// Target implements observe.Targets.
func (s *syncer) Target(ctx context.Context, claim *observe.Claim) (observe.Target, error) {
	return s.c.cache.Targets.Read(ctx, claim, &s.memory.cursor, s.priority)
}

// Rivals implements observe.Targets.
func (s *syncer) Rivals(ctx context.Context, claim *observe.Claim, pods []*observe.Pod) []observe.Rival {
	return s.c.cache.Claims.Rivals(ctx, claim, pods)
}

// adopt gives the input the bounds and behavior of an edit that did not cancel the sync. It keeps the metrics that were
// observed, and reports whether those are enough for a decision.
func (s *syncer) adopt(latest *scaling.Settings, in *decision.Input) bool {
	if latest == s.settings {
		return true
	}
	if latest == nil {
		return false
	}
	spec := *latest.Spec
	spec.Metrics, spec.Strategy = in.Spec.Metrics, in.Spec.Strategy
	in.Spec = &spec
	return in.Readings != nil || !in.NeedsMetrics()
}

func (s *syncer) report(ctx context.Context, result *decision.Result) {
	record, features := s.hpa.record, s.c.options.Features
	r := explain.Report{Result: *result, HPASpec: &s.settings.HPASpec, Generation: s.settings.Generation, Time: time.Now()}
	record.Submit(features.Render(s.status, r), r.HPASpec.Metrics, s.due, s.next(result))
	s.memory.events.Send(record, r)
	if features.SelectionStrategy {
		s.memory.events.SendUnownedPods(record, r.Pods)
	}

	logger, message := klog.FromContext(ctx), "Successfully rescaled"
	if !r.Rescaled() {
		logger, message = logger.V(4), "Did not rescale"
	}
	if logger.Enabled() {
		value, target := explain.SelectedValue(r.Decision)
		logger.Info(message, "HPA", klog.KRef(record.Ref.Namespace, record.Ref.Name), "currentReplicas", r.Current, "desiredReplicas", r.Wanted(),
			"reason", r.Reason(), "explanation", explain.Message(r.Result), "value", value, "target", target)
	}
}
