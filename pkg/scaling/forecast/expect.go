package forecast

import "time"

const (
	// spareMinutes are added to the time ahead, because a rise does not come at quite the same time in each period.
	spareMinutes = 1
	// settledMinutes is how far back demand counts as reached already, so that a return to it is no news.
	settledMinutes = 10
)

// Horizon says how to look ahead.
type Horizon struct {
	Ahead time.Duration
	// Zone is the one whose days and weeks the load follows. Nil means UTC.
	Zone *time.Location
}

// span is the number of minutes after the present one that count.
func (h Horizon) span() int64 { return int64((h.Ahead+time.Minute-1)/time.Minute) + spareMinutes }

// Forecast is what a series expects.
type Forecast struct {
	// Rise is how much more demand to be ready for. It is never negative.
	Rise float64
	// Period and Repeats say what a Rise comes from: the same time in that many earlier hours, days or weeks.
	Period  time.Duration
	Repeats int
	// Reliable is set if most of what that pattern has expected came.
	Reliable bool
	// Learning is set if too few days have a sample at this time to show a daily pattern.
	Learning bool
}

// Expect returns the highest rise from the present demand that any pattern expects, as far as that has been right.
// For one demand, the answer is the same throughout a minute. It does not change the series.
func (s *Series) Expect(now time.Time, demand float64, h Horizon) Forecast {
	var f Forecast
	if !usable(demand) {
		return f
	}
	v := h.from(minuteOf(now))
	v.underWay = true
	for i := range patterns {
		p := &patterns[i]
		rise, known := s.rise(p, v, demand)
		if p.period == Day {
			f.Learning = known < p.quorum
		}
		rise, reliable := s.trust.recordOf(i, v.minute).trusted(rise, p.fullHitRate)
		if rise > f.Rise {
			f.Rise, f.Period, f.Repeats, f.Reliable = rise, p.period, known, reliable
		}
	}
	return f
}

// settled returns the highest demand of the last minutes, given that of this one.
func (s *Series) settled(minute int64, demand float64) float64 {
	return max(demand, s.highest(minute-settledMinutes+1, minute-1).demand())
}

// view is a horizon from one minute.
type view struct {
	minute, span int64
	zone         *time.Location
	// underWay is set if the minute is not over, so that its own peak may still come.
	underWay bool
	// offset is the zone's, in seconds. It has not changed after the minute offsetSince.
	offset      int
	offsetSince int64
}

func (h Horizon) from(minute int64) view {
	v := view{minute: minute, span: h.span(), zone: h.Zone}
	if h.Zone != nil {
		local := time.Unix(minute*60, 0).In(h.Zone)
		since, _ := local.ZoneBounds()
		_, v.offset = local.Zone()
		v.offsetSince = minuteOf(since)
	}
	return v
}

// before returns the minute n periods earlier. Days and weeks go by the zone's clocks, also where those have changed.
func (v view) before(n int, period time.Duration) int64 {
	then := v.minute - int64(n)*int64(period/time.Minute)
	if v.zone == nil || period < Day || then >= v.offsetSince {
		return then
	}
	_, offset := time.Unix(then*60, 0).In(v.zone).Zone()
	return then + int64(v.offset-offset)/60
}
