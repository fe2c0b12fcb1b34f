package decision

import (
	"slices"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// Origin says where a remembered count came from.
type Origin uint8

// Every origin but FromMetric is a start from the current count, for lack of knowledge.
const (
	FromMetric Origin = iota
	FromCreation
	FromRestart
	FromNewTarget
	FromOutage
	FromPause
)

type recommendation struct {
	at       time.Duration
	replicas int32
	origin   Origin
}

// recommendations is unordered. An entry is forgotten only when a new one takes its slot, the last expired slot first.
// That decides what a lengthened window still sees, so it has to agree with Kubernetes' own controller.
// There are at most window/period slots; see BenchmarkLongWindow.
type recommendations []recommendation

func (r *recommendations) add(latest recommendation, horizon time.Duration) {
	for i, slot := range slices.Backward(*r) {
		if slot.at < horizon {
			(*r)[i] = latest
			return
		}
	}
	*r = append(*r, latest)
}

// stabilize holds the count at the most cautious recommendation of the window, but never moves it away from the metrics.
func (h *History) stabilize(d *Decision, at time.Time) Constraint {
	if d.Desired == d.Current {
		return Constraint{Replicas: d.Desired}
	}
	window, restart := d.Spec.Down.Window, h.down
	if d.Desired > d.Current {
		window, restart = d.Spec.Up.Window, h.up
	}
	now := at.Sub(h.start)
	hold := holder{low: min(d.Current, d.Desired), high: max(d.Current, d.Desired), current: d.Current, after: now - window}
	hold.best = recommendation{at: now, replicas: d.Desired}
	for _, r := range h.recommendations {
		hold.consider(r)
	}
	if restart = h.outages.restart(restart, window, d.Current, now); restart.origin != FromMetric {
		hold.consider(restart)
	}
	return Constraint{
		Type:     hpav2.ConstraintStabilization,
		Replicas: hold.best.replicas,
		Until:    h.start.Add(hold.best.at + window),
		Origin:   hold.best.origin,
	}
}

// holder finds the recommendation that keeps the count nearest to the current one, and of those the one that lasts longest.
type holder struct {
	low, high, current int32
	after              time.Duration
	best               recommendation
}

func (h *holder) consider(r recommendation) {
	if r.at <= h.after {
		return
	}
	r.replicas = min(max(r.replicas, h.low), h.high)
	nearer := h.distance(h.best) - h.distance(r)
	if nearer > 0 || nearer == 0 && (r.at > h.best.at || r.at == h.best.at && r.origin == FromMetric) {
		h.best = r
	}
}

func (h *holder) distance(r recommendation) int32 {
	return max(r.replicas-h.current, h.current-r.replicas)
}
