package podautoscaler

import (
	"context"
	"errors"
	"strconv"
	"time"

	"k8s.io/klog/v2"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fetch"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/history"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/rescale"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// decisionAttempts is how often one sync decides while others keep scaling its target.
const decisionAttempts = 3

// subject is the HPA that a sync works on.
type subject struct {
	kind   *Kind
	hpa    report.Identity
	status *report.Status
	outbox *report.Outbox
	// memory belongs to the sync that is running.
	memory memory
}

// memory is what one sync leaves for the next.
type memory struct {
	lastEnded time.Time
	// overrun is how long the last sync went on after the next was due.
	overrun    time.Duration
	sentEvents report.Events
	queries    fetch.Memory
	// writeWaitingSince is set while a count keeps becoming stale before it is sent. The next one takes its place in the queue.
	writeWaitingSince time.Time

	// The rest belongs to the target of this claim.
	claim   *observe.Claim
	seen    cache.LastSeen
	history *decision.History
	// keeper is nil unless the HPA looks ahead.
	keeper *history.Keeper
	// replicas is the target's last known count.
	replicas  int32
	lastCount explain.LastCount
	// missingMessage is nil unless pods are missing.
	missingMessage *missingMessage
}

// syncer is one sync of one HPA.
type syncer struct {
	*services
	*subject
	// settings are those at the start of the sync. latest returns those of now, or nil if the HPA is gone.
	settings *scaling.Settings
	latest   func() *scaling.Settings

	due, began time.Time
	// onlyCheck is set for as long as this is a check that has found the target's count unchanged.
	onlyCheck bool
	// edited is set if an edit has caused the sync.
	edited bool
	// observing ends early if the HPA is edited or deleted. So does a write's wait for a slot.
	observing context.Context
	priority  throttle.Priority
	queries   *fetch.Sync
	// late is how long after its due time the sync began, plus the time that it took to find the target.
	late time.Duration
	// previous is the status that the report builds on.
	previous *explain.Status
}

// prepare announces the sync to those that may share a query with it.
func (s *syncer) prepare() {
	s.late = s.memory.overrun + s.began.Sub(s.due)
	// The extra syncs of a short period get what the regular ones leave, until the global period makes one regular.
	regularAt := s.due
	globalDue := s.memory.lastEnded.Add(s.options.SyncPeriod)
	if s.settings.Period < s.options.SyncPeriod && globalDue.After(s.due) {
		regularAt = globalDue
	}
	s.priority = throttle.Regular.Since(regularAt)
	s.queries = s.fetcher.Begin(s.hpa.Namespace, s.settings.Spec, &s.memory.queries, s.priority, s.shortPeriod())
}

// shortPeriod is the shorter of the HPA's and the global period.
func (s *syncer) shortPeriod() time.Duration { return min(s.settings.Period, s.options.SyncPeriod) }

// next returns when the following periodic sync is due.
func (s *syncer) next(r *decision.Result) time.Time {
	// Only HPAs that can share a query gain from falling due together.
	// The hash hardly mixes its last byte, so with the moves there an HPA would circle among three places.
	group := strconv.Itoa(int(s.memory.queries.Moves)) + string(s.hpa.UID)
	if s.settings.Spec.ReadsResources() {
		group = s.hpa.Namespace
	}
	period := s.options.PeriodAfter(s.settings, r)
	next := s.grid.Next(s.began, period, s.options.Phase(group))
	switch {
	case r == nil || !r.Rescaled():
	case time.Since(s.began) >= period:
		next = time.Now().Add(period)
	case !s.edited:
		// An edit's sync is an extra one, and leaves the next where it is.
		next = scaling.AfterRescale(s.began, next, period)
	}
	return s.settings.NoLaterThanChange(s.began, next)
}

// clock is the due time plus the whole seconds since. Without the jitter of a few milliseconds,
// a window or a policy that is a multiple of the period ends at that sync and not one later.
func (s *syncer) clock() time.Time { return s.due.Add(time.Since(s.due).Truncate(time.Second)) }

func (s *syncer) timing(ended time.Time) telemetry.Timing {
	return telemetry.Timing{Late: s.late + s.queries.Waited, Total: ended.Sub(s.began), Queries: s.queries.Took}
}

// run returns nil if there is nothing to report. That includes a panic, so the sync is retried like any failed one.
func (s *syncer) run(ctx context.Context) (result *decision.Result) {
	defer s.queries.End()
	telemetry.Guard(ctx, func() {
		if s.onlyCheck && s.targetWasScaled() {
			s.onlyCheck = false
		}
		if !s.onlyCheck {
			result = s.sync(ctx)
		}
	})
	return result
}

func (s *syncer) targetWasScaled() bool {
	found := s.readTarget()
	return found.err == nil && found.target.Scale.Replicas != s.memory.replicas
}

// sync returns nil if it was canceled, or if an edit made its count void.
func (s *syncer) sync(ctx context.Context) *decision.Result {
	m, claim := &s.memory, &s.settings.Claim
	if m.claim != nil && m.claim.Target != claim.Target {
		m.seen = cache.LastSeen{}
		m.lastCount, m.missingMessage = explain.LastCount{}, nil
		m.history = decision.NewHistory(decision.FromNewTarget)
	}
	m.claim = claim
	s.keepLoads()
	s.previous = s.settings.RecallParking(s.status.Latest())
	for attempt := 1; ; attempt++ {
		in, scale := s.observe()
		latest := s.latest()
		if s.observing.Err() != nil || !s.adopt(latest, in) {
			return nil
		}
		s.noteUnstoredLoads(in)
		d := decision.Decide(in, m.history)
		outcome, err := s.apply(ctx, scale, d, latest.Generation)
		r := decision.Result{Decision: d, Outcome: outcome}
		m.history.Advance(in, r)
		m.replicas = in.Replicas
		if r.Rescaled() {
			m.replicas = r.Desired
		}
		if r.Write == decision.Postponed && r.Error == "" {
			return nil
		}
		if !errors.Is(err, rescale.ErrTargetChanged) || attempt == decisionAttempts {
			s.report(ctx, &r)
			m.lastCount = m.lastCount.After(r)
			return &r
		}
		m.lastCount.Unanswered = m.lastCount.Unanswered || r.Write == decision.Unconfirmed
	}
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
	features := s.options.Features
	r := explain.Report{Result: *result, HPASpec: &s.settings.HPASpec, Generation: s.settings.Generation, Time: time.Now(), LastCount: s.memory.lastCount, Signed: s.kind.Signs}
	if s.kind.Status != nil {
		s.status.Submit(features.Render(s.previous, r), r.Spec.Metrics, s.due, s.next(result))
	}
	s.memory.sentEvents.Send(s.outbox, r)
	if features.SelectionStrategy {
		s.memory.sentEvents.SendUnownedPods(s.outbox, r.Pods)
	}

	logger, message := klog.FromContext(ctx), "Successfully rescaled"
	if !r.Rescaled() {
		logger, message = logger.V(4), "Did not rescale"
	}
	if logger.Enabled() {
		value, target := explain.SelectedValue(r.Decision)
		logger.Info(message, "HPA", klog.KRef(s.hpa.Namespace, s.hpa.Name), "currentReplicas", r.Current, "desiredReplicas", r.Wanted(),
			"reason", r.Reason(), "explanation", explain.Message(r.Result), "value", value, "target", target)
	}
}
