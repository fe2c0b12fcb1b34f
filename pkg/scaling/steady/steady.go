// Package steady keeps chance out of a signal that is sampled every second or so. A scale-down window would hold each of its peaks.
package steady

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// The longest averages. A plain HPA sees a gauge, or a rate over a minute, once in 15 s. One that looks at every
// second meets more peaks, so it needs those 15 s on top.
const (
	OfRates  = 75 * time.Second
	OfGauges = 15 * time.Second
)

const (
	// beyondChance is in standard deviations. Chance gets that far once in some days.
	beyondChance = 5
	// noiseMemory is how many samples the noise is learned from. While there are few, the limit is wider by doubt over their number.
	noiseMemory, doubt = 600, 15
	// lesserShare is the mean of the lesser of two successive squared differences, in variances of independent samples.
	lesserShare = 0.9
	// Times that are closer than jitter are the same: such a sample replaces the last.
	jitter = 400 * time.Millisecond
	// The first sample is a rate over firstSeconds. Such an early one has a margin of earlyMargin standard deviations, until it is of manyEvents.
	firstSeconds, earlyMargin, manyEvents = 0.5, 3, 2500
	// largest keeps sums finite.
	largest = 1e30
)

// Average follows one signal. The zero value has no samples.
type Average struct {
	began   time.Time
	samples []sample
	// noise is the variance of a sample's square root, which for random arrivals is the same at any load.
	noise   float64
	learned int
}

// sample stands for the seconds since the one before.
type sample struct {
	at             time.Time
	value, seconds float64
}

// Run is some samples in a row.
type Run struct {
	// integral is the sum of each value times its seconds.
	integral, seconds float64
	Samples           int
	// early is set until the signal has been followed for a whole span.
	early bool
}

// Mean is the run's average over time.
func (r Run) Mean() float64 { return r.integral / r.seconds }

// MarginPercent is how far off a rate of random events may be, while there has been no time to learn their noise.
func (r Run) MarginPercent() int32 {
	if !r.early || r.integral >= manyEvents {
		return 0
	}
	return int32(min(100, 100*earlyMargin/math.Sqrt(max(r.integral, 1))))
}

// Add returns the run of that span, or the run since a rise that chance cannot explain.
func (a *Average) Add(at time.Time, value float64, span time.Duration) Run {
	a.append(at, value)
	a.learn()
	a.samples = slices.DeleteFunc(a.samples, func(s sample) bool { return at.Sub(s.at) > span-jitter })

	limit := beyondChance * math.Sqrt(a.noise) * (1 + doubt/float64(max(a.learned, 1)))
	// The runs are of the last 1, 2, 4 and so on, and of all.
	var shorter []Run
	all := Run{early: at.Sub(a.began) < span}
	for _, s := range slices.Backward(a.samples) {
		all.integral, all.seconds, all.Samples = all.integral+s.value*s.seconds, all.seconds+s.seconds, all.Samples+1
		if all.Samples&(all.Samples-1) != 0 && all.Samples != len(a.samples) {
			continue
		}
		if len(shorter) > 0 {
			// The rise most likely began where the contrast is greatest. A longer run would water it down.
			risen := slices.MaxFunc(shorter, func(a, b Run) int { return cmp.Compare(a.riseIn(all), b.riseIn(all)) })
			if risen.riseIn(all) > limit {
				return risen
			}
		}
		shorter = append(shorter, all)
	}
	return all
}

func (a *Average) append(at time.Time, value float64) {
	if math.IsNaN(value) {
		// Only sums that have overflowed get here.
		value = largest
	}
	s := sample{at, max(-largest, min(value, largest)), firstSeconds}
	switch last := len(a.samples) - 1; {
	case last < 0:
		a.began = at
	case at.Sub(a.samples[last].at) < jitter:
		s.seconds, a.samples = a.samples[last].seconds, a.samples[:last]
	default:
		s.seconds = at.Sub(a.samples[last].at).Seconds()
	}
	a.samples = append(a.samples, s)
}

// riseIn is by how much the run exceeds the rest of a longer one, on the scale of one sample against a known level.
func (r Run) riseIn(longer Run) float64 {
	rest := Run{integral: longer.integral - r.integral, seconds: longer.seconds - r.seconds, Samples: longer.Samples - r.Samples}
	return (root(r.Mean()) - root(rest.Mean())) / math.Sqrt(1/float64(r.Samples)+1/float64(rest.Samples))
}

// learn takes the lesser of the last two changes, so that a step in the load is not mistaken for noise. An idle signal teaches nothing.
func (a *Average) learn() {
	if len(a.samples) < 3 {
		return
	}
	last := a.samples[len(a.samples)-3:]
	if last[0].value == 0 && last[1].value == 0 {
		return
	}
	lesser := min(math.Abs(root(last[2].value)-root(last[1].value)), math.Abs(root(last[1].value)-root(last[0].value)))
	a.learned = min(a.learned+1, noiseMemory)
	a.noise += (lesser*lesser/lesserShare - a.noise) / float64(a.learned)
}

func root(value float64) float64 { return math.Copysign(math.Sqrt(math.Abs(value)), value) }
