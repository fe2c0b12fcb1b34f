package forecast

import (
	"math"
	"slices"
)

// level is demand on a logarithmic scale. Level 0 is one thousandth, and each step is 2.2% more.
type level int16

const (
	stepsPerDoubling = 32

	missing level = -2
	idle    level = -1
	// topLevel is far above any quantity, and far below where sums of demand would overflow.
	topLevel level = 128 * stepsPerDoubling
)

func usable(demand float64) bool { return demand >= 0 && demand <= topLevel.demand() }

func levelOf(demand float64) level {
	if demand < 1 {
		return idle
	}
	return level(math.Round(stepsPerDoubling * math.Log2(demand)))
}

var steps = func() (factors [stepsPerDoubling]float64) {
	for i := range factors {
		factors[i] = math.Exp2(float64(i) / stepsPerDoubling)
	}
	return factors
}()

// demand is 0 for a level that is idle or missing.
func (l level) demand() float64 {
	if l < 0 {
		return 0
	}
	// This is math.Ldexp, less the special cases that take most of its time.
	const exponentShift = 52
	return math.Float64frombits(math.Float64bits(steps[l%stepsPerDoubling]) + uint64(l/stepsPerDoubling)<<exponentShift)
}

// A minute's code is one of the first three, or else its level's distance from the hour's top, counted down from topCode.
const (
	missingCode = iota
	idleCode
	// tooLowCode is for demand under 1/240 of the top. It reads as idle, or one absurd sample would lift its whole hour.
	tooLowCode
	topCode = math.MaxUint8
)

// hour has a byte for each minute.
type hour struct {
	// lap counts the rounds of the ring.
	lap   uint16
	top   level
	codes [60]uint8
}

func (h *hour) empty() bool { return h.codes == [60]uint8{} }

// highest returns the highest level of the minutes from start, up to but without end.
func (h *hour) highest(start, end int) level { return h.decode(slices.Max(h.codes[start:end])) }

func (h *hour) decode(code uint8) level {
	switch code {
	case missingCode:
		return missing
	case idleCode, tooLowCode:
		return idle
	default:
		return h.top - level(topCode-code)
	}
}

func (h *hour) encode(l level) uint8 {
	switch l {
	case missing:
		return missingCode
	case idle:
		return idleCode
	default:
		return uint8(max(tooLowCode, topCode-(h.top-l)))
	}
}

// raise gives a minute the level, unless it has a higher one.
func (h *hour) raise(minute int, l level) {
	if l > h.top {
		old := *h
		h.top = l
		for i, code := range old.codes {
			h.codes[i] = h.encode(old.decode(code))
		}
	}
	h.codes[minute] = max(h.codes[minute], h.encode(l))
}
