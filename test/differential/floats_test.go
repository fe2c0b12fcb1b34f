package differential

import (
	"math"
	"math/big"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
)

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
