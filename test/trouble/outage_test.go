package trouble

import (
	"slices"
	"time"
)

// This file has the one rule of ours that the judge knows. After metrics have failed without a break for more than half
// of the scale-down window, the window starts again. That costs replicas whenever the first samples are right.
// It is insurance against those that are too low, and the totals of a run show both sides of the trade.

// longOutageEnds returns the moments at which such an outage ends.
func longOutageEnds(moments timeline, window time.Duration) (ends []int) {
	var lasted time.Duration
	for i, m := range moments {
		if m.inOutage {
			lasted += tick
			continue
		}
		if lasted > 0 && window > 0 && 2*(lasted+tick) > window {
			ends = append(ends, i)
		}
		lasted = 0
	}
	return ends
}

// withOutageHolds returns the bar as if stock, too, had put off its scale-down by one window after each long outage of the candidate.
// It changes neither overload nor the truth of the status.
func withOutageHolds(bar, candidate timeline, window time.Duration) timeline {
	delay := int(window / tick)
	for _, end := range longOutageEnds(candidate, window) {
		before := bar
		bar = slices.Clone(bar)
		held := candidate[end-1].replicas
		for i := end; i < len(bar); i++ {
			if i-delay >= end {
				held = min(held, before[i-delay].replicas)
			}
			bar[i].replicas = max(bar[i].replicas, held)
			bar[i].oversized = bar[i].oversized || candidate[i].oversized && candidate[i].replicas <= held
		}
	}
	return bar
}
