package main

import (
	"slices"
	"testing"
)

// The sizes are in pods. Some are just under a whole number, where chance most easily adds one.
func TestSourceCostsNoMoreOnSteadyArrivals(t *testing.T) {
	byDefault := hpa{variant: variants()[0], target: 1}
	withSource := byDefault
	withSource.ours = true
	for _, perPod := range []float64{5, 15, 40, 500} {
		for seed, pods := range []float64{0.9, 0.95, 1.5, 1.95, 3.9, 9.8, 30} {
			arrivals := newTraffic(slices.Repeat([]float64{pods}, 12*3600), perPod, uint64(seed))
			share := arrivals.run(withSource).cost / arrivals.run(byDefault).cost
			t.Logf("%v pods at %v a second: %+.1f%%", pods, perPod, 100*(share-1))
			if share > 1.03 {
				t.Errorf("%v pods at %v a second cost %.3f times a plain HPA's", pods, perPod, share)
			}
		}
	}
}

// Each new leader starts without an average.
func TestSourceCostsNoMoreInItsFirstMinutes(t *testing.T) {
	for _, perPod := range []float64{5, 40, 500} {
		var plain, source float64
		for seed := range uint64(100) {
			arrivals := newTraffic(slices.Repeat([]float64{[]float64{0.9, 1.8, 3.6, 9.5}[seed%4]}, 300), perPod, seed)
			plain += arrivals.run(hpa{variant: variants()[0], target: 1}).cost
			source += arrivals.run(hpa{variant: variants()[0], target: 1, ours: true}).cost
		}
		if t.Logf("at %v a second: %+.1f%%", perPod, 100*(source/plain-1)); source > 1.03*plain {
			t.Errorf("at %v a second, it costs %.3f times a plain HPA's", perPod, source/plain)
		}
	}
}
