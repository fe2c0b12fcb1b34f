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
	changePrice    = 0.1
	oddTargetPrice = 0.05
	// rescalePrice is for e times as many rescales.
	rescalePrice = 0.2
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

// trial is what a candidate did on the earlier part of the load.
type trial struct {
	candidate
	edits []edit
	// parts ends early with the first in which the candidate is not withinLimit.
	parts       []tally
	withinLimit bool
	// score is lower for a better candidate, and infinite for one that is in some way worse than today's.
	score float64
}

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

func (p *problem) upTolerance(c candidate) float64 {
	i := slices.IndexFunc(p.knobs, func(k knob) bool { return slices.Equal(k.path, upTolerance) })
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
	written, err := edited(p.written, edits)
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

// replayParts gives up after the first part in which the edits are past the limit. Today's HPA has no limit.
func (s *search) replayParts(ctx context.Context, edits []edit) (parts []tally, withinLimit bool, err error) {
	scenario, err := s.scenario(edits)
	if err != nil {
		return nil, false, err
	}
	r := scenario.Start()
	for i, end := range s.edges[1:] {
		err := r.Until(ctx, end)
		if errors.Is(err, replay.ErrTooManyPods) && len(edits) > 0 {
			return parts, false, nil
		} else if err != nil {
			return nil, false, err
		}
		parts = append(parts, s.needs.tally(r.Spans(s.edges[i], end)))
		if len(edits) > 0 && !s.goal.withinLimit(parts[i], s.baseline.parts[i]) {
			return parts, false, nil
		}
	}
	return parts, true, nil
}

// try replays a candidate, unless one with the same edits has been. The result does not depend on which.
func (s *search) try(ctx context.Context, c candidate) (*trial, error) {
	t := &trial{candidate: c, edits: s.edits(c), score: math.Inf(1)}
	key := fmt.Sprint(t.edits)
	if stored, found := s.tried.Load(key); found {
		same := *stored.(*trial)
		same.candidate = c
		return &same, nil
	}
	var err error
	t.parts, t.withinLimit, err = s.replayParts(ctx, t.edits)
	if err != nil {
		return nil, err
	}
	total := sum(t.parts)
	if len(t.edits) == 0 || t.withinLimit && total.flaw(sum(s.baseline.parts)) == "" {
		t.score = s.goal.loss(total) + s.price(t, total)
	}
	s.tried.Store(key, t)
	return t, nil
}

func (s *search) price(t *trial, total tally) float64 {
	price := changePrice*float64(len(t.edits)) + rescalePrice*math.Log(float64(total.rescales)+total.length.Hours())
	for i, target := range s.targets {
		if !target.isRound(t.levels[i]) {
			price += oddTargetPrice
		}
	}
	return price
}
