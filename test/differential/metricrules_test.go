package differential

import (
	"fmt"
	"math"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// answer is what a controller makes of one metric.
type answer struct {
	proposal int32
	shown    shown
}

// askStock runs a new stock controller for one sync, on an HPA that has only that metric.
func (s *syncPair) askStock(w world, m autoscalingv2.MetricSpec) answer {
	a := s.askStockExactly(w, m)
	return answer{a.proposal, a.shown.rounded(m)}
}

func (s *syncPair) askStockExactly(w world, m autoscalingv2.MetricSpec) answer {
	w.spec.Metrics = []autoscalingv2.MetricSpec{m}
	// At zero, this range makes stock evaluate any kind of metric.
	w.spec.MinReplicas, w.spec.MaxReplicas = new(int32(1)), math.MaxInt32
	if o := s.probe(newStock(), w); o.recommended != nil {
		return answer{*o.recommended, shownOf(o.status.CurrentMetrics[0])}
	}
	return answer{}
}

// probe runs a new controller for one sync, from this one's count and without its fault.
func (s *syncPair) probe(controller *side, w world) outcome {
	w.fault = fault{}
	controller.show(w, s.current)
	controller.editHPA(func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: autoscalingv2.ScaledToZero, Status: corev1.ConditionTrue}}
	})
	controller.start(s.flags)
	defer controller.halt()
	return controller.outcome()
}

// forecast is stock's answer for one metric, on its way through the rules to the one that we must give.
type forecast struct {
	answer
	rules []rule
	world world
}

func (f *forecast) adopt(r rule, next answer) {
	if next != f.answer {
		f.answer = next
		f.rules = append(slices.Clip(f.rules), r)
	}
}

// repaired asks stock again after each repair that applies.
func (s *syncPair) repaired(f forecast, m autoscalingv2.MetricSpec, repairs []repair) forecast {
	for _, r := range repairs {
		if r.apply(s, &f.world, m) {
			f.adopt(r.rule, s.askStock(f.world, m))
		}
	}
	return f
}

// explainMetric returns the rules that lead from stock's answer for one metric to ours.
func (s *syncPair) explainMetric(i int) ([]rule, error) {
	m, traced := s.world.spec.Metrics[i], s.ours.status.LastScaleDecision.Metrics[i]
	var ours answer
	if traced.ProposedReplicas != nil {
		ours = answer{*traced.ProposedReplicas, shownOf(s.ours.status.CurrentMetrics[i])}
	}
	f := forecast{answer: s.askStock(s.world, m), world: s.world}
	if f.answer == ours {
		return nil, nil
	}
	withUnknown := f
	f, overflows := s.withRules(f, m)
	if lacksSample := traced.MissingPods != nil; lacksSample && withUnknown.world.addGonePods(m) {
		withUnknown.answer = s.askStock(withUnknown.world, m)
		withUnknown, overflowsToo := s.withRules(withUnknown, m)
		if withUnknown.proposal > max(f.proposal, s.current) {
			f, overflows = withUnknown, overflowsToo
			f.rules = append(f.rules, unknownPods)
		}
	}
	if overflows && f.shown.valid == ours.shown.valid {
		// The tamed values are not the ones shown, and both proposals may be far above any maxReplicas.
		const farAbove = 100
		f.adopt(arithmetic, answer{min(max(f.proposal, 0), farAbove), ours.shown})
		f.rules = append(f.rules, arithmetic)
		ours.proposal = min(ours.proposal, farAbove)
	}
	damped := traced.MissingPods != nil || traced.UnreadyPods != nil
	if f.answer != ours && f.shown == ours.shown && s.floatError(m, f.answer, ours, damped) {
		f.adopt(arithmetic, ours)
	}
	if f.answer != ours {
		return nil, fmt.Errorf("metric %d: after the rules %v stock answers %+v, and we %+v", i, f.rules, f.answer, ours)
	}
	return f.rules, nil
}

// withRules also reports whether a value overflows in stock.
func (s *syncPair) withRules(f forecast, m autoscalingv2.MetricSpec) (_ forecast, overflows bool) {
	f = s.repaired(f, m, inputRepairs)
	overflows = tameExtremes(s, &f.world, m)
	if overflows {
		f.adopt(arithmetic, s.askStock(f.world, m))
	}
	return s.withDoubtfulSamples(f, m), overflows
}

// withDoubtfulSamples forecasts without and with the samples of restarted pods and the partial ones, and chooses between the two.
func (s *syncPair) withDoubtfulSamples(f forecast, m autoscalingv2.MetricSpec) forecast {
	w := f.world
	partial := w.hasPartialSample(m) || w.hasSeriesWithoutNumber(m)
	all := s.withRolloutRules(s.repaired(f, m, []repair{{partialSamples, dropUnusableAmounts}, {notANumber, dropItemsWithoutNumber}}), m)
	if !perPod(m) {
		if partial && all.shown.valid {
			all.adopt(notANumber, answer{max(all.proposal, s.current), all.shown})
		}
		return all
	}
	if !partial && !startPodsWithTheirContainers(s, &w, m) {
		return all
	}
	trusted := s.withRolloutRules(s.repaired(f, m, []repair{{partialSamples, dropPartialSamples}, {containerStarts, startPodsWithTheirContainers}}), m)
	busy := trusted.shown.amount() > targetAmount(m) || s.inRollout(&w) && trusted.proposal > s.current
	switch {
	case !all.shown.valid, trusted.shown.valid && trusted.proposal >= all.proposal:
		return trusted
	case !trusted.shown.valid:
		all.rules = append(all.rules, trusted.rules...)
		all.proposal = max(all.proposal, s.current)
		return all
	case busy || partial || all.proposal <= s.current:
		return all
	default:
		trusted.proposal = max(trusted.proposal, s.current)
		return trusted
	}
}

func (s *syncPair) inRollout(w *world) bool { return s.current > 0 && w.statusReplicas > s.current }

// withRolloutRules applies the rules that compare the pods with spec.replicas.
func (s *syncPair) withRolloutRules(f forecast, m autoscalingv2.MetricSpec) forecast {
	f = s.repaired(f, m, []repair{{surgePods, dropSurgePods}, {surge, endSurge}})
	if !needsPods(m) && s.current == 0 {
		f.world.statusReplicas = 1
		f.adopt(surge, answer{f.proposal, s.askStock(f.world, m).shown})
	}
	if !needsPods(m) || s.current == 0 || !f.shown.valid {
		return f
	}
	value, target := s.askStockExactly(f.world, m).shown.amount(), targetAmount(m)
	switch {
	case value > target && !s.raisedByOther:
		f.adopt(direction, answer{max(f.proposal, s.current), f.shown})
	case value < target && s.inRollout(&f.world):
		f.adopt(direction, answer{min(f.proposal, s.current), f.shown})
	}
	if perPod(m) && f.proposal < s.current && s.mostPodsAreAbove(f.world, m) {
		f.adopt(mostPods, answer{s.current, f.shown})
	}
	if resourceOf(m) == corev1.ResourceCPU && value < target && f.proposal < s.current {
		f.adopt(justReady, answer{min(s.current, max(f.proposal, s.justReadyNeed(f.world, m, value))), f.shown})
	}
	if perPod(m) && s.inRollout(&f.world) {
		if needed := s.revisionsNeed(f.world, m, value); needed > s.current {
			f.adopt(revisions, answer{max(f.proposal, needed), f.shown})
		}
	}
	return f
}

func (s *syncPair) mostPodsAreAbove(w world, m autoscalingv2.MetricSpec) bool {
	var above, measured int
	tolerance := s.tolerance(+1)
	for _, pod := range w.pods {
		alone := s.askStockExactly(w.with(m, func(other *corev1.Pod) bool { return other == pod }), m).shown
		measured += oneIf(alone.valid)
		above += oneIf(1000*alone.amount() > targetAmount(m)*(1000+tolerance.MilliValue()))
	}
	return 2*above > measured
}

// revisionsNeed returns what the busiest revision needs, or what the measured pods need at their average if that is less.
func (s *syncPair) revisionsNeed(w world, m autoscalingv2.MetricSpec, average int64) int32 {
	target, tolerance := targetAmount(m), s.tolerance(+1)
	var busiest, measured int64
	for _, name := range []string{oldRevision, newRevision, unknownRevision} {
		revision := w.with(m, func(pod *corev1.Pod) bool { return pod.OwnerReferences[0].Name == name })
		value := s.askStockExactly(revision, m).shown.amount()
		if 1000*value > target*(1000+tolerance.MilliValue()) {
			busiest = max(busiest, value)
		}
	}
	if busiest == 0 {
		return 0
	}
	for _, pod := range w.pods {
		alone := w.with(m, func(other *corev1.Pod) bool { return other == pod })
		measured += int64(oneIf(s.askStock(alone, m).shown.valid))
	}
	load := min(busiest*int64(s.current), average*measured)
	return int32((load + target - 1) / target)
}

func (s *syncPair) tolerance(sign int64) resource.Quantity {
	if rules := s.rules(sign); rules != nil && rules.Tolerance != nil {
		return *rules.Tolerance
	}
	return resource.MustParse(s.flags.Tolerance)
}

// justReadyNeed returns what the measured pods need, with the ready ones whose sample stock ignores, or 0 if there is none of those.
func (s *syncPair) justReadyNeed(w world, m autoscalingv2.MetricSpec, average int64) int32 {
	var measured, ignored int64
	for _, pod := range w.pods {
		alone := w.with(m, func(other *corev1.Pod) bool { return other == pod })
		if s.askStock(alone, m).shown.valid {
			measured++
		} else if serves(pod) && alone.hasUsableSample(m) {
			ignored++
		}
	}
	if ignored == 0 {
		return 0
	}
	return int32((average*(measured+ignored) + targetAmount(m) - 1) / targetAmount(m))
}
