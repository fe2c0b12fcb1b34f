package trouble

import (
	"math"
	"slices"
	"testing"
	"time"
)

// A loss stands only if it holds in this many rounds, each with other phases and other luck. Most trials end after one.
const rounds = 8

// trial compares a candidate with stock in one scenario.
type trial struct {
	t        *testing.T
	scenario scenario

	candidateRuns []timelines
	stockRuns     []stockRun
	// losses are those on which each run of the candidate loses to each run of stock, so that no choice of phases explains them.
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
	tr := &trial{t: t, scenario: s, losses: possibleLosses(s)}
	for round := 0; round < rounds && len(tr.losses) > 0; round++ {
		tr.scenario.round = round
		tr.candidateRuns = append(tr.candidateRuns, run(t, tr.scenario, candidate, phaseOf(s.seed, 2*round)))
		tr.runStock(defaultPeriod)
		for _, period := range tr.periodsOfLosers() {
			tr.runStock(period)
		}
		if round > 0 && len(tr.losses) > 0 {
			tr.dropDisproved(withOutageHolds)
			tr.excused = len(tr.losses) == 0
		}
	}
	return tr
}

// possibleLosses has each measure for each HPA, and for each group as a whole. That shows harm which falls on other HPAs in each run.
func possibleLosses(s scenario) (losses []loss) {
	for i := range s.fleet {
		g := &s.fleet[i]
		subjects := slices.Collect(slices.Chunk(g.names(), 1))
		if g.size > 1 {
			subjects = append(subjects, g.names())
		}
		for _, hpas := range subjects {
			for m := range measures {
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
func (tr *trial) runStock(period time.Duration) {
	s := tr.scenario
	flags := defaultFlags
	if period != defaultPeriod {
		flags = flagsToKeep(period)
		s.fleet = slices.DeleteFunc(slices.Clone(s.fleet), func(g group) bool { return g.period != period })
	}
	phase := phaseOf(s.seed, 2*s.round+1)
	actual := run(tr.t, s, flags.start, phase)
	tr.stockRuns = append(tr.stockRuns, stockRun{period: period, actual: actual, bar: actual})
	tr.dropDisproved(withoutExceptions)

	latest := &tr.stockRuns[len(tr.stockRuns)-1]
	for _, twin := range s.twins() {
		if s.round == 0 || len(tr.losses) == 0 {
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

// stands reports whether the loss holds in each pair of runs, and notes the closest pair.
func (tr *trial) stands(l *loss, except exception) bool {
	smallestGap := time.Duration(math.MaxInt64)
	for _, stock := range tr.stockRuns {
		if stock.period != defaultPeriod && stock.period != l.group.period {
			continue
		}
		for _, candidate := range tr.candidateRuns {
			var sum comparison
			for _, name := range l.hpas {
				bar := except(stock.bar[name], candidate[name], l.group.downWindow())
				sum = sum.plus(tr.compare(l.group, candidate[name], stock.actual[name], bar))
			}
			if !sum.loses(l.measure) {
				return false
			}
			if gap := sum.candidate[l.measure] - sum.bar[l.measure]; gap < smallestGap {
				smallestGap, l.closest = gap, sum
			}
		}
	}
	return true
}

func (tr *trial) compare(g *group, candidate, stock, bar timeline) comparison {
	ends := tr.scenario.troubleEnds()
	bar = withNeededReplicas(bar, candidate, g.downWindow())
	return comparison{
		candidate: scoreOf(candidate, ends), stock: scoreOf(stock, ends), bar: scoreOf(bar, ends),
		margin: marginOf(bar, max(defaultPeriod, g.period)),
	}
}
