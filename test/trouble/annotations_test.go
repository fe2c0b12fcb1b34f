package trouble

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
)

// extras are the annotations that stock has nothing like. Each is zero when unset, and times are those of the scenario.
type extras struct {
	pausedUntil                      time.Duration
	fallbackReplicas                 int32
	fallbackAfter, warmUp, lookAhead time.Duration
	// raised is a schedule with a minimum, and lowered is one with a maximum.
	raised, lowered entry
}

type entry struct {
	from, length time.Duration
	replicas     int32
}

func (e extras) annotate(all map[string]string, zero time.Time) {
	at := func(d time.Duration) string { return zero.Add(d).UTC().Format(time.RFC3339) }
	for key, value := range map[string]int{
		annotations.FallbackReplicas: int(e.fallbackReplicas), annotations.FallbackAfterSeconds: int(e.fallbackAfter.Seconds()),
		annotations.WarmUpSeconds: int(e.warmUp.Seconds()), annotations.LookAheadSeconds: int(e.lookAhead.Seconds()),
	} {
		if value > 0 {
			all[key] = strconv.Itoa(value)
		}
	}
	if e.pausedUntil > 0 {
		all[annotations.Paused] = at(e.pausedUntil)
	}
	for bound, s := range map[string]entry{"min": e.raised, "max": e.lowered} {
		if s.replicas > 0 {
			all[annotations.Schedules] += fmt.Sprintf("- {name: %s, from: %q, for: %s, %[1]sReplicas: %[4]d}\n", bound, at(s.from), s.length, s.replicas)
		}
	}
}

// withExtras returns a scenario whose HPAs have some, and its twin with only those that are meant to cost overload:
// a lowered maximum, and a pause that lasts until something happens.
func withExtras(s scenario) (annotated, plain scenario) {
	g := &generator{Rand: rand.New(rand.NewPCG(s.seed, 0))}
	annotated, plain = s.clone(), s.clone()
	for i, w := range s.fleet {
		schedule := func() entry {
			return entry{g.between(0, s.length/2), g.between(30*time.Second, s.length/2), 1 + g.Int32N(w.max)}
		}
		all, costly := &annotated.fleet[i].extras, &plain.fleet[i].extras
		if g.percent(40) {
			all.fallbackReplicas, all.fallbackAfter = 1+g.Int32N(w.max), oneOf(g, 0, 30*time.Second, time.Minute)
		}
		if g.percent(40) {
			all.warmUp = w.startup + oneOf(g, scrapeInterval, 30*time.Second, 2*time.Minute)
		}
		if g.percent(30) {
			all.lookAhead = w.startup + scrapeInterval
		}
		if g.percent(40) {
			all.raised = schedule()
		}
		if g.percent(15) {
			all.lowered = schedule()
			costly.lowered = all.lowered
		}
		if g.percent(20) {
			all.pausedUntil = oneOf(g, 2*tick, g.between(tick, s.length/2))
		}
		if all.pausedUntil > s.firstChange() {
			costly.pausedUntil = all.pausedUntil
		}
	}
	return annotated, plain
}

// firstChange is when the first load or trouble comes.
func (s *scenario) firstChange() time.Duration {
	first := s.length
	for _, t := range s.troubles {
		first = min(first, t.from)
	}
	for _, g := range s.fleet {
		for _, step := range g.load[1:] {
			first = min(first, step.at)
		}
	}
	return first
}

// withBlindWarmUps excuses as much overload as there is time in which every pod is warming up. That is what the
// annotation asks for: a load that is new then looks just like the cost of a start.
func withBlindWarmUps(bar, candidate timeline, _ time.Duration) timeline {
	bar = slices.Clone(bar)
	blind := 0
	for i, m := range candidate {
		if m.allWarming && m.overloaded {
			blind++
		}
		if blind > 0 && m.overloaded && !bar[i].overloaded {
			blind--
			bar[i].overloaded = true
		}
	}
	return bar
}

func TestNeverMoreOverloadedForAnAnnotation(t *testing.T) {
	inParallel(t, *scenarios/3, func(t *testing.T, seed uint64) {
		if isCrowded(seed) {
			return
		}
		annotated, plain := withExtras(generate(seed))
		tr := &trial{t: t, scenario: annotated, losses: possibleLosses(annotated, overload)}
		for round := 0; round < rounds && len(tr.losses) > 0; round++ {
			annotated.round, plain.round = round, round
			phase := phaseOf(seed, round)
			without := run(t, plain, ours, phase)
			tr.candidateRuns = append(tr.candidateRuns, run(t, annotated, ours, phase))
			tr.stockRuns = append(tr.stockRuns, stockRun{period: defaultPeriod, actual: without, bar: without})
			tr.dropDisproved(withBlindWarmUps)
		}
		if len(tr.losses) > 0 {
			t.Errorf("-seed=%d -scenarios=3, where stock stands for ours without the annotations: %s", seed, story(tr, tr.losses[0]))
		}
	})
}
