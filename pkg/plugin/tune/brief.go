package tune

import (
	"context"
	"io"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// effort is how far a search goes.
type effort struct {
	// The search ends after that many rounds in a row that found nothing better.
	idleRounds int
	// It also starts no round after that many decisions for each minute of the earlier half.
	decisionsPerMinute int
	// finalists is how many of the best candidates are tried with safer and rounder targets.
	finalists int
	// grain is the distance in levels within which a target is fitted to the limit.
	grain int
}

var (
	thorough = effort{idleRounds: 3, decisionsPerMinute: 700, finalists: 6, grain: 1}
	// brief is for a fleet. It goes on only while there is something to gain.
	brief = effort{idleRounds: 1, decisionsPerMinute: 30, finalists: 1, grain: 3}

	// briefKnobs has the values that thorough searches of real loads choose most often.
	briefKnobs = []knob{
		{upPolicy, upPolicies},
		{upTolerance, []string{quoted(0)}},
		{downWindow, []string{seconds(time.Minute), seconds(2 * time.Minute), seconds(5 * time.Minute), seconds(15 * time.Minute), seconds(30 * time.Minute)}},
	}
)

// lookAheadCost is about how many plain decisions take as long as one that looks ahead.
const lookAheadCost = 3

// briefly returns the problem with few values to try. Looking ahead is not among them, and is returned apart, if it may be added.
func (p *problem) briefly() (q *problem, ahead *knob) {
	q, ahead = new(*p), p.labelKnob
	q.effort, q.knobs = brief, nil
	for _, k := range briefKnobs {
		if i := p.knobAt(k.path); i >= 0 {
			q.knobs = append(q.knobs, knob{k.path, sets.List(sets.New(k.values...).Intersection(sets.New(p.knobs[i].values...)))})
		}
	}
	if p.today.Settings.Spec.LookAhead > 0 {
		q.decisionsPerMinute /= lookAheadCost
	} else if i := p.knobAt(lookAhead); i >= 0 {
		ahead = &p.knobs[i]
	}
	return q, ahead
}

// adviseBriefly is advise for a fleet. It adds looking ahead only to the best that it has found without.
func (p *problem) adviseBriefly(ctx context.Context) (a advice, err error) {
	p, ahead := p.briefly()
	before, err := p.laterHalf(ctx, nil)
	if err != nil {
		return a, err
	}
	// The fleet shows its own progress.
	progress := cli.NewProgress(io.Discard, "", 0)
	plain := &search{problem: p, progress: progress}
	a.result, err = p.solve(ctx, before, plain.run)
	if err != nil || ahead == nil || len(plain.ranked) == 0 {
		return a, err
	}
	s := &search{problem: p.withKnob(*ahead), progress: progress}
	best := plain.ranked[0].candidate
	best.values = append(slices.Clip(best.values), "")
	a.withLabel, err = s.betterAhead(ctx, a.result, func(ctx context.Context, before outcome) ([]*trial, error) { return s.runAhead(ctx, before, best) })
	if a.withLabel != nil && !p.subject.UnderStock() {
		a = advice{result: a.withLabel}
	}
	return a, err
}

// runAhead is run, but only adds looking ahead to a candidate.
func (s *search) runAhead(ctx context.Context, before outcome, c candidate) ([]*trial, error) {
	s.begin(before)
	from, err := s.try(ctx, c)
	if err != nil {
		return nil, err
	}
	s.ranked = append(s.ranked, from)
	ahead := s.knobAt(lookAhead)
	paid := func(from *trial) (moves []move) {
		for _, changed := range s.paidLookAhead(from.withValue(ahead, "")) {
			moves = append(moves, move{changed, from.movable(), from})
		}
		return moves
	}
	// It is tried alone, and in place of a long window, which is what most often does its job today.
	first := func(from *trial) []move {
		alone, others := move{from.withValue(ahead, s.knobs[ahead].values[0]), from.movable(), from}, paid(from)
		return append(others[:min(1, len(others))], alone)
	}
	if _, err := s.round(ctx, []*trial{from}, first); err != nil {
		return nil, err
	}
	// Under a limit on cost, looking ahead may be of use only once something pays for it.
	if looksAhead(s.ranked[0].edits) || s.goal == leastOverload {
		_, err = s.round(ctx, s.ranked[:1], paid)
	}
	if err != nil || !looksAhead(s.ranked[0].edits) {
		return nil, err
	}
	return s.choose(ctx)
}
