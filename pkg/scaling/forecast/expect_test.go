package forecast

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"
)

const beforeNine = 9*time.Hour - 2*time.Minute

var twoMinutes = Horizon{Ahead: 2 * time.Minute}

// burst triples the demand for half an hour from a time of each day that is chosen.
func burst(start func(day int) (time.Duration, bool)) load {
	return func(at time.Duration) float64 {
		if begins, chosen := start(int(at / Day)); chosen && at%Day >= begins && at%Day < begins+30*time.Minute {
			return 3000
		}
		return 1000
	}
}

func atNine(chosen func(day int) bool) load {
	return burst(func(day int) (time.Duration, bool) { return 9 * time.Hour, chosen(day) })
}

var nineOClock = atNine(func(int) bool { return true })

func noisy(l load) load {
	random := rand.New(rand.NewPCG(1, 2))
	return func(at time.Duration) float64 { return l(at) * (1 + 0.02*random.NormFloat64()) }
}

// expectRise checks the rise from a demand of 1000.
func expectRise(t *testing.T, s *Series, at time.Duration, want float64) Forecast {
	t.Helper()
	f := s.Expect(monday.Add(at), 1000, twoMinutes)
	if !near(f.Rise, want, 0.1) {
		t.Errorf("on day %d at %s: got %+v, want a rise of %g", at/Day, at%Day, f, want)
	}
	return f
}

// readyDays has a character for each day: # if the whole burst was expected just before nine, + if a part, and . if none.
func readyDays(l load, days int, period time.Duration) string {
	var ready []byte
	s, from := &Series{}, time.Duration(0)
	for day := range days {
		at := (time.Duration(day)*Day + beforeNine).Truncate(period)
		s.learn(l, from, at, period, twoMinutes)
		from = at
		switch rise := s.Expect(monday.Add(at), 1000, twoMinutes).Rise; {
		case rise > 1800:
			ready = append(ready, '#')
		case rise > 200:
			ready = append(ready, '+')
		default:
			ready = append(ready, '.')
		}
	}
	return string(ready)
}

func TestNoiseAndSyncPeriodsDoNotHideAPattern(t *testing.T) {
	for _, period := range []time.Duration{5 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute} {
		if got := readyDays(noisy(nineOClock), 6, period); got != "..####" {
			t.Errorf("with a sync every %s: got %s", period, got)
		}
	}
}

func TestARiseIsExpectedOnlyJustBeforeIt(t *testing.T) {
	s := learned(noisy(nineOClock), 5*Day)
	for at := 5 * Day; at < 6*Day; at += time.Minute {
		f := s.Expect(monday.Add(at), nineOClock(at), twoMinutes)
		due := at%Day >= beforeNine-time.Minute && at%Day < 9*time.Hour
		if due && (f.Period != Day || f.Repeats != 5 || f.Learning) || due != (f.Rise > 400) {
			t.Errorf("at %s: got %+v", at%Day, f)
		}
		s.learn(nineOClock, at, at+time.Minute, time.Minute, twoMinutes)
	}
}

func TestARiseIsExpectedInItsOwnMinuteUntilItIsMeasured(t *testing.T) {
	const nine = 5*Day + 9*time.Hour
	s := learned(nineOClock, nine)
	expectRise(t, s, nine+20*time.Second, 2000)
	if f := s.Expect(monday.Add(nine+40*time.Second), 2500, twoMinutes); f.Rise != 0 {
		t.Errorf("once it has come, %+v is added", f)
	}
}

func TestAnHourlyPatternNeedsFourHours(t *testing.T) {
	hourly := func(at time.Duration) float64 {
		if at%time.Hour >= 30*time.Minute && at%time.Hour < 35*time.Minute {
			return 3000
		}
		return 1000
	}
	const before = 28 * time.Minute
	expectRise(t, learned(hourly, 3*time.Hour+before), 3*time.Hour+before, 0)
	if f := expectRise(t, learned(hourly, 4*time.Hour+before), 4*time.Hour+before, 2000); f.Period != time.Hour || !f.Learning {
		t.Errorf("got %+v", f)
	}
}

func TestALongIncidentLeavesNoHabit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	incident := func(at time.Duration) float64 {
		if at >= 3*Day && at < 3*Day+10*time.Hour {
			return 1000 + 20000*random.Float64()
		}
		return 1000
	}
	s := learned(incident, 3*Day+14*time.Hour)
	for at := 3*Day + 14*time.Hour; at < 12*Day && !t.Failed(); at += time.Minute {
		expectRise(t, s, at, 0)
		s.learn(flat, at, at+time.Minute, time.Minute, twoMinutes)
	}
}

func TestAPatternThatIsMostlyWrongLosesItsSay(t *testing.T) {
	// Bursts at random times often meet on two days, which says nothing about a third.
	random := rand.New(rand.NewPCG(1, 2))
	chance := func(time.Duration) float64 {
		if random.IntN(100) == 0 {
			return 3000
		}
		return 1000
	}
	s := learned(chance, 10*Day)
	credulous := s.Clone()
	credulous.trust = trust{}
	raised := func(s *Series) (minutes int) {
		for at := 10 * Day; at < 11*Day; at += time.Minute {
			if s.Expect(monday.Add(at), 1000, twoMinutes).Rise > 0 {
				minutes++
			}
		}
		return minutes
	}
	if raised(s) != 0 || raised(credulous) < 20 {
		t.Errorf("it expects a rise in %d minutes, and in %d without its record", raised(s), raised(credulous))
	}
}

func TestTheRiseIsAddedUpToABound(t *testing.T) {
	s := learned(nineOClock, 3*Day)
	for demand, want := range map[float64]float64{0: 2000, 500: 2000, 2000: 1300, 3300: 0, 50000: 0} {
		if got := s.Expect(monday.Add(3*Day+beforeNine), demand, twoMinutes).Rise; !near(got, want, 0.03) {
			t.Errorf("from %g: got %g, want %g", demand, got, want)
		}
	}
}

func TestDaysFollowTheClocksOfTheZone(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	local := func(at time.Duration) float64 {
		hour, minute, _ := monday.Add(at).In(berlin).Clock()
		return nineOClock(time.Duration(60*hour+minute) * time.Minute)
	}
	h := Horizon{Ahead: 2 * time.Minute, Zone: berlin}
	for _, change := range []time.Time{time.Date(2026, 3, 29, 8, 58, 0, 0, berlin), time.Date(2026, 10, 25, 8, 58, 0, 0, berlin)} {
		at := change.Sub(monday)
		s := new(Series).learn(local, at-4*Day-2*time.Hour, at-2*time.Hour, time.Minute, h)
		for shift, want := range map[time.Duration]float64{-time.Hour: 0, 0: 2000, time.Hour: 0} {
			if got := s.Expect(change.Add(shift), 1000, h).Rise; !near(got, want, 0.03) {
				t.Errorf("at %s: got %g, want %g", change.Add(shift), got, want)
			}
		}
	}
}

// BenchmarkMinute is the work of four syncs, with two weeks of history.
func BenchmarkMinute(b *testing.B) {
	for _, h := range []Horizon{twoMinutes, {Ahead: time.Hour}} {
		b.Run(h.Ahead.String(), func(b *testing.B) {
			l := noisy(nineOClock)
			s, at := learned(l, 2*Week), 2*Week
			b.ReportAllocs()
			for b.Loop() {
				for range 4 {
					now, demand := monday.Add(at), l(at)
					s.Expect(now, demand, h)
					s.Observe(now, demand)
					s.Review(h)
					at += 15 * time.Second
				}
			}
		})
	}
}
