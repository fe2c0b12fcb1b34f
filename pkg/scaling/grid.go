package scaling

import "time"

// Grid places due times so that the members of a group fall due together, and groups are spread over the global period.
type Grid struct {
	// Epoch is the time that phases are measured from.
	Epoch time.Time
	// Global is the period of an HPA that has none of its own.
	Global time.Duration
}

// Next returns the last point of the phase that is at most one period after start.
// From a point of the phase that is exactly one period. From anywhere else it is less, by under a global period.
func (g Grid) Next(start time.Time, period, phase time.Duration) time.Time {
	step := period
	if period > g.Global {
		step = gcd(period, g.Global)
	}
	past := (start.Sub(g.Epoch)%step - phase%step + step) % step
	return start.Add(period - past)
}

// AfterRescale puts the next sync off to a whole period after one that rescaled, if the grid has it much earlier.
// It would take the samples from before for those of the new count.
func AfterRescale(start, next time.Time, period time.Duration) time.Time {
	if next.Sub(start) < period-period/10 {
		return start.Add(period)
	}
	return next
}

func gcd(a, b time.Duration) time.Duration {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
