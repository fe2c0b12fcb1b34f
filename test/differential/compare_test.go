package differential

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// rule is the name of a difference in docs/differences.md.
type rule string

const (
	finishedPods    rule = "Finished pods"
	gonePods        rule = "Gone pods"
	unknownPods     rule = "Unknown pods"
	mostPods        rule = "Most pods"
	renamed         rule = "Renamed container"
	direction       rule = "Direction"
	surge           rule = "Surge"
	arithmetic      rule = "Arithmetic"
	requestsInForce rule = "Requests"
	stabilization   rule = "Stabilization"
	justReady       rule = "Just ready"
	outage          rule = "Outage"
	policies        rule = "Policies"
	restart         rule = "Manager restart"
	oneTarget       rule = "History"
	noPodsNeeded    rule = "No pods needed"
	zero            rule = "Zero"
	conflict        rule = "Conflict"
	waking          rule = "Waking"
	surgePods       rule = "Surge pods"
	podTotals       rule = "Pod totals"
	partialSamples  rule = "Partial samples"
	initContainers  rule = "Init containers"
	revisions       rule = "Revisions"
	extraPods       rule = "Extra pods"
	jobs            rule = "Jobs"
	periodAlone     rule = "Period"
	containerStarts rule = "Restarts"
	longerWindow    rule = "Lengthened window"
	ambiguity       rule = "Ambiguity"
	spelling        rule = "Kind"
	notANumber      rule = "Not a number"

	// These three change what is reported, never a count.
	quantities     rule = "Quantities"
	staleStatus    rule = "Stale status"
	repeatedEvents rule = "Repeated events"
)

// syncPair is one sync of both controllers.
type syncPair struct {
	at      time.Time
	flags   flags
	world   world
	current int32
	// wasAtZero is the ScaledToZero condition before the sync, and struck says whether the world's fault happened.
	wasAtZero, struck, oursStruck bool
	stock, ours                   outcome
	// raisedByOther is set if the target has more replicas than our last sync wanted.
	raisedByOther bool
}

// verdict lists the rules that explain a sync's differences.
type verdict struct {
	rules []rule
	// diverged is set if the controllers may now remember different things, so that later syncs cannot be compared.
	diverged bool
}

func diverged(rules ...rule) (verdict, error) { return verdict{rules, true}, nil }

// judge works from the inside out: the metrics first, then what became of their recommendation, then the reporting.
// A rule can explain a difference only in the layer that it belongs to.
func (h *session) judge(s *syncPair) (verdict, error) {
	s.raisedByOther = h.raisedByOther(s)
	rescaled := s.world.fault.rescaled
	if s.struck && rescaled != nil && *rescaled != s.current {
		return verdict{[]rule{conflict}, true}, h.checkAfterConflict(s)
	}
	if err := h.checkCount(s); err != nil {
		return verdict{}, err
	}
	if s.wokeWithoutMetrics() {
		return diverged(waking)
	}
	if !s.sameMetrics() {
		return s.explainMetrics()
	}
	v, sameReasons := h.compareReports(s)
	if s.ours.replicas == s.stock.replicas && sameReasons {
		v.diverged = v.diverged || s.keptInDoubt()
		return v, nil
	}
	if s.ours.recommended != nil {
		for _, r := range historyRules {
			if r.applies(h, s) {
				return diverged(r.rule)
			}
		}
	}
	return verdict{}, errors.New("no rule explains the count, conditions or events")
}

// checkCount requires the highest proposal to be recommended, and the count that the rules predict from it.
func (h *session) checkCount(s *syncPair) error {
	if s.world.fault.unreadable {
		return nil
	}
	var proposals []int32
	for _, m := range s.ours.status.LastScaleDecision.Metrics {
		if m.ProposedReplicas != nil {
			proposals = append(proposals, *m.ProposedReplicas)
		}
	}
	allValid := len(proposals) == len(s.world.spec.Metrics)
	var recommended *int32
	if len(proposals) > 0 && (allValid || slices.Max(proposals) >= s.current) {
		recommended = new(slices.Max(proposals))
	}
	if !ptr.Equal(recommended, s.ours.recommended) {
		return fmt.Errorf("our recommendation does not follow from the proposals %v", proposals)
	}
	want := h.predict(s)
	written := want
	if s.world.fault.refused {
		written = s.current
	}
	if s.ours.status.DesiredReplicas != want || s.ours.replicas != written {
		return fmt.Errorf("the rules predict %d, but we desire %d and the target has %d", want, s.ours.status.DesiredReplicas, s.ours.replicas)
	}
	return nil
}

// checkAfterConflict requires a second decision from the other writer's count, if ours was the write that it struck.
func (h *session) checkAfterConflict(s *syncPair) error {
	if !s.oursStruck {
		return h.checkCount(s)
	}
	first, second := *s, *s
	first.stock, first.ours = outcome{}, s.probe(newOurs(), s.world)
	first.ours.replicas = s.current
	second.current = *s.world.fault.rescaled
	if s.ours.status.CurrentReplicas == s.current && s.ours.replicas == second.current {
		// The other writer chose our count, which is then taken as written.
		return h.checkCount(s)
	}
	// A write of 0 that is refused takes back the ScaledToZero condition.
	second.wasAtZero = s.wasAtZero && s.ours.status.LastScaleDecision.Reason != hpav2.ReasonScalingDisabled
	both := session{inherited: h.inherited, syncs: append(slices.Clone(h.syncs), &first)}
	return both.checkCount(&second)
}

// keptInDoubt reports whether our windows may remember less than we recommended. The status does not show how much.
func (s *syncPair) keptInDoubt() bool {
	for i, traced := range s.ours.status.LastScaleDecision.Metrics {
		m, w := s.world.spec.Metrics[i], s.world
		unmeasuredPods := perPod(m) && (traced.MissingPods != nil || traced.UnreadyPods != nil)
		if !unmeasuredPods && traced.Reason == hpav2.MetricDamped {
			return true
		}
		if !perPod(m) && needsPods(m) && int32(len(w.pods)) > max(s.current, w.statusReplicas) {
			return true
		}
		if unmeasuredPods && (w.hasSeriesWithoutNumber(m) || dropPartialSamples(s, &w, m) || startPodsWithTheirContainers(s, &w, m)) {
			return true
		}
	}
	return false
}

func (s *syncPair) outOfRange() bool {
	return s.current > s.world.spec.MaxReplicas || s.current > 0 && s.current < minReplicas(&s.world.spec)
}

func (s *syncPair) wokeWithoutMetrics() bool {
	least := minReplicas(&s.world.spec)
	return s.current == 0 && s.wasAtZero && least > 0 && s.stock.events.Has("FailedComputeMetricsReplicas") &&
		s.ours.recommended == nil && s.ours.status.DesiredReplicas == least
}

func (s *syncPair) sameMetrics() bool {
	if s.world.fault.unreadable {
		return s.ours.recommended == nil && len(s.ours.status.CurrentMetrics) == 0
	}
	stock, ours := s.stock.status.CurrentMetrics, s.ours.status.CurrentMetrics
	if !ptr.Equal(s.stock.recommended, s.ours.recommended) || len(stock) != len(ours) {
		return false
	}
	for i := range stock {
		if shownOf(stock[i]).rounded(s.world.spec.Metrics[i]) != shownOf(ours[i]) {
			return false
		}
	}
	return true
}

func (s *syncPair) explainMetrics() (verdict, error) {
	traced := s.ours.status.LastScaleDecision.Metrics
	if len(traced) != len(s.world.spec.Metrics) {
		return verdict{}, errors.New("we did not evaluate the metrics")
	}
	var all []rule
	if s.world.noSelector && slices.ContainsFunc(s.world.spec.Metrics, func(m autoscalingv2.MetricSpec) bool { return !needsPods(m) }) {
		all = append(all, noPodsNeeded)
	}
	for i := range traced {
		rules, err := s.explainMetric(i)
		if err != nil {
			return verdict{}, err
		}
		all = append(all, rules...)
	}
	if len(all) == 0 {
		return verdict{}, errors.New("each metric agrees, but not what came of them")
	}
	return diverged(all...)
}

// compareReports reports whether conditions and events agree, apart from the rules that it returns.
func (h *session) compareReports(s *syncPair) (v verdict, same bool) {
	for i, m := range s.ours.status.CurrentMetrics {
		if shownOf(m) != shownOf(s.stock.status.CurrentMetrics[i]) {
			v.rules = append(v.rules, quantities)
		}
	}
	if s.world.fault.unreadable && len(s.stock.status.CurrentMetrics) > 0 {
		v.rules = append(v.rules, staleStatus)
	}
	types := maps.Clone(s.stock.conditions)
	maps.Copy(types, s.ours.conditions)
	for kind := range types {
		switch {
		case s.stock.conditions[kind] == s.ours.conditions[kind]:
		case s.ours.conditions[kind] == "" && s.stockLeftStanding(kind):
			v.rules = append(v.rules, staleStatus)
		case kind == autoscalingv2.ScaledToZero && s.storedZeroEarlyOrClearedIt():
			v.rules, v.diverged = append(v.rules, zero), true
		default:
			return v, false
		}
	}
	for reason := range s.stock.events.Difference(s.ours.events) {
		if !h.recentlyTold(s, reason) {
			return v, false
		}
		v.rules = append(v.rules, repeatedEvents)
	}
	return v, s.stock.events.IsSuperset(s.ours.events)
}

// stockLeftStanding reports whether this sync did not get far enough for stock to set the condition.
func (s *syncPair) stockLeftStanding(kind autoscalingv2.HorizontalPodAutoscalerConditionType) bool {
	return kind == autoscalingv2.ScalingLimited && s.stock.recommended == nil ||
		kind == autoscalingv2.ScalingActive && (s.world.fault.unreadable || s.outOfRange())
}

func (s *syncPair) storedZeroEarlyOrClearedIt() bool {
	goingToZero := s.current > 0 && s.ours.status.DesiredReplicas == 0
	switch s.ours.conditions[autoscalingv2.ScaledToZero] {
	case "True/ScaledToZero":
		return goingToZero && s.world.fault.refused
	case "False/NotScaledToZero":
		return s.wasAtZero && s.current > 0 && !goingToZero
	default:
		return false
	}
}

// recentlyTold reports whether we sent the warning in the last five minutes, and stock has sent it at every sync since.
func (h *session) recentlyTold(s *syncPair, reason string) bool {
	for _, old := range slices.Backward(h.syncs) {
		if reason == "SuccessfulRescale" || !old.stock.events.Has(reason) || s.at.Sub(old.at) >= 5*time.Minute {
			return false
		}
		if old.ours.events.Has(reason) {
			return true
		}
	}
	return false
}

func (o outcome) String() string {
	text := fmt.Sprintf("count %d, recommended %v, conditions %v, events %v, metrics", o.replicas, ptr.Deref(o.recommended, -1), o.conditions, slices.Sorted(maps.Keys(o.events)))
	for _, m := range o.status.CurrentMetrics {
		text += fmt.Sprintf(" %+v", shownOf(m))
	}
	if d := o.status.LastScaleDecision; d != nil {
		text += "\n         " + d.Message
	}
	return text
}
