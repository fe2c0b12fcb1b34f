package fetch

import "time"

const (
	// qpsPerAnswer makes a rate that holds queries back double in a second.
	qpsPerAnswer = 0.7
	// After failures, the rate grows that many times more slowly and the slots not at all, for cautionTime.
	caution     = 50
	cautionTime = time.Minute
	// The limit halves at the third failure within a few dozen answers, and not for one now and then.
	failureMemory, tooManyFailures = 0.97, 2.2
	latencyMemory                  = 0.9
)

// Size is how hard a metrics API is asked.
type Size struct {
	Slots int
	QPS   float64
}

// limit finds the size that a metrics API can bear. It starts at the floor.
type limit struct {
	Size
	floor, ceiling Size
	// An answer says nothing about a size that was set after its query was sent.
	slotsChanged, halved time.Time
	cautiousUntil        time.Time

	// These sums fade with each answer.
	failures, latencies, squares float64
	// usualLatency is the latency when there were last no more queries in flight than at the floor, in seconds.
	usualLatency float64
}

// evidence is what became of one query that was expected to work.
type evidence struct {
	sent, ended time.Time
	failed      bool
	// inFlight counts it too, when it was sent.
	inFlight int
	// oldestInFlight is when the first was sent of those that hold a slot, until now.
	oldestInFlight time.Time
	// These say what holds other queries back, if anything does.
	slotsAreShort, rateIsShort bool
}

func (l *limit) learn(e evidence) {
	l.failures *= failureMemory
	if e.failed {
		l.learnFailure(e)
		return
	}
	// Each query weighs as much as it lasts, so that many quick ones cannot hide those that load the backend.
	took := e.ended.Sub(e.sent).Seconds()
	l.latencies = latencyMemory*l.latencies + took
	l.squares = latencyMemory*l.squares + took*took
	latency := l.squares / max(l.latencies, 1e-9)
	if e.inFlight <= l.floor.Slots {
		l.usualLatency = latency
	}

	cautious := e.ended.Before(l.cautiousUntil)
	switch {
	case latency > 1.5*l.usualLatency+0.25 && e.sent.After(l.slotsChanged):
		l.setSlots(l.Slots/2, e.ended)
	case max(latency, took) > 1.2*l.usualLatency+0.1:
	case e.rateIsShort && cautious:
		l.QPS = min(l.QPS+qpsPerAnswer/caution, l.ceiling.QPS)
	case e.rateIsShort:
		l.QPS = min(l.QPS+qpsPerAnswer, l.ceiling.QPS)
	case e.slotsAreShort && !cautious && e.oldestInFlight.After(l.slotsChanged):
		// Slots that go unused would not have been tried. One namespace can use half of them.
		l.setSlots(max(l.Slots, min(l.Slots+1, 2*e.inFlight+2)), e.ended)
	}
}

func (l *limit) learnFailure(e evidence) {
	if e.sent.Before(l.halved) {
		return
	}
	l.failures++
	if l.failures > tooManyFailures {
		l.failures, l.halved, l.cautiousUntil = 0, e.ended, e.ended.Add(cautionTime)
		l.QPS = max(l.QPS/2, l.floor.QPS)
		l.setSlots(l.Slots/2, e.ended)
	}
}

func (l *limit) setSlots(slots int, now time.Time) {
	l.Slots, l.slotsChanged = min(max(slots, l.floor.Slots), l.ceiling.Slots), now
}
