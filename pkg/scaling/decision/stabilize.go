package decision

import (
	"math"
	"slices"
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
)

// freshStart is a count that a window treats as a recommendation.
type freshStart struct {
	at       time.Duration
	replicas int32
	origin   Origin
}

// stabilize holds the count at the most cautious recommendation of a window.
func (d *draft) stabilize() Constraint {
	if !d.FromMetrics() || d.NoHistory {
		return d.unchanged()
	}
	h := &d.past
	now := d.now.Sub(h.start)
	up := window{&h.lowest, []freshStart{h.first}, d.Spec.Up.Window, h.start}
	down := h.downWindow(d.Spec)
	if hold, found := h.holdAfterOutage(d.Decision, now); found {
		down.starts = append(slices.Clip(down.starts), hold)
	}
	switch {
	case !d.Spec.HasBehavior:
		return d.holdWithoutBehavior(down, now)
	case d.Desired > d.Current:
		return up.hold(d.Desired, d.Current, now)
	default:
		return down.hold(d.Desired, d.Current, now)
	}
}

func (h *History) downWindow(spec *Spec) window {
	return window{&h.highest, h.downStarts, spec.Down.Window, h.start}
}

// holdWithoutBehavior may also raise the count, as stock's window does. That restores one which someone else has lowered.
// So that one bad sample does not keep doubling it, it leaves out a recommendation after which the metrics ruled out overload.
func (d *draft) holdWithoutBehavior(down window, now time.Duration) Constraint {
	had, _ := d.past.counts.After(now - down.length)
	had = max(had, d.Current)
	unrefuted, _ := d.past.unrefuted.After(now - down.length)
	ceiling := max(had, unrefuted, d.Desired)
	if d.mayBeOverloaded() || d.Spec.Defaults.Stock {
		ceiling = math.MaxInt32
	}
	c := down.hold(d.Desired, ceiling, now)
	c.Unreached = c.Replicas > had
	return c
}

// mayBeOverloaded reports whether the sync shows overload, or could not have seen it.
func (d *Decision) mayBeOverloaded() bool {
	noPodServes := d.Pods != nil && d.Pods.Ready == 0
	return d.CannotRecommend() || noPodServes || slices.ContainsFunc(d.Proposals, allowsOverload)
}

func allowsOverload(p Proposal) bool {
	aboveTarget := p.ByRevision || p.Above && p.Reason != hpav2.MetricWithinTolerance
	return aboveTarget || p.incomplete || !p.Valid()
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
