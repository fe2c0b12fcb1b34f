package forecast

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	"unsafe"
)

// monday is when every load begins.
var monday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// load gives the demand at a time after monday. NaN is a gap.
type load func(at time.Duration) float64

func flat(time.Duration) float64 { return 1000 }

// learn samples the load from one time up to another, as a controller does.
func (s *Series) learn(l load, from, to, period time.Duration, h Horizon) *Series {
	for at := from; at < to; at += period {
		if demand := l(at); !math.IsNaN(demand) {
			s.Observe(monday.Add(at), demand)
			s.Review(h)
		}
	}
	return s
}

func learned(l load, until time.Duration) *Series {
	return new(Series).learn(l, 0, until, time.Minute, twoMinutes)
}

func pointsOf(s *Series) map[time.Duration]float64 {
	points := map[time.Duration]float64{}
	for at, demand := range s.Points() {
		points[at.Sub(monday)] = demand
	}
	return points
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

func TestPointsHaveTwoWeeksOfPeaks(t *testing.T) {
	for _, unit := range []float64{1, 1e3, 1e18} {
		random, s := rand.New(rand.NewPCG(1, 2)), &Series{}
		peaks := map[time.Duration]float64{}
		for at := time.Duration(0); at < 16*Day; at += 30 * time.Second {
			demand := unit * float64(random.IntN(200))
			s.Observe(monday.Add(at), demand)
			peaks[at.Truncate(time.Minute)] = max(peaks[at.Truncate(time.Minute)], demand)
		}
		points := pointsOf(s)
		if _, found := points[2*Day]; !found || len(points) != keptHours*60 {
			t.Errorf("there are %d points", len(points))
		}
		for at, demand := range points {
			if !near(demand, peaks[at], 0.011) {
				t.Fatalf("at %s: got %g, want %g", at, demand, peaks[at])
			}
		}
	}
}

func TestOnlyShortGapsAreBridged(t *testing.T) {
	s := &Series{}
	s.Observe(monday, 1)
	s.Observe(monday.Add(3*time.Minute), 8)
	s.Observe(monday.Add(time.Hour), 0)
	for _, demand := range []float64{-1, math.NaN(), math.Inf(1), math.MaxFloat64} {
		s.Observe(monday.Add(time.Hour+time.Minute), demand)
	}
	want := map[time.Duration]float64{0: 1, time.Minute: 8, 2 * time.Minute: 8, 3 * time.Minute: 8, time.Hour: 0}
	if got := pointsOf(s); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAClockThatJumpsCostsAtMostAnHour(t *testing.T) {
	for _, wrong := range []time.Time{monday.AddDate(1, 0, 0), monday.AddDate(-1, 0, 0), monday.Add(Day), time.Unix(0, 0), {}, monday.AddDate(9000, 0, 0)} {
		s := learned(nineOClock, 4*Day)
		s.Expect(wrong, 1000, twoMinutes)
		s.Observe(wrong, 1000)
		s.Review(twoMinutes)
		s = restored(t, s).learn(nineOClock, 4*Day, 4*Day+beforeNine, time.Minute, twoMinutes)
		if got, least := len(pointsOf(s)), int((4*Day + beforeNine - time.Hour).Minutes()); got < least {
			t.Errorf("after %s: %d points are left of %d", wrong, got, least)
		}
		expectRise(t, s, 4*Day+beforeNine, 2000)
	}
}

func TestMergeKeepsWhatEitherKnows(t *testing.T) {
	const handover = 3*Day + 20*time.Minute
	stored := learned(nineOClock, handover)
	s := new(Series).learn(nineOClock, handover, 4*Day, time.Minute, twoMinutes)
	s.Merge(stored)
	if !maps.Equal(pointsOf(s), pointsOf(learned(nineOClock, 4*Day))) || s.trust.records[0] != stored.trust.records[0] {
		t.Error("the points or the record differ from those of one series")
	}
	once := s.Clone()
	s.Merge(stored)
	s.Merge(new(Series).learn(flat, 50*Week, 52*Week, time.Hour, twoMinutes))
	if !maps.Equal(pointsOf(s), pointsOf(once)) || s.trust != once.trust {
		t.Error("merging again, or merging the future, changed the series")
	}
}

func TestASeriesFitsItsAllocation(t *testing.T) {
	if size := unsafe.Sizeof(Series{}); size > 21760 {
		t.Errorf("it has %d bytes, so it takes 24 KiB or more", size)
	}
}

func TestAbsurdSamplesDoNotLiftTheirHours(t *testing.T) {
	const usual = 20_000
	var s Series
	began, horizon := time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC), Horizon{Ahead: 2 * time.Minute}
	absurd := []time.Time{began.Add(2*Day + 9*time.Hour + 10*time.Minute), began.Add(5*Day + 9*time.Hour + 40*time.Minute)}
	for at := began; at.Before(began.Add(9 * Day)); at = at.Add(time.Minute) {
		if rise := s.Expect(at, usual, horizon).Rise; rise > 0.12*usual {
			t.Fatalf("at %s a rise of %.0f is expected", at, rise)
		}
		s.Observe(at, usual)
		if slices.Contains(absurd, at) {
			s.Observe(at, 1e15)
		}
		s.Review(horizon)
	}
}
