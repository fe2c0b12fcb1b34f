package fetch

import (
	"context"
	"errors"
	"time"
)

// A query that hangs must not keep its slot from the others. But one that is slow because its backend is busy must, or we
// would add to the load. So overdue queries leave their slots one at a time, until it is clear that they hang.

const (
	minPatience = time.Second
	// probeInterval is how long nothing must have ended before one more query is tried.
	probeInterval = 2 * time.Second
	// maxOverdue is how many go on without a slot. Each holds one of the API server's seats, so any more are given up.
	maxOverdue = 12
	// stallMemory is how long a finding about overdue queries holds.
	stallMemory   = time.Minute
	checkInterval = 250 * time.Millisecond
)

var errGivenUp = errors.New("the query was given up, since many like it hang and others were waiting")

// flight is a query that awaits its answer. The backend's lock guards it.
type flight struct {
	namespace string
	before    lastTry
	sent      time.Time
	giveUp    context.CancelCauseFunc
	check     *time.Timer
	// retakeSlot is set once it has left its slot.
	retakeSlot func()
}

// stalls is what a backend knows of queries that take longer than they did.
type stalls struct {
	withoutSlot int
	// moved is when a slot last came free.
	moved time.Time
	// Until hangUntil, overdue queries are taken to hang. Until slowUntil, they may be as slow as one that was answered.
	hangUntil, slowUntil time.Time
	slowAnswer           time.Duration
}

func (s *stalls) overdue(f *flight) bool {
	expected := time.Duration(0)
	if !f.before.failed {
		expected = f.before.took
	}
	if time.Now().Before(s.slowUntil) {
		expected = max(expected, s.slowAnswer)
	}
	return time.Since(f.sent) >= max(minPatience, 2*expected)
}

// takeOff returns the number of queries that hold a slot.
func (b *backend) takeOff(f *flight) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inFlight[f] = struct{}{}
	f.check = time.AfterFunc(minPatience, func() { b.checkOn(f) })
	return len(b.inFlight) - b.stalls.withoutSlot
}

func (b *backend) checkOn(f *flight) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s, now := &b.stalls, time.Now()
	if _, flying := b.inFlight[f]; !flying {
		return
	}
	probe := min(now.Sub(s.moved), now.Sub(f.sent)) >= probeInterval
	switch {
	case b.Waiting() == 0 || !s.overdue(f) || !probe && now.After(s.hangUntil):
		f.check.Reset(checkInterval)
	case s.withoutSlot < maxOverdue || f.before.hung():
		s.withoutSlot++
		s.moved, f.retakeSlot = now, b.Vacate(f.namespace)
	case now.Before(s.hangUntil):
		f.giveUp(errGivenUp)
	default:
		f.check.Reset(checkInterval)
	}
}

// land needs the lock.
func (b *backend) land(f *flight, try lastTry) {
	s, now := &b.stalls, time.Now()
	f.check.Stop()
	delete(b.inFlight, f)
	s.moved = now
	if f.retakeSlot != nil {
		s.withoutSlot--
		f.retakeSlot()
	}
	if try.failed {
		if try.took >= queryTimeout/2 {
			s.hangUntil = now.Add(stallMemory)
		}
		return
	}
	slowerThanBefore := f.before.failed || try.took > 2*f.before.took
	if slowerThanBefore && (try.took >= s.slowAnswer || now.After(s.slowUntil)) {
		s.slowAnswer, s.slowUntil = try.took, now.Add(stallMemory)
	}
	for other := range b.inFlight {
		// A backend that is only busy would not have answered a later query first.
		if other.sent.Before(f.sent) && s.overdue(other) {
			s.hangUntil = now.Add(stallMemory)
		}
	}
}
