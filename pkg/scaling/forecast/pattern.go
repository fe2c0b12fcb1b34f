package forecast

import (
	"math"
	"slices"
	"time"
)

// The periods in which a load may repeat, besides an hour.
const (
	Day  = 24 * time.Hour
	Week = 7 * Day
)

// pattern is the guess that the load will rise as it did a whole number of periods ago.
type pattern struct {
	period time.Duration
	// repeats is how many periods it looks back.
	repeats int
	// quorum is how many of those must have had a rise: at most recentRepeats, and never 1, so no single incident is expected again.
	quorum int
	// fullHitRate is the hit rate from which its rises count in full. Below that they count in proportion.
	// It is low for days, since days off are misses. Among so many hours, some have a rise by chance.
	fullHitRate float64
}

// patterns has the one first that explains a rise best, if several expect the same. The stored form depends on their order.
var patterns = [...]pattern{
	{period: Day, repeats: 14, quorum: 2, fullHitRate: 0.45},
	{period: time.Hour, repeats: mostRepeats, quorum: 4, fullHitRate: 0.8},
	{period: Week, repeats: 2, quorum: 2, fullHitRate: 0.45},
}

const (
	mostRepeats = 24
	// alikeShare is the share of the repeats that count: those whose demand was nearest to today's.
	alikeShare = 0.6
	// growth bounds the expected demand, as a multiple of the highest that any repeat reached.
	growth = 1.1
	// The expected rise is at most recentMultiple times the highest of the last recentRepeats. So one that has shrunk or
	// stopped is followed long before it leaves the history, and yet it outlasts a long weekend.
	recentRepeats  = 4
	recentMultiple = 2
	// missShare is the share of a rise below which a day did not have it.
	missShare = 0.25
	// leastRise is the smallest rise that counts, as a share of the demand. Noise and rounding make smaller ones.
	leastRise = 0.05
)

// repeat is what the load did from the same time in an earlier period.
type repeat struct{ from, peak float64 }

func (r repeat) rise() float64 { return r.peak - r.from }

// recall appends the pattern's repeats of a minute, latest first. It leaves out those that fall in a gap.
// It stops at the recent ones if none of those has a rise that counts, since the others then count for nothing.
func (s *Series) recall(repeats []repeat, p *pattern, v view, demand float64) []repeat {
	for n := 1; n <= p.repeats; n++ {
		if len(repeats) == recentRepeats && recentRise(repeats) <= leastRise*demand {
			break
		}
		then := v.before(n, p.period)
		if then+v.span >= v.minute {
			continue
		}
		from, peak := s.at(then), s.highest(then+1, then+v.span)
		if from == missing || peak == missing {
			continue
		}
		// A rise that comes within this minute is still ahead while the demand is nearer to that of the minute before.
		if before := s.at(then - 1); v.underWay && before != missing && before < from && 2*demand < before.demand()+from.demand() {
			from, peak = before, max(peak, from)
		}
		repeats = append(repeats, repeat{from.demand(), peak.demand()})
	}
	return repeats
}

func recentRise(repeats []repeat) (highest float64) {
	for _, r := range repeats[:min(len(repeats), recentRepeats)] {
		highest = max(highest, r.rise())
	}
	return highest
}

// rise returns what the pattern expects on top of the demand, and from how many repeats.
func (s *Series) rise(p *pattern, v view, demand float64) (rise float64, known int) {
	repeats := s.recall(make([]repeat, 0, mostRepeats), p, v, demand)
	known = len(repeats)
	lately := recentRise(repeats)
	if known < p.quorum || lately <= leastRise*demand {
		return 0, known
	}
	var ceiling float64
	for _, r := range repeats {
		ceiling = max(ceiling, growth*r.peak)
	}
	rise = min(usualRise(repeats, p.quorum, demand), ceiling-demand, recentMultiple*lately)
	if rise <= leastRise*demand || p.period == Day && isDayOff(repeats, rise) {
		return 0, known
	}
	return rise, known
}

// isDayOff reports whether a rise keeps to some days of the week, of which today is none. Both weeks must have lacked
// it on this day, and be alike on all others but one, which may have been a holiday.
func isDayOff(days []repeat, rise float64) bool {
	const week = int(Week / Day)
	if len(days) < 2*week {
		return false
	}
	came := func(daysAgo int) bool { return days[daysAgo-1].rise() >= missShare*rise }
	unlike := 0
	for daysAgo := 1; daysAgo < week; daysAgo++ {
		if came(daysAgo) != came(daysAgo+week) {
			unlike++
		}
	}
	return !came(week) && !came(2*week) && unlike <= 1
}

// usualRise returns the rise that a quorum of the repeats reached, among those that began most like the demand.
// A rise that has come early is thus not added again, and a quiet day is not judged by busy ones.
func usualRise(repeats []repeat, quorum int, demand float64) float64 {
	distances := make([]float64, 0, mostRepeats)
	for _, r := range repeats {
		distances = append(distances, math.Abs(r.from-demand))
	}
	slices.Sort(distances)
	alike := max(quorum, int(math.Round(alikeShare*float64(len(repeats)))))
	furthest := distances[alike-1]

	rises := make([]float64, 0, mostRepeats)
	for _, r := range repeats {
		if r.rise() > 0 && math.Abs(r.from-demand) <= furthest {
			rises = append(rises, r.rise())
		}
	}
	if len(rises) < quorum {
		return 0
	}
	slices.Sort(rises)
	return rises[len(rises)-quorum]
}
