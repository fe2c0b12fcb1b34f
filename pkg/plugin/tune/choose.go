package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// riskAtLimit is about how often a trial that is right at the limit goes beyond it on the later half.
const riskAtLimit = 0.4

// choose returns the trials that beat today's HPA, if any: the best one, and a more cautious one.
func (s *search) choose(ctx context.Context) ([]*trial, error) {
	flawless := slices.DeleteFunc(slices.Clone(s.ranked), func(t *trial) bool { return !t.flawless })
	finished, err := s.fitAll(ctx, firstShapes(flawless, s.finalists, sets.New[string]()), s.finishingMoves)
	if err != nil {
		return nil, err
	}
	better := slices.DeleteFunc(append(finished, flawless...), s.isNoBetter)
	if len(better) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(better, func(a, b *trial) int { return cmp.Compare(s.expectedGain(b), s.expectedGain(a)) })
	second, err := s.moreCautious(ctx, better)
	if second == nil || s.isNoBetter(second) {
		return better[:1], err
	}
	return []*trial{better[0], second}, nil
}

func (s *search) isNoBetter(t *trial) bool { return !t.flawless || t.score >= s.baseline.score }

// moreCautious returns a trial that is further from the limit than the first of the ranked ones, or nil.
func (s *search) moreCautious(ctx context.Context, ranked []*trial) (*trial, error) {
	best := ranked[0]
	if s.goal == leastCost {
		// Overload comes from a few peaks, so its margin says little. Half of the target's rise is given back.
		return s.try(ctx, s.shifted(best.candidate, best.movable(), -max(safetyReach, slices.Max(best.levels)/2)))
	}
	if i := slices.IndexFunc(ranked, func(t *trial) bool { return s.margin(t) >= s.margin(best)+1 }); i >= 0 {
		return ranked[i], nil
	}
	return nil, nil
}

// margin is the narrowest in any part.
func (s *search) margin(t *trial) float64 {
	margin := math.MaxFloat64
	for i, part := range t.parts {
		margin = min(margin, s.goal.margin(part, s.baseline.parts[i]))
	}
	return margin
}

// expectedGain takes off for the risk that the later half turns down a trial that is close to the limit.
func (s *search) expectedGain(t *trial) float64 {
	return (s.baseline.score - t.score) * (1 - riskAtLimit*max(0, 1-s.margin(t)))
}
