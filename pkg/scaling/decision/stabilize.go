package decision

import (
	"math"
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
	FromSchedule
	FromNativeHPA
)

// freshStart is a count that a window treats as a recommendation.
type freshStart struct {
	at       time.Duration
	replicas int32
	origin   Origin
}

// stabilize holds the count at the most cautious recommendation of a window.
func (d *draft) stabilize() Constraint {
	if d.NoHistory || d.CannotRecommend() {
		return d.unchanged()
	}
	past, now := &d.past.windows, d.now.Sub(d.past.start)
	down := &d.down
	*down = window{&past.highest, past.downStarts, d.Spec.Down.Window, d.past.start, now, d.Current}
	if !d.Spec.HasBehavior {
		// As in stock, the one window then also raises the count. That restores one which someone else has lowered.
		down.limit = math.MaxInt32
	}
	for _, rule := range d.Spec.Algorithm.windows {
		rule.apply(d, down)
	}
	switch {
	case !d.FromMetrics():
		return d.unchanged()
	case d.Spec.HasBehavior && d.Desired > d.Current:
		return window{&past.lowest, []freshStart{past.first}, d.Spec.Up.Window, d.past.start, now, d.Current}.hold(d.Desired)
	}
	c := down.hold(d.Desired)
	c.Unreached = c.Replicas > d.Current && c.Replicas > d.highestCount(down)
	return c
}

// window is one direction's stabilization window.
type window struct {
	recommended interface {
		After(time.Duration) (int32, bool)
		LastReached(int32) (time.Duration, bool)
	}
	starts []freshStart
	length time.Duration
	epoch  time.Time
	now    time.Duration
	// limit is the furthest that the window may move a count.
	limit int32
}

// hold moves the desired count toward the limit as far as anything in the window does, and says how long that lasts.
func (w window) hold(desired int32) Constraint {
	limit, now := w.limit, w.now
	clamp := func(count int32) int32 { return min(max(count, min(desired, limit)), max(desired, limit)) }
	reach := func(count int32) int32 { return max(clamp(count)-desired, desired-clamp(count)) }
	best := freshStart{at: now, replicas: desired}
	if extreme, found := w.recommended.After(now - w.length); found && reach(extreme) > 0 {
		best.replicas = clamp(extreme)
		best.at, _ = w.recommended.LastReached(best.replicas)
	}
	for _, s := range w.starts {
		further := reach(s.replicas) - reach(best.replicas)
		outlasts := further == 0 && s.at > best.at
		if s.at > now-w.length && (further > 0 || outlasts) {
			best = freshStart{s.at, clamp(s.replicas), s.origin}
		}
	}
	return Constraint{Replicas: best.replicas, Until: w.epoch.Add(best.at + w.length), Origin: best.origin}
}

// isRedundantHold reports whether c is a hold whose end will change nothing, because a bound or a disabled direction holds the count too.
func (c Constraint) isRedundantHold(spec *Spec) bool {
	switch {
	case c.Type != hpav2.ConstraintStabilization:
		return false
	case c.Lowers():
		return c.Replicas >= spec.Max || spec.Up.Select == autoscalingv2.DisabledPolicySelect
	default:
		return c.Replicas <= spec.Min || spec.Down.Select == autoscalingv2.DisabledPolicySelect
	}
}
