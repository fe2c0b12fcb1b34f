package tune

import (
	"slices"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

// measured is the times of a load in which every metric has a value, in order. Only those show what an HPA does:
// a failed metric is no overload, and keeps the count from falling.
type measured []period

// period counts from the load's start.
type period struct{ from, to time.Duration }

func measuredIn(s *replay.Scenario) (m measured) {
	offsets := s.Load.Offsets
	for row := range len(offsets) - 1 {
		failed := slices.ContainsFunc(s.Metrics, func(metric replay.Metric) bool { return metric.Demand[row].Failed })
		if !failed {
			m = append(m, period{offsets[row], offsets[row+1]})
		}
	}
	return m
}

func (m measured) length() (total time.Duration) {
	for _, p := range m {
		total += p.to - p.from
	}
	return total
}

// after returns the time of the load by which that much has been measured. That must be less than the length.
func (m measured) after(amount time.Duration) time.Duration {
	for amount >= m[0].to-m[0].from {
		amount -= m[0].to - m[0].from
		m = m[1:]
	}
	return m[0].from + amount
}
