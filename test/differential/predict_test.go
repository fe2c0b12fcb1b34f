package differential

import (
	"cmp"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// predict returns the count that docs/differences.md gives for our recommendation. It keeps every sync and
// searches them, and shares no code with the controller. A rule excuses a difference only if we chose this count.
func (h *session) predict(s *syncPair) int32 {
	least, most := minReplicas(&s.world.spec), s.world.spec.MaxReplicas
	switch {
	case s.current == 0 && !s.wasAtZero:
		return 0
	case s.ours.recommended == nil:
		return min(max(s.current, least), most)
	}
	own := h.ofSameTarget(s)
	count, _ := own.stabilized(s)
	count = min(count, most)
	sign := int64(cmp.Compare(count, s.current))
	switch {
	case s.world.spec.Behavior == nil:
		count = min(count, max(4, 2*s.current))
	case sign > 0:
		count = min(count, s.current+own.longestStep(s, sign))
	case sign < 0:
		count = max(count, s.current-own.longestStep(s, sign))
	}
	return max(count, least)
}

// ofSameTarget returns the part of the session since the HPA last got another target.
func (h *session) ofSameTarget(s *syncPair) *session {
	for i, old := range slices.Backward(h.syncs) {
		if old.world.spec.ScaleTargetRef != s.world.spec.ScaleTargetRef {
			return &session{syncs: h.syncs[i+1:]}
		}
	}
	return h
}

// sinceFirstRead returns the syncs from the first that could read the target, up to and including s.
func (h *session) sinceFirstRead(s *syncPair) []*syncPair {
	all := append(slices.Clone(h.syncs), s)
	return all[slices.IndexFunc(all, func(old *syncPair) bool { return !old.world.fault.unreadable }):]
}

// remembered is a count in a stabilization window.
type remembered struct {
	at          time.Time
	count       int32
	afterOutage bool
}

// windowOf returns the counts in the window that applies to s, its own recommendation included.
func (h *session) windowOf(s *syncPair) []remembered {
	syncs := h.sinceFirstRead(s)
	last := syncs[0].current
	all := []remembered{{at: syncs[0].at, count: last}}
	var failingSince time.Time
	for _, old := range syncs {
		if old != s && old.failed() {
			failingSince = cmp.Or(failingSince, old.at)
			continue
		}
		if !failingSince.IsZero() && 2*old.at.Sub(failingSince) > old.window(-1) && s.resisted() < 0 {
			all = append(all, remembered{at: old.at, count: min(old.current, last), afterOutage: true})
		}
		failingSince = time.Time{}
		if old.ours.recommended != nil && old != s {
			last = *old.ours.recommended
			all = append(all, remembered{at: old.at, count: last})
		}
	}
	all = slices.DeleteFunc(all, func(r remembered) bool { return s.at.Sub(r.at) >= s.window(s.resisted()) })
	return append(all, remembered{at: s.at, count: *s.ours.recommended})
}

// stabilized returns the count that the window holds, and whether the target's highest count capped it.
func (h *session) stabilized(s *syncPair) (count int32, capped bool) {
	var counts []int32
	for _, r := range h.windowOf(s) {
		counts = append(counts, r.count)
	}
	if s.resisted() > 0 {
		return max(slices.Min(counts), s.current), false
	}
	ceiling := s.current
	if s.world.spec.Behavior == nil {
		ceiling = max(h.highestCount(s), h.highestConfirmed(s))
		if s.mayBeOverloaded() {
			ceiling = math.MaxInt32
		}
	}
	count = max(*s.ours.recommended, min(slices.Max(counts), ceiling))
	return count, count < slices.Max(counts)
}

func (h *session) highestCount(s *syncPair) int32 {
	highest := s.current
	for _, old := range h.syncs {
		if !old.world.fault.unreadable && s.at.Sub(old.at) < s.window(-1) {
			highest = max(highest, old.current, old.ours.replicas)
		}
	}
	return highest
}

// mayBeOverloaded reports whether a metric is above target, is invalid, lacks a series, or measures pods of which none serves.
func (s *syncPair) mayBeOverloaded() bool {
	for i, traced := range s.ours.status.LastScaleDecision.Metrics {
		m := s.world.spec.Metrics[i]
		lacksSeries := !perPod(m) && s.world.hasSeriesWithoutNumber(m)
		noPodServes := needsPods(m) && !slices.ContainsFunc(s.world.pods, serves)
		if traced.ProposedReplicas == nil || lacksSeries || noPodServes {
			return true
		}
	}
	return s.aboveTarget()
}

func serves(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil && podutil.IsPodReady(pod)
}

func (s *syncPair) dampedAboveTarget() bool {
	for i, traced := range s.ours.status.LastScaleDecision.Metrics {
		if traced.Reason == hpav2.MetricDamped && shownOf(s.ours.status.CurrentMetrics[i]).amount() > targetAmount(s.world.spec.Metrics[i]) {
			return true
		}
	}
	return false
}

// aboveTarget reports whether a metric is above its target beyond tolerance, on average or in a revision.
func (s *syncPair) aboveTarget() bool {
	for i, traced := range s.ours.status.LastScaleDecision.Metrics {
		m := s.world.spec.Metrics[i]
		switch traced.Reason {
		case hpav2.MetricAboveTarget:
			return true
		case hpav2.MetricBelowTarget:
			if perPod(m) && s.inRollout(&s.world) && *traced.ProposedReplicas > s.current {
				return true
			}
		}
	}
	return s.dampedAboveTarget()
}

// longestStep returns how far the policies let the count move in a direction.
func (h *session) longestStep(s *syncPair, sign int64) int32 {
	rules := s.rules(sign)
	if *rules.SelectPolicy == autoscalingv2.DisabledPolicySelect {
		return 0
	}
	var steps []int32
	for _, policy := range rules.Policies {
		began := s.at.Add(-time.Duration(policy.PeriodSeconds) * time.Second)
		start, value := h.countAt(s, began), int64(policy.Value)
		var limit int64
		switch {
		case sign < 0 && h.lastInheritedScale(s).After(began):
			limit = start
		case policy.Type == autoscalingv2.PodsScalingPolicy:
			limit = start + sign*value
		case sign > 0:
			limit = int64(math.Ceil(float64(start*(100+value)) / 100))
		default:
			limit = start * (100 - value) / 100
		}
		steps = append(steps, int32(max(0, sign*(limit-int64(s.current)))))
	}
	if *rules.SelectPolicy == autoscalingv2.MinChangePolicySelect {
		return slices.Min(steps)
	}
	return slices.Max(steps)
}

// countAt undoes the changes that the controllers have made since then.
func (h *session) countAt(s *syncPair, then time.Time) int64 {
	count := int64(s.current)
	for i, old := range h.syncs {
		applied := old.moved() != 0 || old.appliedAfterAll(append(slices.Clone(h.syncs[i+1:]), s))
		if applied && old.at.After(then) {
			count -= int64(old.ours.status.DesiredReplicas - old.current)
		}
	}
	return count
}

// lastInheritedScale returns the latest time at which the last controller may have scaled, or the zero time.
func (h *session) lastInheritedScale(s *syncPair) time.Time {
	first, status := h.sinceFirstRead(s)[0], &h.inherited
	left := status.DesiredReplicas
	if status.LastScaleDecision != nil && status.LastScaleDecision.Reason == hpav2.ReasonUpdateFailed {
		left = status.CurrentReplicas
	}
	switch {
	case first.current < left:
		return first.at
	case status.LastScaleTime == nil, status.LastScaleTime.After(first.at):
		return time.Time{}
	default:
		return status.LastScaleTime.Add(time.Second - 1)
	}
}

func (h *session) raisedByOther(s *syncPair) bool {
	for _, old := range slices.Backward(h.ofSameTarget(s).syncs) {
		if !old.world.fault.unreadable {
			return s.current > old.ours.status.DesiredReplicas
		}
	}
	return false
}

// highestConfirmed returns the highest count that could not be written, or after which a sync did not rule out overload.
func (h *session) highestConfirmed(s *syncPair) (highest int32) {
	syncs := h.sinceFirstRead(s)
	last := syncs[0].current
	for _, old := range syncs[:len(syncs)-1] {
		inWindow := s.at.Sub(old.at) < s.window(-1)
		if inWindow && (old.failed() || old.mayBeOverloaded()) {
			highest = max(highest, last)
		}
		if inWindow && old.stock.events.Has("FailedRescale") {
			highest = max(highest, old.ours.status.DesiredReplicas)
		}
		last = ptr.Deref(old.ours.recommended, last)
	}
	return highest
}
