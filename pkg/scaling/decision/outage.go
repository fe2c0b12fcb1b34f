package decision

import "time"

// outage is an unbroken run of syncs that could not recommend a count.
type outage struct {
	ongoing bool
	since   time.Duration
}

// holdAfterOutage returns what the scale-down window holds anew if a sync ends an outage of more than half its length.
// An adapter that has just come back often reports too little, and the window has little left to weigh that against.
//
// The count is no higher than the last recommendation before the outage, so a metric that keeps failing cannot keep
// the count up. The scale-up window never starts again, since overload also makes metrics fail.
func (h *History) holdAfterOutage(d *Decision, now time.Duration) (hold freshStart, found bool) {
	if !h.outage.ongoing || 2*(now-h.outage.since) <= d.Spec.Down.Window || d.Spec.Defaults.Stock {
		return freshStart{}, false
	}
	return freshStart{at: now, replicas: min(d.Current, h.lastRecommended), origin: FromOutage}, true
}
