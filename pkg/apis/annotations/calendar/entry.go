package calendar

import (
	"sort"
	"time"

	"github.com/robfig/cron/v3"
)

// Entry is one schedule.
type Entry struct {
	Name string
	// From is the start of a single event. It is zero for an entry with a cron.
	From time.Time
	// For is the time that passes from each start to its end, whatever the clocks do.
	For time.Duration
	// Min and Max are nil for a bound that the entry leaves alone.
	Min, Max *int32

	// cron is evaluated in UTC, on times that stand for what the zone's clocks show.
	cron *cron.SpecSchedule
}

// EndedBy reports whether the entry is a single event that is over at that time.
func (e *Entry) EndedBy(now time.Time) bool { return e.cron == nil && !now.Before(e.From.Add(e.For)) }

// state is whether an entry is active. That holds at least until the given time, or for ever if it is zero.
type state struct {
	active bool
	until  time.Time
}

func (e *Entry) stateAt(now time.Time, zone *time.Location) state {
	start := e.startAfter(now.Add(-e.For), zone)
	if start.IsZero() || start.After(now) {
		return state{until: start}
	}
	return state{active: true, until: e.lastStart(start, now, zone).Add(e.For)}
}

// lastStart returns the last start up to now, given an earlier one. It bisects, since a cron may start every minute for a year.
func (e *Entry) lastStart(earlier, now time.Time, zone *time.Location) time.Time {
	after := func(seconds int) time.Time { return earlier.Add(time.Duration(seconds) * time.Second) }
	noneFollows := func(seconds int) bool {
		next := e.startAfter(after(seconds), zone)
		return next.IsZero() || next.After(now)
	}
	if noneFollows(0) {
		return earlier
	}
	return after(sort.Search(int(now.Sub(earlier)/time.Second), noneFollows))
}

// startAfter returns the first start that is later than t, or the zero time.
//
// Given the zone, the cron library would drop a start that the clocks skip, and with it a whole day's replicas.
// So it is asked about one offset from UTC at a time, and such a start falls on the change of the clocks.
func (e *Entry) startAfter(t time.Time, zone *time.Location) time.Time {
	if e.cron == nil {
		if e.From.After(t) {
			return e.From
		}
		return time.Time{}
	}
	t = t.In(zone)
	asked := t.Add(offset(t))
	match := e.cron.Next(asked)
	for !match.IsZero() {
		start, change := match.Add(-offset(t)), offsetEnds(t)
		if change.IsZero() || start.Before(change) {
			return start.UTC()
		}
		t = change
		shown := t.Add(offset(t) - time.Second)
		if !match.After(shown) {
			return change.UTC()
		}
		if shown.Before(asked) {
			// The clocks have gone back, and may show an earlier match again.
			asked, match = shown, e.cron.Next(shown)
		}
	}
	return match
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// offsetEnds returns a later time up to which t's offset from UTC holds, or the zero time if it holds for ever.
func offsetEnds(t time.Time) time.Time {
	_, end := t.ZoneBounds()
	if !end.IsZero() && !end.After(t) {
		// Where a zone is given by a rule, ZoneBounds ends a leap year one day early.
		return end.Add(24 * time.Hour)
	}
	return end
}
