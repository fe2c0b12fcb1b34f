package decision

import (
	"slices"
	"time"
)

// longestPolicyPeriod is the limit that validation puts on a policy's periodSeconds.
const longestPolicyPeriod = 30 * time.Minute

// History is what one HPA remembers of one target. Times in it are offsets from its start.
type History struct {
	start time.Time

	recommendations recommendations
	// up and down are each direction's fresh start after an outage.
	up, down recommendation
	outages  outages

	changes []change
	// unconfirmed is a write that failed and may yet have been applied.
	unconfirmed *attempt
	// inherited is the latest time at which an earlier controller may have scaled the target.
	inherited time.Time
}

type change struct {
	at    time.Duration
	delta int32
}

type attempt struct {
	change
	to int32
}

// NewHistory starts a history whose stabilization windows hold the current count.
// lastScale is when the target was last scaled before that, or zero.
func NewHistory(now time.Time, replicas int32, origin Origin, lastScale time.Time) *History {
	return &History{start: now, recommendations: recommendations{{replicas: replicas, origin: origin}}, inherited: lastScale}
}

// Record remembers the decision that was made from in.
func (h *History) Record(in *Input, d *Decision) {
	now := in.Now.Sub(h.start)
	if d.Blind() {
		h.outages.open(in.Began.Sub(h.start))
		return
	}
	h.up = h.outages.restart(h.up, d.Spec.Up.Window, d.Current, now)
	h.down = h.outages.restart(h.down, d.Spec.Down.Window, d.Current, now)
	horizon := now - max(d.Spec.Up.Window, d.Spec.Down.Window)
	h.outages.close(now, horizon)
	if d.FromMetrics() {
		h.recommendations.add(recommendation{at: now, replicas: d.Selected.Replicas}, horizon)
	}
}

// Wrote remembers the attempt to apply d, for the policies to count.
func (h *History) Wrote(d *Decision, at time.Time) {
	c := change{at: at.Sub(h.start), delta: d.Desired - d.Current}
	if d.UpdateError != "" {
		h.unconfirmed = &attempt{change: c, to: d.Desired}
		return
	}
	h.addChange(c)
}

// Saw settles a failed write: it was applied after all if the target now has that count.
func (h *History) Saw(replicas int32) {
	if h.unconfirmed != nil && h.unconfirmed.to == replicas {
		h.addChange(h.unconfirmed.change)
	}
	h.unconfirmed = nil
}

func (h *History) addChange(c change) {
	h.changes = slices.DeleteFunc(h.changes, func(old change) bool { return old.at <= c.at-longestPolicyPeriod })
	h.changes = append(h.changes, c)
}
