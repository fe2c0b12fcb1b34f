package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

// What a change must gain to be worth making, in the unit of goal.loss.
const (
	changePrice      = 0.07
	oddTargetPrice   = 0.03
	tightTargetPrice = 0.2
	// rescalePrice is for e times as many rescales.
	rescalePrice = 0.15
	flawPrice    = 0.2
)

// candidate is a variant of today's HPA. It is immutable.
type candidate struct {
	// values has one for each knob, which is empty where the knob stays as it is written.
	values []string
	// levels has one for each target.
	levels []int
}

func (c candidate) withValue(knob int, value string) candidate {
	c.values = slices.Clone(c.values)
	c.values[knob] = value
	return c
}

func (c candidate) withLevel(target, level int) candidate {
	c.levels = slices.Clone(c.levels)
	c.levels[target] = level
	return c
}

// shape is the same for candidates that differ only in how high their targets are as a whole.
func (c candidate) shape() string {
	shape := strings.Join(c.values, "|")
	for _, level := range c.levels {
		shape += fmt.Sprint("|", level-c.levels[0])
	}
	return shape
}

// trial is what a candidate did on the earlier part of the load.
type trial struct {
	candidate
	edits []edit
	// parts ends early with the first in which the candidate is not withinLimit.
	parts       []tally
	withinLimit bool
	// flawless is set if it is within the limit, and in no way worse than today's HPA.
	flawless bool
	// score is lower for a better candidate, and infinite for one that is beyond the limit.
	score float64
	// decisions is what the replay took.
	decisions int
}

func (t *trial) key() string { return fmt.Sprint(t.edits) }

// shifted returns the candidate with some of its targets moved, as far as that leaves headroom.
func (p *problem) shifted(c candidate, targets []int, by int) candidate {
	tolerance := p.upTolerance(c)
	c.levels = slices.Clone(c.levels)
	for i, t := range p.targets {
		if slices.Contains(targets, i) {
			c.levels[i] += by
		}
		c.levels[i] = t.nearest(c.levels[i], tolerance)
	}
	return c
}

// knobAt returns the place of a field among the knobs, or -1.
func (p *problem) knobAt(field path) int {
	return slices.IndexFunc(p.knobs, func(k knob) bool { return slices.Equal(k.path, field) })
}

func (p *problem) upTolerance(c candidate) float64 {
	i := p.knobAt(upTolerance)
	if i < 0 || c.values[i] == "" {
		return p.today.Settings.Spec.Up.Tolerance.Float()
	}
	tolerance, _ := strconv.ParseFloat(strings.Trim(c.values[i], `"`), 64)
	return tolerance
}

func (p *problem) edits(c candidate) (edits []edit) {
	for i, t := range p.targets {
		if e, changes := t.edit(c.levels[i]); changes {
			edits = append(edits, e)
		}
	}
	for i, k := range p.knobs {
		if c.values[i] != "" {
			edits = append(edits, edit{k.path, c.values[i]})
		}
	}
	return edits
}

// hpa makes what is replayed from what would be printed, so the two cannot differ.
func (p *problem) hpa(edits []edit) (*hpav2.HorizontalPodAutoscaler, error) {
	written, err := edited(p.written, p.labelled(edits))
	if err != nil {
		return nil, err
	}
	return running(written)
}

func (p *problem) scenario(edits []edit) (*replay.Scenario, error) {
	hpa, err := p.hpa(edits)
	if err != nil {
		return nil, err
	}
	return p.subject.ScenarioFor(hpa), nil
}

// replay fills in the parts of a trial, and gives up after the first that is beyond the limit.
func (s *search) replay(ctx context.Context, t *trial) error {
	scenario, err := s.scenario(t.edits)
	if err != nil {
		return err
	}
	r := scenario.Start()
	for i, end := range s.edges[1:] {
		err := r.Until(ctx, end)
		t.decisions = r.Decisions
		if errors.Is(err, replay.ErrTooManyPods) {
			return nil
		} else if err != nil {
			return err
		}
		t.parts = append(t.parts, s.needs.tally(r.Spans(s.edges[i], end)))
		if !s.goal.withinLimit(t.parts[i], s.baseline.parts[i]) {
			return nil
		}
	}
	t.withinLimit = true
	return nil
}

// try replays a candidate, unless one with the same edits has been. The result does not depend on which.
func (s *search) try(ctx context.Context, c candidate) (*trial, error) {
	t := &trial{candidate: c, edits: s.edits(c), score: math.Inf(1)}
	key := t.key()
	if stored, found := s.tried.Load(key); found {
		same := *stored.(*trial)
		same.candidate = c
		return &same, nil
	}
	if err := s.replay(ctx, t); err != nil {
		return nil, err
	}
	if t.withinLimit {
		s.judge(t)
	}
	s.tried.Store(key, t)
	return t, nil
}

// judge completes a trial that is within the limit.
func (s *search) judge(t *trial) {
	todays := s.baseline.parts
	total, today := sum(t.parts), sum(todays)
	t.flawless = total.flaw(today, today.allowedRescales()) == ""
	// Looking ahead must do no harm while it learns, but shows its worth only afterwards.
	first := 0
	if s.knobAt(lookAhead) >= 0 {
		first = 1
	}
	t.score = s.goal.loss(sum(t.parts[first:]), sum(todays[first:])) + s.price(t, total)
}

func (s *search) price(t *trial, total tally) float64 {
	price := changePrice*float64(len(t.edits)) + rescalePrice*math.Log(float64(total.rescales)+total.length.Hours())
	for i, target := range s.targets {
		if !target.isRound(t.levels[i]) {
			price += oddTargetPrice
		}
		if target.isTight(target.at(t.levels[i])) {
			price += tightTargetPrice
		}
	}
	if !t.flawless {
		price += flawPrice
	}
	return price
}
