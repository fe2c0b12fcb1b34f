package differential

import (
	"fmt"
	"math"
	"math/big"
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
	w.spec.Metrics, w.fault = []autoscalingv2.MetricSpec{m}, fault{}
	// At zero, this range makes stock evaluate any kind of metric.
	w.spec.MinReplicas, w.spec.MaxReplicas = new(int32(1)), math.MaxInt32
	probe := newStock()
	probe.show(w, s.current)
	probe.editHPA(func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: autoscalingv2.ScaledToZero, Status: corev1.ConditionTrue}}
	})
	probe.start(s.flags)
	defer probe.halt()
	if o := probe.outcome(); o.recommended != nil {
		return answer{*o.recommended, shownOf(o.status.CurrentMetrics[0])}
	}
	return answer{}
}

// explainMetric returns the rules that lead from stock's answer for one metric to ours.
func (s *syncPair) explainMetric(i int) ([]rule, error) {
	w, m, traced := s.world, s.world.spec.Metrics[i], s.ours.status.LastScaleDecision.Metrics[i]
	var ours answer
	if traced.ProposedReplicas != nil {
		ours = answer{*traced.ProposedReplicas, shownOf(s.ours.status.CurrentMetrics[i])}
	}
	var rules []rule
	stock := s.askStock(w, m)
	adopt := func(r rule, next answer) {
		if next != stock {
			rules, stock = append(rules, r), next
		}
	}
	for _, r := range repairs {
		if stock != ours && r.repair(s, &w, m) {
			adopt(r.rule, s.askStock(w, m))
		}
	}
	if stock != ours && !needsPods(m) && s.current == 0 {
		w.statusReplicas = 1
		adopt(surge, answer{stock.proposal, s.askStock(w, m).shown})
	}
	if stock != ours && needsPods(m) && s.current > 0 && stock.shown.valid {
		adopt(direction, answer{s.inDirection(w, m), stock.shown})
	}
	damped := traced.MissingPods != nil || traced.UnreadyPods != nil
	if stock != ours && (w.beyondStock(m) || stock.shown == ours.shown && s.floatError(m, stock, ours, damped)) {
		adopt(arithmetic, ours)
	}
	if stock != ours {
		return nil, fmt.Errorf("metric %d: after the rules %v stock answers %+v, and we %+v", i, rules, stock, ours)
	}
	return rules, nil
}

// inDirection returns what the rule Direction makes of stock's proposal.
func (s *syncPair) inDirection(w world, m autoscalingv2.MetricSpec) int32 {
	stock, target := s.askStockExactly(w, m), targetAmount(m)
	switch {
	case stock.shown.amount() > target:
		return max(stock.proposal, s.current)
	case stock.shown.amount() == target || w.statusReplicas <= s.current || stock.proposal <= s.current:
		return stock.proposal
	case !perPod(m):
		return s.current
	}
	needed, tolerance := int64(s.current), s.tolerance(+1)
	for _, name := range []string{oldRevision, newRevision} {
		revision := w.with(m, func(pod *corev1.Pod) bool { return pod.OwnerReferences[0].Name == name })
		if value := s.askStockExactly(revision, m).shown.amount(); 1000*value > target*(1000+tolerance.MilliValue()) {
			needed = max(needed, (value*int64(s.current)+target-1)/target)
		}
	}
	return int32(min(needed, int64(stock.proposal)))
}

// beyondStock reports whether an adapter's value is negative, or an input so large that an int32 count or percentage, or an int64 sum, overflows.
func (w *world) beyondStock(m autoscalingv2.MetricSpec) bool {
	limit := 1e8
	if resourceOf(m) == corev1.ResourceMemory {
		limit = 1e15
	}
	return slices.ContainsFunc(w.inputs(m), func(q resource.Quantity) bool {
		return q.Sign() < 0 && resourceOf(m) == "" || q.AsApproximateFloat64() >= limit
	})
}

// floatError reports whether the exact result lies on an edge, and float64 puts it on the side where stock has it.
// The value that counts is not shown if unready or missing pods damped it.
func (s *syncPair) floatError(m autoscalingv2.MetricSpec, stock, ours answer, damped bool) bool {
	target := targetAmount(m)
	possible := func(value int64) bool {
		return damped || resourceOf(m) == corev1.ResourceMemory || value == stock.shown.amount()
	}
	for pods := int64(1); pods <= int64(len(s.world.pods)+len(s.world.usage)); pods++ {
		value := int64(ours.proposal) * target / pods
		if value*pods == int64(ours.proposal)*target && possible(value) && stock.proposal == ours.proposal+1 &&
			int32(math.Ceil(float64(value)/float64(target)*float64(pods))) == stock.proposal {
			return true
		}
	}
	for _, sign := range []int64{-1, +1} {
		tolerance := s.tolerance(sign)
		edge := new(big.Rat).SetFrac64(target*(1000+sign*tolerance.MilliValue()), 1000)
		if !edge.IsInt() || ours.proposal != s.current || !possible(edge.Num().Int64()) {
			continue
		}
		ratio, limit := float64(edge.Num().Int64())/float64(target), 1+float64(sign)*tolerance.AsApproximateFloat64()
		if sign < 0 && ratio < limit || sign > 0 && ratio > limit {
			return true
		}
	}
	return false
}

func (s *syncPair) tolerance(sign int64) resource.Quantity {
	if rules := s.rules(sign); rules != nil && rules.Tolerance != nil {
		return *rules.Tolerance
	}
	return resource.MustParse(s.flags.Tolerance)
}
