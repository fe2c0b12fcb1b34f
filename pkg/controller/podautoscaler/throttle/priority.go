package throttle

import (
	"cmp"
	"time"
)

// Urgency ranks requests across the whole cluster.
type Urgency uint8

const (
	// Critical is for a request that a count depends on.
	Critical Urgency = iota
	// Regular is for a sync's own requests, and for the status of a rescale.
	Regular
	// Routine is for the rest, which gets what the others leave.
	Routine
)

// Priority orders the jobs of a pool: the most urgent first, and within one urgency the oldest.
type Priority struct {
	urgency Urgency
	since   time.Time
}

// Since is the priority of a job that has waited since then.
// A job with a time in the future gives way to others of its urgency, but only until that time.
func (u Urgency) Since(t time.Time) Priority { return Priority{urgency: u, since: t} }

// Compare is negative if p goes before q.
func (p Priority) Compare(q Priority) int {
	return cmp.Or(cmp.Compare(p.urgency, q.urgency), p.since.Compare(q.since))
}

// NoOlderThan returns the priority of a job of the same urgency that joins the queue at that time.
func (p Priority) NoOlderThan(t time.Time) Priority {
	if t.After(p.since) {
		p.since = t
	}
	return p
}
