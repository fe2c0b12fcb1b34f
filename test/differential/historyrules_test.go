package differential

import (
	"cmp"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// session is what happened since both controllers last started, during which they agreed on every count.
type session struct {
	// inherited is the HPA's status when they started.
	inherited hpav2.HorizontalPodAutoscalerStatus
	syncs     []*syncPair
}

func (s *syncPair) rules(sign int64) *autoscalingv2.HPAScalingRules {
	switch behavior := s.world.spec.Behavior; {
	case behavior == nil:
		return nil
	case sign > 0:
		return behavior.ScaleUp
	default:
		return behavior.ScaleDown
	}
}

func (s *syncPair) window(sign int64) time.Duration {
	switch rules := s.rules(sign); {
	case rules != nil && rules.StabilizationWindowSeconds != nil:
		return time.Duration(*rules.StabilizationWindowSeconds) * time.Second
	case rules != nil:
		return s.flags.Window.Truncate(time.Second)
	case sign < 0:
		return s.flags.Window
	default:
		return 0
	}
}

func (s *syncPair) longestPolicy(sign int64) (longest time.Duration) {
	if rules := s.rules(sign); rules != nil {
		for _, policy := range rules.Policies {
			longest = max(longest, time.Duration(policy.PeriodSeconds)*time.Second)
		}
	}
	return longest
}

// wish is the direction of the recommendation, and moved that of the count.
func (s *syncPair) wish() int64  { return int64(cmp.Compare(*s.ours.recommended, s.current)) }
func (s *syncPair) moved() int64 { return int64(cmp.Compare(s.ours.replicas, s.current)) }

// resisted is the direction whose window applies. Without a behavior there is only one.
func (s *syncPair) resisted() int64 {
	if s.world.spec.Behavior == nil {
		return -1
	}
	return s.wish()
}

// oursIsCalmer reports whether we moved no further in that direction than stock.
func (s *syncPair) oursIsCalmer() bool {
	return s.resisted()*int64(s.ours.replicas) <= s.resisted()*int64(s.stock.replicas)
}

func (s *syncPair) failed() bool {
	active := s.stock.conditions[autoscalingv2.ScalingActive]
	return s.world.fault.unreadable || s.stock.events.Has("FailedComputeMetricsReplicas") && active != "False/ScalingDisabled"
}

// historyRules can explain why one recommendation led to different counts or reasons.
var historyRules = []struct {
	rule    rule
	applies func(*session, *syncPair) bool
}{
	{oneTarget, (*session).changedTarget},
	{stabilization, (*session).windowWouldRaise},
	{longerWindow, (*session).stockForgotARecommendation},
	{outage, (*session).hadOutage},
	{restart, (*session).inheritedScale},
	{policies, (*session).stockForgotAChange},
	{arithmetic, (*session).percentPolicyRounds},
}

// changedTarget: stock still holds what it learned about another target, or we hold the count that this one came with.
func (h *session) changedTarget(s *syncPair) bool {
	reach := max(s.window(-1), s.window(s.wish()), s.longestPolicy(s.wish())) + s.flags.Period
	return slices.ContainsFunc(h.syncs, func(old *syncPair) bool {
		return old.world.spec.ScaleTargetRef != s.world.spec.ScaleTargetRef && s.at.Sub(old.at) <= reach+s.flags.Period
	}) || h.restartWasForAnotherTarget(s)
}

// A change of target also takes the place of the first read, if that one was put off by failures.
func (h *session) restartWasForAnotherTarget(s *syncPair) bool {
	return len(h.syncs) > 0 && h.syncs[0].world.fault.unreadable && h.syncs[0].world.spec.ScaleTargetRef != s.world.spec.ScaleTargetRef
}

func (h *session) firstRead(s *syncPair) *syncPair {
	if i := slices.IndexFunc(h.syncs, func(old *syncPair) bool { return !old.world.fault.unreadable }); i >= 0 {
		return h.syncs[i]
	}
	return s
}

// inWindow returns the syncs of the window that applies, in which the target could be read.
func (h *session) inWindow(s *syncPair) []*syncPair {
	return slices.DeleteFunc(slices.Clone(h.syncs), func(old *syncPair) bool {
		return old.world.fault.unreadable || s.at.Sub(old.at) >= s.window(s.resisted())
	})
}

// recommendations returns what a sync adds to the windows.
func (h *session) recommendations(old *syncPair) (counts []int32) {
	if old.ours.recommended != nil {
		counts = append(counts, *old.ours.recommended)
	}
	if old == h.firstRead(old) {
		counts = append(counts, old.current)
	}
	return counts
}

// stabilized returns the count that a window which forgets nothing holds, and whether the target's highest count capped it.
func (h *session) stabilized(s *syncPair) (count int32, capped bool) {
	asked, had := *s.ours.recommended, s.current
	all := append(h.recommendations(s), asked)
	for _, old := range h.inWindow(s) {
		if all = append(all, h.recommendations(old)...); s.world.spec.Behavior == nil {
			had = max(had, old.current, old.ours.replicas)
		}
	}
	if s.resisted() > 0 {
		return max(slices.Min(all), s.current), false
	}
	count = max(asked, min(slices.Max(all), had))
	return count, count < slices.Max(all)
}

// holds reports whether our decision has that count after stabilization, as far as the bounds and selectPolicy let it show.
func (s *syncPair) holds(count int32) bool {
	held, spec := *s.ours.recommended, &s.world.spec
	if c := s.ours.status.LastScaleDecision.Constraints; len(c) > 0 && c[0].Type == hpav2.ConstraintStabilization {
		held = c[0].Replicas
	}
	if rules := s.rules(s.wish()); rules != nil && *rules.SelectPolicy == autoscalingv2.DisabledPolicySelect {
		return s.ours.replicas == s.stock.replicas
	}
	bounded := func(n int32) int32 { return min(max(n, minReplicas(spec)), spec.MaxReplicas) }
	return bounded(held) == bounded(count)
}

// windowWouldRaise: without a behavior, the window has a recommendation above every count that the target had in it.
func (h *session) windowWouldRaise(s *syncPair) bool {
	count, capped := h.stabilized(s)
	return s.world.spec.Behavior == nil && capped && s.ours.replicas <= s.stock.replicas && s.holds(count)
}

// stockForgotARecommendation: the window reaches back to a sync that had left both windows of a later one.
func (h *session) stockForgotARecommendation(s *syncPair) bool {
	count, _ := h.stabilized(s)
	return s.oursIsCalmer() && s.holds(count) && slices.ContainsFunc(h.inWindow(s), func(old *syncPair) bool {
		return slices.ContainsFunc(h.syncs, func(later *syncPair) bool {
			return later.stock.recommended != nil && later.at.Sub(old.at) > max(later.window(-1), later.window(+1))
		})
	})
}

// hadOutage: failures that covered more than half of the window ended within it.
func (h *session) hadOutage(s *syncPair) bool {
	all := append(slices.Clone(h.syncs), s)
	for end := 1; end < len(all); end++ {
		recovery := all[end]
		if !all[end-1].failed() || recovery.failed() || s.at.Sub(recovery.at) >= s.window(s.resisted()) {
			continue
		}
		window := recovery.window(s.resisted())
		var covered time.Duration
		for i, old := range all[:end] {
			if old.failed() {
				covered += max(0, min(window, recovery.at.Sub(old.at))-recovery.at.Sub(all[i+1].at))
			}
		}
		if 2*covered > window && s.oursIsCalmer() {
			return true
		}
	}
	return false
}

// inheritedScale: a scale-down policy's period reaches back to a change that the last controller made, or may have made.
func (h *session) inheritedScale(s *syncPair) bool {
	first, reach := h.firstRead(s), s.longestPolicy(-1)
	recorded := h.inherited.LastScaleTime != nil && s.at.Sub(h.inherited.LastScaleTime.Time) < reach+time.Second
	left := h.inherited.DesiredReplicas
	if h.inherited.LastScaleDecision != nil && h.inherited.LastScaleDecision.Reason == hpav2.ReasonUpdateFailed {
		left = h.inherited.CurrentReplicas
	}
	unrecorded := first.current < left && s.at.Sub(first.at) < reach
	return s.wish() < 0 && s.world.spec.Behavior != nil && (recorded || unrecorded) && s.oursIsCalmer()
}

// appliedAfterAll reports whether the sync's write failed, and the next one that read the target found its count.
func (s *syncPair) appliedAfterAll(later []*syncPair) bool {
	next := slices.IndexFunc(later, func(l *syncPair) bool { return !l.world.fault.unreadable })
	return s.stock.events.Has("FailedRescale") && later[next].current == s.ours.status.DesiredReplicas
}

// stockForgotAChange: a policy's period holds a change that stock never stored, having no behavior then or having been answered
// with an error, or let go when a later one in the same direction found it older than that direction's policies.
func (h *session) stockForgotAChange(s *syncPair) bool {
	for i, old := range h.syncs {
		if s.at.Sub(old.at) >= s.longestPolicy(s.wish()) {
			continue
		}
		if old.appliedAfterAll(append(slices.Clone(h.syncs[i+1:]), s)) {
			return true
		}
		if old.moved() == 0 {
			continue
		}
		if old.world.spec.Behavior == nil || slices.ContainsFunc(h.syncs[i+1:], func(later *syncPair) bool {
			return later.moved() == old.moved() && later.world.spec.Behavior != nil && later.at.Sub(old.at) > later.longestPolicy(old.moved())
		}) {
			return true
		}
	}
	return false
}

// percentPolicyRounds: a Percent policy's limit is a whole number, which float64 misses.
func (h *session) percentPolicyRounds(s *syncPair) bool {
	rules := s.rules(s.wish())
	return rules != nil && slices.ContainsFunc(rules.Policies, func(policy autoscalingv2.HPAScalingPolicy) bool {
		start := int64(s.current)
		for _, old := range h.syncs {
			if s.at.Sub(old.at) < time.Duration(policy.PeriodSeconds)*time.Second {
				start -= int64(old.ours.replicas - old.current)
			}
		}
		hundredths := start * (100 + s.wish()*int64(policy.Value))
		limit := float64(start) * (1 + float64(s.wish())*float64(policy.Value)/100)
		if s.wish() > 0 {
			limit = math.Ceil(limit)
		}
		return policy.Type == autoscalingv2.PercentScalingPolicy && hundredths%100 == 0 && int64(limit) != hundredths/100
	})
}
