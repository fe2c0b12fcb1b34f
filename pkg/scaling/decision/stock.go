package decision

import (
	"math"
	"slices"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/exact"
)

// Stock gives a replay the counts of Kubernetes' own controller, which cannot replay a load itself because it reads the clock.
// It covers what a replay can meet: one target with healthy pods, and metrics that fail outright.
var Stock = &Algorithm{
	arithmetic: stockArithmetic{},
	samples: []sampleRule{
		{Rule{Name: "Missing requests"}, addWithoutRequest},
		{Rule{Name: "Starting pods"}, addStarting},
		{Rule{Name: "Missing samples"}, addWithoutSample},
	},
	limits: limits,
}

type stockArithmetic struct{}

// tolerates can put a ratio that is exactly on the edge of a tolerance outside it.
func (stockArithmetic) tolerates(s *Spec, ratio exact.Ratio) bool {
	return ratio.Float() >= 1-s.Down.Tolerance.Float() && ratio.Float() <= 1+s.Up.Tolerance.Float()
}

// times can round a whole product up to the next count.
func (stockArithmetic) times(ratio exact.Ratio, pods int32) int32 {
	return int32(min(math.Ceil(ratio.Float()*float64(pods)), math.MaxInt32))
}

// percentLimit can likewise allow one more pod.
func (stockArithmetic) percentLimit(start, percent exact.Int) exact.Int {
	limit := start.Float() * (1 + percent.Float()/100)
	if percent.Sign() > 0 {
		limit = math.Ceil(limit)
	}
	return exact.Of(int64(limit))
}

// withChange puts a change in the place of an earlier one in the same direction that no policy of that
// direction reaches. A longer policy of the other direction then misses that one.
func (stockArithmetic) withChange(changes []change, c change, spec *Spec) []change {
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
