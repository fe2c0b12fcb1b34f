package calendar

import (
	"sort"
	"time"
)

// Entry is one schedule.
type Entry struct {
	Name string
	// From is the start of a single event. It is zero for an entry with a cron.
	From time.Time
	// For is the time that passes from each start to its end, whatever the clocks do. With an until, it is the most that may pass.
	For time.Duration
	// Min and Max are nil for a bound that the entry leaves alone.
	Min, Max *int32

	// cron is nil for a single event, and until for an entry that does not end by the clock.
	cron, until *clockTimes
}

// EndedBy reports whether the entry is a single event that is over at that time.
func (e *Entry) EndedBy(now time.Time, zone *time.Location) bool {
	return e.cron == nil && !now.Before(e.endOf(e.From, zone))
}

func (e *Entry) parks() bool { return e.Max != nil && *e.Max == 0 }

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
	if end := e.endOf(e.lastStart(start, now, zone), zone); end.After(now) {
		return state{active: true, until: end}
	}
	return state{until: e.startAfter(now, zone)}
}

// endOf returns the end of the occurrence that has that start.
func (e *Entry) endOf(start time.Time, zone *time.Location) time.Time {
	latest := start.Add(e.For)
	if e.until == nil {
		return latest
	}
	if e.endsInJump(start.In(zone)) {
		return start
	}
	if end := e.until.after(start, zone); !end.IsZero() && end.Before(latest) {
		return end
	}
	return latest
}

// endsInJump reports whether the clocks have jumped over a start and on to its end, or past it. The next end may be a day away.
func (e *Entry) endsInJump(start time.Time) bool {
	before, after := shownAt(start.Add(-time.Second)), shownAt(start)
	if e.cron == nil || after.Sub(before) <= time.Second {
		return false
	}
	lastMatch := before
	for match := e.cron.next(before); !match.IsZero() && !match.After(after); match = e.cron.next(match) {
		lastMatch = match
	}
	return !e.until.next(lastMatch).After(after)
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
func (e *Entry) startAfter(t time.Time, zone *time.Location) time.Time {
	switch {
	case e.cron != nil:
		return e.cron.after(t, zone)
	case e.From.After(t):
		return e.From
	default:
		return time.Time{}
	}
}

// after returns the first time later than t at which the zone's clocks reach a match, or the zero time.
//
// Given the zone, the cron library would drop a match that the clocks skip, and with it a whole day's replicas.
// So it is asked about one offset from UTC at a time, and such a match falls on the change of the clocks.
func (c *clockTimes) after(t time.Time, zone *time.Location) time.Time {
	t = t.In(zone)
	asked := shownAt(t)
	match := c.next(asked)
	for !match.IsZero() {
		reached, change := match.Add(-offset(t)), offsetEnds(t)
		if change.IsZero() || reached.Before(change) {
			return reached
		}
		t = change
		shown := shownAt(t).Add(-time.Second)
		if !match.After(shown) {
			return change.UTC()
		}
		if shown.Before(asked) {
			// The clocks have gone back, and may show an earlier match again.
			asked, match = shown, c.next(shown)
		}
	}
	return match
}

// shownAt returns what the clocks of t's zone show, as a time in UTC.
func shownAt(t time.Time) time.Time { return t.Add(offset(t)).UTC() }

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// offsetEnds returns a later time up to which t's offset from UTC holds, or the zero time if it holds for ever.
func offsetEnds(t time.Time) time.Time {
	_, end := t.ZoneBounds()
	if !end.IsZero() && !end.After(t) {
		// Where a zone is given by a rule, ZoneBounds ends a leap year one day early.
		return end.Add(day)
	}
	return end
}
