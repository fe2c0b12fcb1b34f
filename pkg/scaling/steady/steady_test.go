package steady

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// signal has the spread of random arrivals, in some unit.
type signal struct {
	Average
	random *rand.Rand
	unit   float64
	now    time.Time
}

func (s *signal) run(rate float64, seconds int) (last, highest float64) {
	for range seconds {
		s.now = s.now.Add(time.Second)
		last = s.Add(s.now, s.unit*(rate+math.Sqrt(rate)*s.random.NormFloat64()), OfRates).Mean()
		highest = max(highest, last)
	}
	return last / s.unit, highest / s.unit
}

func TestChanceIsAveragedAndARiseIsNot(t *testing.T) {
	for seed, unit := range []float64{1, 1e-3, 1500, 1e9} {
		s := &signal{random: rand.New(rand.NewPCG(uint64(seed), 0)), unit: unit}
		s.run(160, 100)
		if _, highest := s.run(160, 3600); highest > 1.05*160 {
			t.Errorf("in units of %v, an hour at 160 peaks at %.0f", unit, highest)
		}
		if last, _ := s.run(320, 1); last < 270 {
			t.Errorf("in units of %v, a second at 320 reads as %.0f", unit, last)
		}
		s.run(320, 100)
		if last, _ := s.run(0, 2); last < 300 {
			t.Errorf("in units of %v, two idle seconds take 320 to %.0f", unit, last)
		}
		if last, _ := s.run(0, 75); last != 0 {
			t.Errorf("in units of %v, an idle signal reads as %v", unit, last)
		}
		s.run(0, 7200)
		s.run(160, 100)
		if _, highest := s.run(160, 300); highest > 1.05*160 {
			t.Errorf("in units of %v, after an idle night 160 peaks at %.0f", unit, highest)
		}
	}
}

func TestAnExactGaugeIsItsValue(t *testing.T) {
	var a Average
	for second, value := range []float64{-3, -3, 4, 4, 4, 4.5, 4.5} {
		if got := a.Add(time.Unix(int64(second), 0), value, OfGauges).Mean(); got != value {
			t.Errorf("second %d reads %v, want %v", second, got, value)
		}
	}
	if got := a.Add(time.Unix(21, 0), 1, OfGauges).Mean(); got != 1 {
		t.Errorf("a period later it reads %v, want 1", got)
	}
}
