package tune

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// maxFitTrials is enough to reach any level by doubling, and to come back by halving.
const maxFitTrials = 16

// search looks for the best candidate, on the earlier part of the load alone.
//
// Each round takes the best candidate that no round has started from, and tries every small change to it. Most changes
// trade cost for overload, as the target does, so each is judged with the target moved to where it meets the limit.
// What is tried never depends on the clock or on the order in which trials end, so the answer is always the same.
type search struct {
	*problem
	progress *cli.Progress
	baseline *trial
	// ranked has the trials that are within the limit, the best first. One with a flaw may lead to one without.
	ranked []*trial
	// tried has each *trial by its edits.
	tried sync.Map
}

// begin takes the trial of today's HPA from its run.
func (s *search) begin(before outcome) {
	t := &trial{candidate: candidate{make([]string, len(s.knobs)), make([]int, len(s.targets))}, withinLimit: true}
	for i, end := range s.edges[1:] {
		t.parts = append(t.parts, s.needs.tally(before.whole.Between(s.edges[i], end)))
	}
	s.baseline, s.ranked = t, []*trial{t}
	s.judge(t)
	s.tried.Store(t.key(), t)
}

// run returns what choose does.
func (s *search) run(ctx context.Context, before outcome) ([]*trial, error) {
	s.begin(before)
	targetsAlone := func(from *trial) []move { return []move{{from.candidate, from.movable(), from}} }
	if _, err := s.round(ctx, s.ranked, targetsAlone); err != nil {
		return nil, err
	}
	started := sets.New[string]()
	for idle := 0; idle < s.idleRounds && s.decisions() < s.decisionsPerMinute*int(s.half().Minutes()); {
		improved, err := s.round(ctx, firstShapes(s.ranked, 1, started), s.movesFrom)
		if err != nil {
			return nil, err
		}
		idle++
		if improved {
			idle = 0
		}
	}

	return s.choose(ctx)
}

// round ranks what the moves find, and reports whether there is a new best.
func (s *search) round(ctx context.Context, starts []*trial, movesFrom func(*trial) []move) (improved bool, err error) {
	best := s.ranked[0]
	found, err := s.fitAll(ctx, starts, movesFrom)
	s.ranked = slices.DeleteFunc(append(s.ranked, found...), func(t *trial) bool { return !t.withinLimit })
	slices.SortStableFunc(s.ranked, func(a, b *trial) int { return cmp.Compare(a.score, b.score) })
	return s.ranked[0] != best, err
}

// firstShapes returns the first n trials whose shapes differ and are not yet in seen, and adds those.
func firstShapes(ranked []*trial, n int, seen sets.Set[string]) (first []*trial) {
	for _, t := range ranked {
		if len(first) < n && !seen.Has(t.shape()) {
			seen.Insert(t.shape())
			first = append(first, t)
		}
	}
	return first
}

func (s *search) decisions() (total int) {
	for _, t := range s.tried.Range {
		total += t.(*trial).decisions
	}
	return total
}

func (s *search) fitAll(ctx context.Context, starts []*trial, movesFrom func(*trial) []move) ([]*trial, error) {
	var moves []move
	for _, from := range starts {
		moves = append(moves, movesFrom(from)...)
	}
	found := make([]*trial, len(moves))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, m := range moves {
		group.Go(func() (err error) {
			defer s.progress.Add(1)
			found[i], err = s.fit(ctx, m)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return found, nil
}

// fit moves the free targets towards the goal for as long as the limit allows, and returns the best trial on the way.
func (s *search) fit(ctx context.Context, m move) (best *trial, err error) {
	// within and beyond are the nearest shifts that are known to be on either side of the limit.
	within, beyond := math.MinInt, math.MaxInt
	shift, stride := 0, s.grain
	for range maxFitTrials {
		t, err := s.try(ctx, s.shifted(m.candidate, m.free, s.goal.direction()*shift))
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
		if within+s.grain >= beyond || s.isHopeless(t, m.from) {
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
	lossSoFar := func(of *trial) float64 {
		return s.goal.loss(sum(of.parts[:len(t.parts)]), sum(s.baseline.parts[:len(t.parts)]))
	}
	return !t.withinLimit && lossSoFar(t) > lossSoFar(rival)
}
