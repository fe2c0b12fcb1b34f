package decision

import (
	"slices"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// stopAfterSpike keeps one bad sample from doubling the count again and again. Unless the target may still be overloaded,
// the window of an HPA without a behavior goes no higher than the target has been, or than a later sync has confirmed.
func stopAfterSpike(d *draft, down *window) {
	if !d.mayBeOverloaded() {
		confirmed, _ := d.past.windows.confirmed.After(down.now - down.length)
		down.limit = min(down.limit, max(d.highestCount(down), confirmed, d.Desired))
	}
}

// confirm keeps an earlier recommendation if this sync cannot rule out overload, and a count that could not be written.
// Under a short period the next sync may see the same sample, so it is the one a global period later that counts.
func (w *windows) confirm(r Result, now time.Duration) {
	if r.Error != "" {
		w.confirmed.Add(now, r.Desired, r.Spec.memory())
	}
	if now-w.unconfirmed.at < r.Spec.DoublingPeriod {
		return
	}
	if r.mayBeOverloaded() && r.Spec.Pause == nil {
		w.confirmed.Add(now, w.unconfirmed.replicas, r.Spec.memory())
	}
	w.unconfirmed = freshStart{at: now, replicas: w.lastRecommended}
}

// highestCount returns the most replicas that the target has had within the window.
func (d *draft) highestCount(w *window) int32 {
	had, _ := d.past.windows.counts.After(w.now - w.length)
	return max(had, d.Current)
}

// mayBeOverloaded reports whether the sync shows overload, or could not have seen it.
func (d *Decision) mayBeOverloaded() bool {
	noPodServes := d.Pods != nil && d.Pods.Ready == 0
	return d.CannotRecommend() || noPodServes || slices.ContainsFunc(d.Proposals, allowsOverload)
}

func allowsOverload(p Proposal) bool {
	aboveTarget := p.byRevision || p.Above && p.Reason != hpav2.MetricWithinTolerance
	return aboveTarget || p.incomplete || !p.Valid()
}
