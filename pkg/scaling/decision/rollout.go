package decision

import (
	"slices"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
)

// size compares the replicas that a target was asked for with what it has.
type size struct {
	// spec is spec.replicas, and reported is the higher of that and status.replicas.
	spec, reported int32
	// owned is the number of the target's own pods under OwnerReferences, and otherwise 0.
	owned      int32
	arithmetic arithmetic
}

func sizeOf(in *Input, census *Census) size {
	s := size{spec: in.Replicas, reported: max(in.Replicas, in.StatusReplicas), arithmetic: in.Spec.Algorithm.arithmetic}
	if census != nil && in.Spec.Strategy == hpav2.OwnerReferences {
		s.owned = census.Counted
	}
	return s
}

// inRollout reports whether the target has more pods than it was asked for.
func (s size) inRollout() bool { return s.spec > 0 && max(s.reported, s.owned) > s.spec }

// hasExtraPods reports whether the target owns pods that status.replicas leaves out: a canary, or several pods for each replica.
func (s size) hasExtraPods() bool { return s.spec > 0 && s.owned > s.reported }

// awaited returns how many of the starting pods will add capacity to the serving ones. In a rollout, the rest only replace others.
func (s size) awaited(serving, starting int32) int32 {
	if !s.inRollout() {
		return starting
	}
	podsPerReplica := max(1, s.owned/s.reported)
	return min(starting, max(0, podsPerReplica*s.spec-serving))
}

// replicasFor returns the count that brings the serving pods to their target. Extra pods are not replicas,
// so with them a scale-up multiplies the reported count instead.
func (s size) replicasFor(ratio exact.Ratio, serving, awaited int32) int32 {
	if ratio.CmpOne() > 0 && s.hasExtraPods() && serving+awaited > s.reported {
		return sharedWith(ratio, serving, awaited).Times(s.reported)
	}
	return s.arithmetic.times(ratio, serving)
}

// sharedWith returns what the ratio of the serving pods becomes once the awaited ones take their share of the load.
func sharedWith(ratio exact.Ratio, serving, awaited int32) exact.Ratio {
	return exact.Ratio{Num: ratio.Num.Mul(exact.Of(serving)), Den: ratio.Den.Mul(exact.Of(serving + awaited))}
}

// awaited returns the starting pods that will add capacity. The largest requests are the ones that count, since they damp most.
func (g *groups) awaited() (t tally) {
	slices.SortFunc(g.starting, func(a, b podRequests) int { return b.each.Cmp(a.each) })
	count := g.awaitedCount()
	for _, starting := range g.starting {
		pods := min(starting.pods, count-t.pods)
		t = t.plus(tally{pods: 1, requests: g.unboosted(starting.each)}.times(pods))
	}
	return t
}

func (g *groups) awaitedCount() int32 {
	var pods int32
	for _, starting := range g.starting {
		pods += starting.pods
	}
	return g.size.awaited(g.serving(), pods)
}
