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

func (s *syncPair) failed() bool {
	active := s.stock.conditions[autoscalingv2.ScalingActive]
	return s.world.fault.unreadable || s.stock.events.Has("FailedComputeMetricsReplicas") && active != "False/ScalingDisabled"
}

// historyRules name the cause when the count that was predicted for us is not stock's, or has other reasons.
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

// windowWouldRaise: without a behavior, the window has a recommendation above every count that the target had in it.
func (h *session) windowWouldRaise(s *syncPair) bool {
	_, capped := h.stabilized(s)
	return s.world.spec.Behavior == nil && capped
}

// stockForgotARecommendation: the window reaches back to a sync that had left both windows of a later one.
func (h *session) stockForgotARecommendation(s *syncPair) bool {
	return slices.ContainsFunc(h.windowOf(s), func(old remembered) bool {
		return slices.ContainsFunc(h.syncs, func(later *syncPair) bool {
			return later.stock.recommended != nil && later.at.Sub(old.at) > max(later.window(-1), later.window(+1))
		})
	})
}

// hadOutage: the scale-down window holds a count from before an outage, which is above all else in it.
func (h *session) hadOutage(s *syncPair) bool {
	window := h.windowOf(s)
	return slices.ContainsFunc(window, func(held remembered) bool {
		return held.afterOutage && !slices.ContainsFunc(window, func(r remembered) bool { return !r.afterOutage && r.count >= held.count })
	})
}

// inheritedScale: a scale-down policy's period reaches back to a change that the last controller made, or may have made.
func (h *session) inheritedScale(s *syncPair) bool {
	return s.wish() < 0 && s.at.Sub(h.lastInheritedScale(s)) < s.longestPolicy(-1)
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
