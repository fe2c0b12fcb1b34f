package decision

import (
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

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

// freshStart is a count that a window treats as a recommendation. The zero value is none.
type freshStart struct {
	at       time.Duration
	replicas int32
	origin   Origin
}

// stabilize holds the count at the most cautious recommendation of a window.
func (d *draft) stabilize() Constraint {
	if !d.FromMetrics() || d.NoHistory || d.WithMootHold != nil {
		return d.unchanged()
	}
	h, now := &d.past, d.now.Sub(d.past.start)
	if ceiling := d.holdCeiling(now); d.Desired <= ceiling {
		restart := h.outages.restart(h.down, d.Spec.Down.Window, d.Current, now)
		return window{&h.highest, [...]freshStart{h.first, restart}, d.Spec.Down.Window, h.start}.hold(d.Desired, ceiling, now)
	}
	restart := h.outages.restart(h.up, d.Spec.Up.Window, d.Current, now)
	return window{&h.lowest, [...]freshStart{h.first, restart}, d.Spec.Up.Window, h.start}.hold(d.Desired, d.Current, now)
}

// holdCeiling is the highest count that the scale-down window may hold. Without a behavior it may restore
// a count that someone else has lowered, but never reaches one that the target has not had.
func (d *draft) holdCeiling(now time.Duration) int32 {
	if had, found := d.past.counts.After(now - d.Spec.Down.Window); found && !d.Spec.HasBehavior {
		return max(had, d.Current)
	}
	return d.Current
}

// window is one direction's stabilization window.
type window struct {
	recommended interface {
		After(time.Duration) (int32, bool)
		LastReached(int32) (time.Duration, bool)
	}
	starts [2]freshStart
	length time.Duration
	epoch  time.Time
}

// hold moves the desired count toward the limit as far as anything in the window does, and says how long that lasts.
func (w window) hold(desired, limit int32, now time.Duration) Constraint {
	clamp := func(count int32) int32 { return min(max(count, min(desired, limit)), max(desired, limit)) }
	reach := func(count int32) int32 { return max(clamp(count)-desired, desired-clamp(count)) }
	best := freshStart{at: now, replicas: desired}
	if extreme, found := w.recommended.After(now - w.length); found && reach(extreme) > 0 {
		best.replicas = clamp(extreme)
		best.at, _ = w.recommended.LastReached(best.replicas)
	}
	for _, s := range w.starts {
		further := reach(s.replicas) - reach(best.replicas)
		if s.origin != FromMetric && s.at > now-w.length && (further > 0 || further == 0 && s.at > best.at) {
			best = freshStart{s.at, clamp(s.replicas), s.origin}
		}
	}
	return Constraint{Replicas: best.replicas, Until: w.epoch.Add(best.at + w.length), Origin: best.origin}
}

// isMootHold reports whether c is a hold whose end will change nothing, because a bound or a disabled direction holds the count too.
func (c Constraint) isMootHold(spec *Spec) bool {
	switch {
	case c.Type != hpav2.ConstraintStabilization:
		return false
	case c.Lowers():
		return c.Replicas >= spec.Max || spec.Up.Select == autoscalingv2.DisabledPolicySelect
	default:
		return c.Replicas <= spec.Min || spec.Down.Select == autoscalingv2.DisabledPolicySelect
	}
}
