package trouble

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"
)

// A loss stands only if it holds against this many runs of stock, each with other phases and other luck. Most trials end after one.
const rounds = 8

// trial compares a candidate with stock in one scenario.
type trial struct {
	t        *testing.T
	scenario scenario

	candidateRuns []timelines
	stockRuns     []stockRun
	// losses are those that no choice of phases explains.
	losses []loss
	// excused is set if only the exception for a long outage ended the trial.
	excused bool
}

type stockRun struct {
	period time.Duration
	// bar is actual without what luck gave it.
	actual, bar timelines
}

func judge(t *testing.T, s scenario, candidate controller) *trial {
	tr := &trial{t: t, scenario: s, losses: possibleLosses(s, overload, replicaTime, recovery, untrueStatus)}
	for round := 0; round < rounds && len(tr.losses) > 0; round++ {
		tr.scenario.round = round
		tr.playRound(candidate)
		if round > 0 && len(tr.losses) > 0 {
			tr.dropDisproved(withOutageHolds)
			tr.excused = len(tr.losses) == 0
		}
	}
	tr.tryEachPhase()
	return tr
}

// tryEachPhase gives stock the luck of the run that lost, at each second of its period. A sync just before a scrape can
// cost either controller minutes, so one run is a gross loss only if stock has no phase that is as bad.
// A loss in every run needs no such proof.
func (tr *trial) tryEachPhase() {
	const phases = int(defaultPeriod / time.Second)
	steady := slices.DeleteFunc(slices.Clone(tr.losses), func(l loss) bool { return !l.always })
	tr.losses = slices.DeleteFunc(tr.losses, func(l loss) bool { return l.always })
	for i := 0; i < phases && len(tr.losses) > 0; i++ {
		tr.scenario.round = tr.losses[0].run
		tr.runStocks((float64(i) + 0.5) / float64(phases))
		tr.dropDisproved(withOutageHolds)
	}
	tr.losses = append(steady, tr.losses...)
}

func (tr *trial) playRound(candidate controller) {
	s := tr.scenario
	tr.candidateRuns = append(tr.candidateRuns, run(tr.t, s, candidate, phaseOf(s.seed, 2*s.round)))
	tr.runStocks(phaseOf(s.seed, 2*s.round+1))
}

func (tr *trial) runStocks(phase float64) {
	tr.runStock(defaultPeriod, phase)
	for _, period := range tr.periodsOfLosers() {
		tr.runStock(period, phase)
	}
}

// possibleLosses has each measure for each HPA, and for each group as a whole. That shows harm which falls on other HPAs in each run.
func possibleLosses(s scenario, judged ...measure) (losses []loss) {
	for i := range s.fleet {
		g := &s.fleet[i]
		subjects := slices.Collect(slices.Chunk(g.names(), 1))
		if g.size > 1 {
			subjects = append(subjects, g.names())
		}
		for _, hpas := range subjects {
			for _, m := range judged {
				losses = append(losses, loss{group: g, hpas: hpas, measure: m})
			}
		}
	}
	return losses
}

// phaseOf spreads any number of runs evenly over the period.
func phaseOf(seed uint64, run int) float64 {
	_, phase := math.Modf(chance(seed, "phase", 0) + float64(run)*math.Phi)
	return phase
}

// periodsOfLosers returns the periods that losers have set for themselves.
// Whoever sets one may expect what stock does by default, or what it does where it keeps that period.
func (tr *trial) periodsOfLosers() (periods []time.Duration) {
	for _, l := range tr.losses {
		if period := l.group.period; period != 0 && period != defaultPeriod && !slices.Contains(periods, period) {
			periods = append(periods, period)
		}
	}
	return periods
}

// runStock runs the twins only if a loss is left without them, and never in the first round. They can only lower the bar.
func (tr *trial) runStock(period time.Duration, phase float64) {
	s := tr.scenario
	flags := defaultFlags
	if period != defaultPeriod {
		flags = flagsToKeep(period)
		s.fleet = slices.DeleteFunc(slices.Clone(s.fleet), func(g group) bool { return g.period != period })
	}
	actual := run(tr.t, s, flags.start, phase)
	tr.stockRuns = append(tr.stockRuns, stockRun{period: period, actual: actual, bar: actual})
	tr.dropDisproved(withoutExceptions)

	latest := &tr.stockRuns[len(tr.stockRuns)-1]
	for _, twin := range s.twins() {
		if len(tr.candidateRuns) == 1 || len(tr.losses) == 0 {
			return
		}
		bar := run(tr.t, twin, flags.start, phase)
		for name := range bar {
			bar[name] = worseOf(bar[name], latest.bar[name])
		}
		latest.bar = bar
		tr.dropDisproved(withoutExceptions)
	}
}

// twins are the scenario without each of its troubles, without all of them, and with metrics that do not lie: a NaN is
// an error or is missing, and no sample is too low.
// Where stock does better than in a twin, it was lucky: trouble made it add replicas just before the load rose,
// or a NaN made it remove some just after the load fell.
func (s scenario) twins() (twins []scenario) {
	add := func(troubles []trouble) {
		twin := s
		twin.troubles = troubles
		known := func(other scenario) bool { return slices.Equal(other.troubles, troubles) }
		if !known(s) && !slices.ContainsFunc(twins, known) {
			twins = append(twins, twin)
		}
	}
	add(nil)
	for i := range s.troubles {
		add(slices.Delete(slices.Clone(s.troubles), i, i+1))
	}
	failing, missing, neverLow := slices.Clone(s.troubles), slices.Clone(s.troubles), slices.Clone(s.troubles)
	for i, t := range s.troubles {
		neverLow[i].lowFor = 0
		if t.kind == metricsNaN {
			failing[i].kind, failing[i].level = metricsFail, 1
			missing[i].kind = metricsMissing
		}
	}
	add(failing)
	add(missing)
	add(neverLow)
	return twins
}

// exception lowers the bar for one run of the candidate.
type exception func(bar, candidate timeline, window time.Duration) timeline

func withoutExceptions(bar, _ timeline, _ time.Duration) timeline { return bar }

func (tr *trial) dropDisproved(except exception) {
	var left []loss
	for _, l := range tr.losses {
		if tr.stands(&l, except) {
			left = append(left, l)
		}
	}
	tr.losses = left
}

// stands reports whether each run of the candidate loses to all of stock's, or one of them does so grossly.
func (tr *trial) stands(l *loss, except exception) bool {
	gross := false
	l.always = true
	for run := range tr.candidateRuns {
		pairs := tr.beside(l, run, except)
		losesToAll := func(margins time.Duration) bool {
			return !slices.ContainsFunc(pairs, func(c comparison) bool { return !c.loses(l.measure, margins) })
		}
		l.always = l.always && losesToAll(1)
		if gross {
			continue
		}
		l.run = run
		l.closest = slices.MaxFunc(pairs, func(a, b comparison) int { return cmp.Compare(a.bar[l.measure], b.bar[l.measure]) })
		// A run that is a moment late for a recovery may have to wait out the next change of load, so one run says little of that.
		gross = l.measure != recovery && losesToAll(grossMargins)
	}
	return gross || l.always
}

// beside compares one run of the candidate with each run of stock.
func (tr *trial) beside(l *loss, run int, except exception) (pairs []comparison) {
	candidate := tr.candidateRuns[run]
	for _, stock := range tr.stockRuns {
		if stock.period != defaultPeriod && stock.period != l.group.period {
			continue
		}
		var sum comparison
		for _, name := range l.hpas {
			bar := except(stock.bar[name], candidate[name], l.group.downWindow())
			sum = sum.plus(tr.compare(l.group, candidate[name], stock.actual[name], bar))
		}
		pairs = append(pairs, sum)
	}
	return pairs
}

func (tr *trial) compare(g *group, candidate, stock, bar timeline) comparison {
	ends := tr.scenario.troubleEnds()
	bar = withNeededReplicas(bar, candidate, g.downWindow())
	return comparison{
		candidate: scoreOf(candidate, ends), stock: scoreOf(stock, ends), bar: scoreOf(bar, ends),
		margin: marginOf(bar, max(defaultPeriod, g.period)),
	}
}
