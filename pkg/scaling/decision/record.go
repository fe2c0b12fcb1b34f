package decision

import (
	"slices"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// record remembers what a decision found: failures, outages and its recommendation.
func (h *History) record(in *Input, d *Decision) {
	now, keep := in.Now.Sub(h.start), d.Spec.memory()
	if d.checkedMetrics() {
		h.failures = h.failuresAfter(d, in.Now)
		h.storedFailure = nil
		h.warmLevels = h.warmLevelsAfter(d)
	}
	if d.FallsBack {
		// The window holds a fallback as it does a recommendation, or a metric that comes and goes would take the count with it.
		h.highest.Add(now, d.Spec.Fallback.Replicas, keep)
	}
	if d.LookAhead != nil && d.LookAhead.reliable {
		// The pods are then still there for a rise that comes a little late. For a false alarm that would cost too much.
		h.highest.Add(now, d.LookAhead.Replicas, keep)
	}
	h.recordRecommendation(in, d)
	// Under a short period the next sync sees the same sample, so it can refute nothing. A later one takes its place.
	if now-h.toRefute.at < d.Spec.DoublingPeriod {
		return
	}
	if d.mayBeOverloaded() && d.Spec.Pause == nil {
		h.unrefuted.Add(now, h.toRefute.replicas, keep)
	}
	h.toRefute = freshStart{at: now, replicas: h.lastRecommended}
}

func (h *History) recordRecommendation(in *Input, d *Decision) {
	now, keep := in.Now.Sub(h.start), d.Spec.memory()
	if d.CannotRecommend() {
		if !h.outage.ongoing {
			h.outage = outage{ongoing: true, since: in.Began.Sub(h.start)}
		}
		return
	}
	if hold, found := h.holdAfterOutage(d, now); found {
		h.restartDownWindow(hold, d.Spec)
	}
	h.outage = outage{}
	if !d.FromMetrics() {
		return
	}
	h.lastRecommended = d.beyondDoubt()
	h.doubted = h.lastRecommended < d.Selected.Replicas
	h.highest.Add(now, h.lastRecommended, keep)
	if !h.doubted {
		h.recordLowest(d, now)
	}
}

// recordLowest lets no count that is damped above target take back what the sync before asked for,
// or the pods of each scale-up would start the scale-up window again for the next.
func (h *History) recordLowest(d *Decision, now time.Duration) {
	replicas := d.Selected.Replicas
	if slices.ContainsFunc(d.Proposals, isDampedAboveTarget) && !d.Spec.Defaults.Stock {
		replicas = max(replicas, h.lastLowest)
	}
	h.lastLowest = replicas
	h.lowest.Add(now, replicas, d.Spec.memory())
}

func isDampedAboveTarget(p Proposal) bool { return p.Above && p.Reason == hpav2.MetricDamped }

// beyondDoubt returns the recommendation without the replicas that are only kept in doubt.
func (d *Decision) beyondDoubt() (replicas int32) {
	for _, p := range d.Proposals {
		replicas = max(replicas, p.Replicas-p.inDoubt)
	}
	return replicas
}
