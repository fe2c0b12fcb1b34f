package tune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

const (
	// The search ends after maxRounds, or after that many in a row that found nothing better.
	maxRounds, maxIdleRounds = 6, 2
	// maxFitTrials is enough to reach any level by doubling, and to come back by halving.
	maxFitTrials = 16
	// targetJump is how far one of several targets is moved against the others.
	targetJump = 10
	// roundReach is how many levels from the best target a round one is looked for.
	roundReach = 6
)

// search looks for the best candidate, on the earlier part of the load alone.
//
// Each round takes the best candidate that no round has started from, and tries every single change to it. Most changes
// trade cost for overload, as the target does, so each is judged with the target moved to where it meets the limit.
// What is tried never depends on the clock or on the order in which trials end, so the answer is always the same.
type search struct {
	*problem
	progress *cli.Progress
	baseline *trial
	// tried has each *trial by its edits.
	tried sync.Map
}

// move is a candidate, with the targets that may be moved to fit it to the limit.
type move struct {
	candidate
	free []int
}

// run returns the best trial, which has no edits if nothing beats today's HPA.
func (s *search) run(ctx context.Context) (*trial, error) {
	var err error
	s.baseline, err = s.try(ctx, candidate{make([]string, len(s.knobs)), make([]int, len(s.targets))})
	if err != nil {
		return nil, err
	}
	best, waiting, started := s.baseline, []*trial{s.baseline}, map[string]bool{}
	for round, idle := 0, 0; round < maxRounds && idle < maxIdleRounds && len(waiting) > 0; round++ {
		from := waiting[0]
		started[fmt.Sprint(from.edits)] = true
		found, err := s.fitAll(ctx, s.movesFrom(from.candidate), from)
		if err != nil {
			return nil, err
		}
		waiting = slices.DeleteFunc(append(waiting, found...), func(t *trial) bool {
			return math.IsInf(t.score, 1) || started[fmt.Sprint(t.edits)]
		})
		slices.SortStableFunc(waiting, byScore)
		idle++
		if len(waiting) > 0 && waiting[0].score < best.score {
			best, idle = waiting[0], 0
		}
	}
	rounded, err := s.fitAll(ctx, s.roundings(best.candidate), best)
	if err != nil {
		return nil, err
	}
	return slices.MinFunc(append([]*trial{best}, rounded...), byScore), nil
}

func byScore(a, b *trial) int { return cmp.Compare(a.score, b.score) }

// movesFrom changes one knob, or one target against the others. Once some targets have moved, the rest stay as they are.
func (s *search) movesFrom(c candidate) []move {
	var all, moved []int
	for i, level := range c.levels {
		all = append(all, i)
		if level != 0 {
			moved = append(moved, i)
		}
	}
	if moved == nil {
		moved = all
	}
	moves := []move{{c, moved}}
	for i, k := range s.knobs {
		for _, value := range append([]string{""}, k.values...) {
			if value != c.values[i] {
				moves = append(moves, move{c.withValue(i, value), moved})
			}
		}
	}
	if len(all) == 1 {
		return moves
	}
	for i, level := range c.levels {
		others := slices.Delete(slices.Clone(all), i, i+1)
		for _, to := range []int{0, level - targetJump, level + targetJump} {
			moves = append(moves, move{c.withLevel(i, to), others})
		}
	}
	return moves
}

// roundings moves one target to a round value nearby, and nothing else.
func (s *search) roundings(c candidate) (moves []move) {
	for i, t := range s.targets {
		for level := c.levels[i] - roundReach; level <= c.levels[i]+roundReach; level++ {
			if t.isRound(level) {
				moves = append(moves, move{candidate: c.withLevel(i, level)})
			}
		}
	}
	return moves
}

func (s *search) fitAll(ctx context.Context, moves []move, rival *trial) ([]*trial, error) {
	found := make([]*trial, len(moves))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, m := range moves {
		group.Go(func() (err error) {
			defer s.progress.Add(1)
			found[i], err = s.fit(ctx, m, rival)
			return err
		})
	}
	return found, group.Wait()
}

// fit moves the free targets towards the goal for as long as the limit allows, and returns the best trial on the way.
func (s *search) fit(ctx context.Context, m move, rival *trial) (best *trial, err error) {
	towardsGoal := 1
	if s.goal == leastOverload {
		towardsGoal = -1
	}
	// within and beyond are the nearest shifts that are known to be on either side of the limit.
	within, beyond := math.MinInt, math.MaxInt
	shift, stride := 0, 1
	for range maxFitTrials {
		t, err := s.try(ctx, s.shifted(m.candidate, m.free, towardsGoal*shift))
		if err != nil {
			return nil, err
		}
		if best == nil || t.score < best.score {
			best = t
		}
		step := max(stride, s.levelsToLimit(t))
		stride *= 2
		if t.withinLimit {
			within = shift
			shift += step
		} else {
			beyond = shift
			shift -= step
		}
		if within+1 == beyond || s.isHopeless(t, rival) {
			break
		}
		if within > math.MinInt && beyond < math.MaxInt {
			shift = within + (beyond-within)/2
		}
	}
	return best, nil
}

// levelsToLimit estimates how far a trial is from a limit on cost, which falls about as fast as the target rises.
func (s *search) levelsToLimit(t *trial) int {
	if s.goal != leastOverload || len(t.parts) == 0 {
		return 0
	}
	highest := 0.0
	for i, part := range t.parts {
		highest = max(highest, (1+part.replicaSeconds)/(1+s.baseline.parts[i].replicaSeconds))
	}
	return int(math.Abs(math.Log(highest) / math.Log(levelRatio)))
}

// isHopeless reports whether a trial has done worse than its rival although it went beyond the limit.
func (s *search) isHopeless(t, rival *trial) bool {
	return !t.withinLimit && s.goal.loss(sum(t.parts)) > s.goal.loss(sum(rival.parts[:len(t.parts)]))
}
