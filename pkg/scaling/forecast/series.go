// Package forecast remembers a metric's total demand, and tells from it what rise to expect.
// It has no clock, and knows nothing of replicas.
package forecast

import (
	"iter"
	"math"
	"time"
)

const (
	// keptHours is two weeks and a margin. With it, a Series just fits an allocation of 21,760 bytes.
	keptHours = 14*24 + 2
	// longestBridge is the longest time between two samples, in minutes, that is not left as a gap.
	longestBridge = 15
	// lastMinute is the last that an hour's lap can tell apart, in the year 4496.
	lastMinute = (math.MaxUint16+1)*keptHours*60 - 1
)

// Series has the highest demand of each minute of the last two weeks, and how right each pattern has been.
// Demand is in thousandths. The zero value is empty. It is not safe for concurrent use.
//
// Minutes and hours are counted from the Unix epoch.
type Series struct {
	// hours is a ring. Each entry knows which hour it holds, so a clock that jumps overwrites no other.
	hours [keptHours]hour
	// latest is the minute of the last sample.
	latest int64
	trust  trust
}

func minuteOf(t time.Time) int64 { return t.Unix() / 60 }

// Observe adds a sample. It ignores one that is negative or no number.
//
// The sample also stands for a few minutes before it that have none, since a rise may have come in any of those.
func (s *Series) Observe(at time.Time, demand float64) {
	minute := minuteOf(at)
	if !usable(demand) || at.Unix() < 0 || minute > lastMinute {
		return
	}
	first := minute
	if step := minute - s.latest; step > 1 && step <= longestBridge && s.at(s.latest) != missing {
		first = s.latest + 1
	}
	l := levelOf(demand)
	for m := first; m <= minute; m++ {
		s.put(m, l)
	}
	s.latest = minute
}

func (s *Series) put(minute int64, l level) {
	number := minute / 60
	h, lap := &s.hours[number%keptHours], uint16(number/keptHours)
	if h.lap != lap {
		*h = hour{lap: lap}
	}
	h.raise(int(minute%60), l)
}

// hourOf returns nil if the ring does not hold the minute's hour.
func (s *Series) hourOf(minute int64) *hour {
	if minute < 0 {
		return nil
	}
	number := uint64(minute) / 60
	if h := &s.hours[number%keptHours]; uint64(h.lap) == number/keptHours {
		return h
	}
	return nil
}

func (s *Series) at(minute int64) level { return s.highest(minute, minute) }

// highest returns the highest level from the first minute to the last.
func (s *Series) highest(first, last int64) level {
	top := missing
	for first = max(first, 0); first <= last; {
		start := first % 60
		end := min(60, start+last-first+1)
		if h := s.hourOf(first); h != nil {
			top = max(top, h.highest(int(start), int(end)))
		}
		first += end - start
	}
	return top
}

// numberAt returns which hour an entry of the ring holds.
func (s *Series) numberAt(index int) int64 { return int64(s.hours[index].lap)*keptHours + int64(index) }

// Points returns the highest demand of each minute that has a sample, oldest first and to about 1%.
// Demand under 1/240 of the highest in its hour counts as none.
func (s *Series) Points() iter.Seq2[time.Time, float64] {
	return func(yield func(time.Time, float64) bool) {
		for m := (s.latest/60 - keptHours + 1) * 60; m <= s.latest; m++ {
			if l := s.at(m); l != missing && !yield(time.Unix(m*60, 0).UTC(), l.demand()) {
				return
			}
		}
	}
}

// Clone returns a copy that shares nothing.
func (s *Series) Clone() *Series { return new(*s) }

// Merge adds what another series of the same metric knows. Doing so twice changes nothing.
func (s *Series) Merge(other *Series) {
	if s.at(s.latest) == missing {
		s.latest = other.latest
	}
	for i := range other.hours {
		theirs, number := &other.hours[i], other.numberAt(i)
		age := s.latest/60 - s.numberAt(i)
		isRecent := !s.hours[i].empty() && age >= 0 && age < keptHours
		if theirs.empty() || isRecent && s.numberAt(i) != number {
			continue
		}
		for m := range 60 {
			s.put(number*60+int64(m), theirs.highest(m, m+1))
		}
	}
	s.trust.merge(&other.trust)
}
