package decision

import (
	"math"
	"slices"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
)

// With Defaults.Stock, a replay gets the counts of Kubernetes' own controller, which cannot replay a load itself because
// it reads the clock. The rules that stock lacks are then left out where they stand, and this file has what stock does
// in place of others. It covers what a replay can meet: one target with healthy pods, and metrics that fail outright.

// toleratesInexactly can put a ratio that is exactly on the edge of a tolerance outside it.
func (s *Spec) toleratesInexactly(ratio exact.Ratio) bool {
	return ratio.Float() >= 1-s.Down.Tolerance.Float() && ratio.Float() <= 1+s.Up.Tolerance.Float()
}

// timesInexactly can round a whole product up to the next count.
func timesInexactly(ratio exact.Ratio, pods int32) int32 {
	return int32(min(math.Ceil(ratio.Float()*float64(pods)), math.MaxInt32))
}

// percentLimitInexactly can likewise allow one more pod. The percentage is negative for a scale-down.
func percentLimitInexactly(start, percent exact.Int) exact.Int {
	limit := start.Float() * (1 + percent.Float()/100)
	if percent.Sign() > 0 {
		limit = math.Ceil(limit)
	}
	return exact.Of(int64(limit))
}

// withChangeForgetting puts a change in the place of an earlier one in the same direction that no policy of that
// direction reaches. A longer policy of the other direction then misses that one.
func withChangeForgetting(changes []change, c change, spec *Spec) []change {
	rules := spec.Down
	if c.delta > 0 {
		rules = spec.Up
	}
	var reach time.Duration
	for _, policy := range rules.Policies {
		reach = max(reach, seconds(policy.PeriodSeconds))
	}
	for i, old := range slices.Backward(changes) {
		if old.delta > 0 == (c.delta > 0) && old.at <= c.at-reach {
			changes[i] = c
			return changes
		}
	}
	return append(changes, c)
}
