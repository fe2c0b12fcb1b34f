package calendar

import (
	"slices"
	"time"
)

// Moment is a calendar at one time. It is immutable outside this package.
type Moment struct {
	calendar *Calendar
	states   []state
	// Neither time has a monotonic reading, so a clock that is set shows.
	since, edge time.Time
}

// MomentAt evaluates every entry.
func (c *Calendar) MomentAt(now time.Time) *Moment {
	m := &Moment{calendar: c, states: make([]state, len(c.Entries)), since: now.Round(0)}
	for i := range m.states {
		m.states[i] = c.Entries[i].stateAt(now, c.Zone)
	}
	m.edge = firstEdge(m.states)
	return m
}

// Calendar returns what this is a moment of.
func (m *Moment) Calendar() *Calendar { return m.calendar }

// Bounds returns the bounds in force.
func (m *Moment) Bounds(base Base) Bounds { return m.calendar.bounds(base, m.states) }

// Edge returns the first time at which the bounds may be others, or the zero time.
func (m *Moment) Edge() time.Time { return m.edge }

// Covers reports whether the bounds are sure to be the same at that time.
func (m *Moment) Covers(t time.Time) bool {
	return !t.Before(m.since) && (m.edge.IsZero() || t.Before(m.edge))
}

// MovedTo returns the calendar at another time. For a later one it evaluates only the entries that have had an edge,
// so that those with frequent edges do not multiply the cost of the others.
func (m *Moment) MovedTo(now time.Time) *Moment {
	if now.Before(m.since) {
		return m.calendar.MomentAt(now)
	}
	moved := &Moment{calendar: m.calendar, states: slices.Clone(m.states)}
	moved.advance(now)
	return moved
}

// advance returns the number of entries that it had to evaluate.
func (m *Moment) advance(now time.Time) (evaluated int) {
	for i, s := range m.states {
		if !s.until.IsZero() && !now.Before(s.until) {
			m.states[i] = m.calendar.Entries[i].stateAt(now, m.calendar.Zone)
			evaluated++
		}
	}
	m.since, m.edge = now.Round(0), firstEdge(m.states)
	return evaluated
}

func firstEdge(states []state) (edge time.Time) {
	for _, s := range states {
		if !s.until.IsZero() && (edge.IsZero() || s.until.Before(edge)) {
			edge = s.until
		}
	}
	return edge
}
