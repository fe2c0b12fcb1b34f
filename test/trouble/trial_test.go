package trouble

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"
)

// A loss stands only if it holds in this many rounds, each with other phases. Most trials end after one.
const rounds = 8

// trial compares a candidate with stock in one scenario.
type trial struct {
	t         *testing.T
	scenario  scenario
	candidate controller
	// records are by the name of an HPA or of a group.
	records map[string]*record
}

// judge returns the candidate's losses.
func judge(t *testing.T, s scenario, candidate controller, rounds int) []loss {
	tr := &trial{t: t, scenario: s, candidate: candidate, records: map[string]*record{}}
	var losses []loss
	for round := range rounds {
		tr.runCandidate(phaseOf(s.seed, 2*round))
		stockPhase := phaseOf(s.seed, 2*round+1)
		tr.runStock(defaultPeriod, stockPhase, round > 0)
		losses = tr.losses()
		for _, period := range tr.periodsOf(losses) {
			tr.runStock(period, stockPhase, round > 0)
			losses = tr.losses()
		}
		if len(losses) == 0 {
			break
		}
	}
	return losses
}

// phaseOf spreads any number of runs evenly over the period.
func phaseOf(seed uint64, run int) float64 {
	_, phase := math.Modf(chance(seed, "phase", 0) + float64(run)*math.Phi)
	return phase
}

// periodsOf returns the periods of their own that the losers have.
// Whoever sets one may expect what stock does by default, or what it does with that period as its flag.
func (tr *trial) periodsOf(losses []loss) (periods []time.Duration) {
	for _, g := range tr.scenario.fleet {
		lost := slices.ContainsFunc(losses, func(l loss) bool { return l.group == g.name })
		if lost && g.period != 0 && g.period != defaultPeriod && !slices.Contains(periods, g.period) {
			periods = append(periods, g.period)
		}
	}
	return periods
}

func (tr *trial) record(subject string) *record {
	tr.records[subject] = cmp.Or(tr.records[subject], &record{})
	return tr.records[subject]
}

// scores returns the score of each HPA of the group, and their average under the group's name.
func (tr *trial) scores(g *group, timelines map[string]timeline) map[string]score {
	scores := map[string]score{}
	var average score
	for number := range g.size {
		name := g.nameOf(g.first + number)
		scores[name] = scoreOf(timelines[name], tr.scenario.troubleEnds())
		for m, value := range scores[name] {
			average[m] += value / time.Duration(g.size)
		}
	}
	scores[g.name] = average
	return scores
}

func (tr *trial) runCandidate(phase float64) {
	timelines := run(tr.t, tr.scenario, tr.candidate, phase)
	for _, g := range tr.scenario.fleet {
		for subject, s := range tr.scores(&g, timelines) {
			r := tr.record(subject)
			r.candidate = append(r.candidate, s)
		}
	}
}

// runStock can skip the runs that take away stock's luck, which only makes the bar higher.
func (tr *trial) runStock(period time.Duration, phase float64, withoutLuck bool) {
	actual := run(tr.t, tr.scenario, stock(period, defaultWindow), phase)
	unlucky := actual
	if withoutLuck {
		for _, twin := range tr.scenario.twins() {
			timelines := run(tr.t, twin, stock(period, defaultWindow), phase)
			for name := range timelines {
				timelines[name] = worseOf(timelines[name], unlucky[name])
			}
			unlucky = timelines
		}
	}
	for _, g := range tr.scenario.fleet {
		if period != defaultPeriod && period != g.period {
			continue
		}
		unluckyScores := tr.scores(&g, unlucky)
		for subject, s := range tr.scores(&g, actual) {
			r := tr.record(subject)
			r.stock = append(r.stock, reference{actual: s, unlucky: unluckyScores[subject]})
		}
	}
}

// twins are the scenario without its trouble, and with errors in place of NaN. Where stock does better than in a twin, it was lucky:
// trouble made it add replicas just before the load rose, or a NaN made it remove some just after the load fell.
func (s scenario) twins() (twins []scenario) {
	if len(s.troubles) > 0 {
		calm := s.clone()
		calm.troubles = nil
		twins = append(twins, calm)
	}
	honest := s.clone()
	for i := range honest.troubles {
		if t := &honest.troubles[i]; t.kind == metricsNaN {
			t.kind, t.level = metricsFail, 1
		}
	}
	if !slices.Equal(honest.troubles, s.troubles) {
		twins = append(twins, honest)
	}
	return twins
}

// losses judges each HPA, and each group's average, which shows harm that falls on other HPAs in each run.
func (tr *trial) losses() (losses []loss) {
	for _, g := range tr.scenario.fleet {
		var subjects []string
		for number := range g.size {
			subjects = append(subjects, g.nameOf(g.first+number))
		}
		for _, subject := range append(subjects, g.name) {
			for m := range measures {
				if r := tr.records[subject]; r.alwaysLoses(m) {
					losses = append(losses, r.lossOn(m, subject, g.name))
				}
			}
		}
	}
	return losses
}
