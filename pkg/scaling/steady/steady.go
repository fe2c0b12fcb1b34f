// Package steady keeps chance out of a signal that is sampled every second or so. A scale-down window would hold each of its peaks.
package steady

import (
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
	// largest keeps sums finite.
	largest = 1e30
)

// Average follows one signal. The zero value has no samples.
type Average struct {
	samples []sample
	// noise is the variance of a sample's square root, which for random arrivals is the same at any load.
	noise   float64
	learned int
}

type sample struct {
	at    time.Time
	value float64
}

// Add returns the longest average, up to that span, that no shorter one exceeds by more than chance. It also returns how many samples that has.
func (a *Average) Add(at time.Time, value float64, span time.Duration) (average float64, samples int) {
	if math.IsNaN(value) {
		// Only sums that have overflowed get here.
		value = largest
	}
	if last := len(a.samples) - 1; last >= 0 && at.Sub(a.samples[last].at) < jitter {
		a.samples = a.samples[:last]
	}
	a.samples = append(a.samples, sample{at, max(-largest, min(value, largest))})
	a.learn()
	a.samples = slices.DeleteFunc(a.samples, func(s sample) bool { return at.Sub(s.at) > span-jitter })

	limit := beyondChance * math.Sqrt(a.noise) * (1 + doubt/float64(max(a.learned, 1)))
	// The averages are of the last 1, 2, 4 and so on, and of all.
	var shorter []run
	var all run
	for _, s := range slices.Backward(a.samples) {
		all = run{all.sum + s.value, all.samples + 1}
		if all.samples&(all.samples-1) != 0 && all.samples != len(a.samples) {
			continue
		}
		if slices.ContainsFunc(shorter, func(r run) bool { return r.exceeds(run{all.sum - r.sum, all.samples - r.samples}, limit) }) {
			break
		}
		shorter = append(shorter, all)
	}
	longest := shorter[len(shorter)-1]
	return longest.mean(), longest.samples
}

// run is some samples in a row.
type run struct {
	sum     float64
	samples int
}

func (r run) mean() float64 { return r.sum / float64(r.samples) }

// exceeds takes the limit for one sample against a known level.
func (r run) exceeds(earlier run, limit float64) bool {
	return root(r.mean())-root(earlier.mean()) > limit*math.Sqrt(1/float64(r.samples)+1/float64(earlier.samples))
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
