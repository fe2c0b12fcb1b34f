package replay

import (
	"context"
	"iter"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// Replay is a run that is under way. Its times count from the load's start.
type Replay struct {
	// Decisions counts the syncs that were not left out, which is what a replay costs.
	Decisions int

	scenario *Scenario
	workload *workload
	settings *scaling.Settings
	history  *decision.History
	decider  decision.Decider
	// next is when the next sync is due.
	next time.Time
	// onDecision may be nil.
	onDecision func(now time.Time)

	// in and result are of the last sync that decided, at decidedAt. period is the one that follows it.
	in        decision.Input
	result    decision.Result
	decidedAt time.Duration
	period    time.Duration
	// standsFor is how long that decision stands if nothing changes.
	standsFor time.Duration
	// repeatedAt is the latest sync that has been left out since then, or zero.
	repeatedAt time.Time
}

// Start returns a replay before its first sync. Check must have passed.
func (s *Scenario) Start() *Replay {
	r := &Replay{scenario: s, workload: newWorkload(s), settings: s.Settings, history: decision.NewHistory(decision.FromCreation), next: s.Load.Start}
	r.in.ScaledToZero = s.Config.Features.ScaleToZero && s.Replicas == 0 && s.MayStartAtZero()
	return r
}

// MayStartAtZero reports whether the HPA is taken to have put a target at zero there itself, as its spec or a schedule allows.
func (s *Scenario) MayStartAtZero() bool {
	return s.Settings.Spec.Min == 0 || ptr.Deref(s.Settings.HPASpec.MinReplicas, 1) == 0
}

// Until goes on to a time, and makes the sync that is due then.
func (r *Replay) Until(ctx context.Context, end time.Duration) error {
	s := r.scenario
	grid := scaling.Grid{Epoch: s.Load.Start, Global: s.Config.SyncPeriod}
	for at := r.next.Sub(s.Load.Start); at <= end; at = r.next.Sub(s.Load.Start) {
		now := r.next
		r.workload.advance(at)
		settings := r.settings.At(now)
		if settings == r.settings && !r.workload.changed && at-r.decidedAt < r.standsFor {
			// The sync before this one has led back to the grid.
			r.repeatedAt, r.next = now, now.Add(r.period)
		} else {
			r.settings = settings
			if err := r.sync(ctx, now, at); err != nil {
				return err
			}
			r.next = grid.Next(now, r.period, 0)
			if r.result.Rescaled() {
				r.next = scaling.AfterRescale(now, r.next, r.period)
			}
		}
		r.next = settings.NoLaterThanChange(now, r.next)
	}
	r.workload.advance(end)
	return nil
}

// Spans returns a part of what has been replayed, in order.
func (r *Replay) Spans(from, to time.Duration) iter.Seq[Span] {
	return spans(r.scenario.Load, r.workload.steps, from, to)
}

func (r *Replay) sync(ctx context.Context, now time.Time, at time.Duration) error {
	in, config := &r.in, r.scenario.Config
	if !r.repeatedAt.IsZero() {
		in.Began, in.Now = r.repeatedAt, r.repeatedAt
		r.history.Advance(in, r.result)
		r.repeatedAt = time.Time{}
	}
	in.Spec, in.Began, in.Now = r.settings.Spec, now, now
	r.workload.observe(in)
	r.result = decision.Assume(r.decider.Decide(in, r.history), now)
	r.history.Advance(in, r.result)
	r.Decisions++
	r.decidedAt, r.standsFor = at, r.result.StandsFor(now)
	r.period = config.PeriodAfter(r.settings, &r.result)
	if r.onDecision != nil {
		r.onDecision(now)
	}
	if !r.result.Rescaled() {
		return ctx.Err()
	}
	in.ScaledToZero = config.Features.ScaleToZero && r.result.ScaledToZero(in.ScaledToZero)
	r.workload.resize(at, r.result.Desired)
	return checkCount(r.result.Desired)
}
