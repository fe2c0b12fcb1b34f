package takeover

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/natives"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// slowestSync is the time after which a query has failed.
const slowestSync = time.Minute

// Ledger is what the leader knows of each HPA that asks for kube-hpa.
type Ledger struct {
	*Terms
	events report.Recorder

	mu      sync.Mutex
	entries map[types.UID]*entry
	// published is when the last report that was stored was made.
	published time.Time
	// resting are the metrics APIs that kube-hpa spares, and rests has an entry for each API.
	resting natives.APIs
	rests   [natives.NumberOfAPIs]rest
}

type entry struct {
	hpa *natives.HPA
	// due is when the next sync should have ended, and decided the time of the last in which kube-hpa had the HPA and was not blind.
	nextSync, due, decided time.Time
	// These are of the last decision. restarted is set if its window held the count for want of a history.
	unsure, blind, restarted bool
	// alone is set once a decision has found only the target's own pods.
	alone bool
	// lastLeave is when a report last asked for stock's help, and reportedLate is of the last report.
	lastLeave    time.Time
	reportedLate bool
	// absence follows the times that the webhook was not reached for it.
	absence
	strain
}

func (e *entry) isCrowded() bool { return e.hpa.OwnedOnly && !e.alone }
func (e *entry) isPlain() bool   { return leave{crowded: e.isCrowded()}.isPlain(e.hpa) }

// isShared is set while stock has the history that a new leader lacks, and so may scale down.
func (e *entry) isShared() bool { return e.restarted && e.isPlain() }

// NewLedger returns an empty ledger.
func NewLedger(terms *Terms, events report.Recorder) *Ledger {
	return &Ledger{Terms: terms, events: events, entries: map[types.UID]*entry{}}
}

// Changed takes a change of a natives.Registry.
func (l *Ledger) Changed(before, after *natives.HPA) {
	l.mu.Lock()
	defer l.mu.Unlock()
	asks := after != nil && after.Mode == served.On
	if before != nil && (!asks || before.UID != after.UID) {
		delete(l.entries, before.UID)
	}
	if !asks {
		return
	}
	e, now := l.entries[after.UID], time.Now()
	if e == nil {
		e = &entry{hpa: after, nextSync: now, due: now, decided: now, strain: strain{failing: after.Inactive}}
		l.entries[after.UID] = e
	}
	overwritten := e.hpa.Standing >= served.Invited && after.Standing == served.WithStock
	e.hpa = after
	l.followRests(e)
	if overwritten && now.Sub(l.published) < l.patience() && now.Sub(e.lastLeave) > l.patience() {
		l.miss(e, "a write of Kubernetes' own controller did not pass through the webhook: its user is not in webhook.stockUsers, or only some requests arrive")
	}
}

// Decided takes a decision, also one that was not written because stock has the HPA.
func (l *Ledger) Decided(hpa report.Identity, r *decision.Result, nextSync time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.entries[hpa.UID]
	if e == nil {
		return
	}
	// A sync that is always slow, as its adapter is, is not late. Stock's would be as slow.
	took := min(max(0, time.Since(e.nextSync)), slowestSync)
	e.nextSync, e.blind = time.Now().Add(max(0, time.Until(nextSync))), isBlind(r)
	e.due = e.nextSync.Add(took)
	e.unsure = isUnsure(r)
	e.record(r, took > l.Period)
	if r.Obstacle == "" || r.Pods != nil {
		e.alone = r.Pods == nil || r.Pods.NotOwned+r.Pods.UnknownOwner == 0
	}
	e.restarted = r.Hold() != nil && slices.Contains([]decision.Origin{decision.FromRestart, decision.FromNativeHPA}, r.Hold().Origin)
	if !e.blind && e.hpa.IsOurs() {
		e.decided = time.Now()
	}
}

// isUnsure reports whether a decision may have missed a scale-up. Leaving out all pods as not owned is no such failure.
func isUnsure(r *decision.Result) bool {
	failed := func(p *decision.Proposal) bool {
		return p.Reason != hpav2.MetricNoPods || r.Pods == nil || r.Pods.NotOwned == 0
	}
	stopped := r.Obstacle != "" && r.Obstacle != hpav2.ReasonInvalidMetrics
	return r.Current < r.Spec.Max && (stopped || r.Error != "" || slices.ContainsFunc(r.Invalid(), failed))
}

// isBlind reports whether a sync failed in a way that stock's may not have. A pause, a schedule or a fallback is a decision all the same.
func isBlind(r *decision.Result) bool {
	if r.Error != "" || r.Obstacle == hpav2.ReasonTargetUnavailable {
		return r.Spec.Pause == nil
	}
	return hasFailedQuery(r) && r.Spec.Pause == nil && r.Spec.Scheduled == nil && r.Spec.Fallback.Replicas == 0
}

// leaveFor needs the lock.
func (l *Ledger) leaveFor(e *entry, now time.Time) leave {
	if e.resting {
		// Stock gets it only if it can decide, so a backend that is simply down hands nothing over.
		return leave{unsure: true, blind: true, released: true, late: !e.hpa.IsOurs()}
	}
	overdue := now.Sub(e.due) > l.patience()
	atWork := e.hpa.IsOurs() && !overdue && !e.blind
	released := !atWork && now.Sub(e.decided) > l.hold(e.hpa)
	// One that is blind keeps the HPA for as long as it holds the count, and does not take it back.
	givesUp := e.blind && (released || !e.hpa.IsOurs())
	return leave{unsure: e.unsure, late: overdue || now.Before(e.outUntil), blind: givesUp, released: released || e.isShared(), crowded: e.isCrowded()}
}

// Shares reports whether stock may scale the HPA's target beside a leader that is at work.
func (l *Ledger) Shares(hpa *natives.HPA) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entries[hpa.UID] != nil && l.entries[hpa.UID].isShared()
}

// Publish hands on a report every few seconds, until ctx ends. It calls retell when Changed must see every HPA again.
func (l *Ledger) Publish(ctx context.Context, store func(context.Context, *Report) error, retell func()) {
	wait.NonSlidingUntilWithContext(ctx, func(ctx context.Context) {
		now := time.Now()
		if l.reviseRests(now) {
			retell()
		}
		storing, cancel := context.WithTimeout(ctx, l.patience())
		defer cancel()
		if err := store(storing, l.report(now)); err != nil {
			klog.FromContext(ctx).Error(err, "Cannot publish the report, without which stock takes over")
			return
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.published = now
	}, l.reportInterval())
}

func (l *Ledger) report(now time.Time) *Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := &Report{}
	for uid, e := range l.entries {
		given := l.leaveFor(e, now)
		e.reportedLate = given.late
		if given.late && now.After(e.outUntil) || given.unsure || given.blind || given.released && e.hpa.IsOurs() || now.Sub(l.published) > l.patience() {
			e.lastLeave = now
		}
		r.add(uid, given)
	}
	r.sort()
	return r
}
