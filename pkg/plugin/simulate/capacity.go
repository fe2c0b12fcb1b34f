package simulate

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// checkQuantities checks a flag that gives an amount for each of some metrics.
func checkQuantities(flag string, amounts map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(amounts)) {
		milli, err := load.ParseQuantity(amounts[key])
		if err != nil || milli == 0 {
			return fmt.Errorf("%s: %s must be a quantity above zero, such as 500m or 1Gi, not %q", flag, key, amounts[key])
		}
	}
	return nil
}

// given returns the amount that a flag has for a metric. checkQuantities must have passed.
func given(amounts map[string]string, m *decision.Metric) (exact.Int, bool) {
	for _, name := range []string{FullName(m), m.Name} {
		for _, key := range slices.Sorted(maps.Keys(amounts)) {
			if strings.EqualFold(key, name) {
				milli, _ := load.ParseQuantity(amounts[key])
				return exact.Of(milli), true
			}
		}
	}
	return exact.Int{}, false
}

// podCapacity returns how much of a metric one of the subject's pods can serve, if that is known.
func (in *Input) podCapacity(s *Subject, m *decision.Metric) (exact.Int, bool) {
	if capacity, ok := given(in.capacity, m); ok {
		return capacity, true
	}
	// A pod may well keep its memory, however many there are, so that is a demand only if the user says so.
	if !m.IsResource() || !m.SharedByPods() {
		return exact.Int{}, false
	}
	request, err := in.request(s, m)
	return request, err == nil
}

// addCapacities judges a subject by its own metrics and by those of the other HPAs for its target, so that an HPA
// does not look better for ignoring a metric.
func (in *Input) addCapacities(s *Subject, subjects []*Subject) {
	type judged struct {
		metric string
		column *load.Column
	}
	seen := map[judged]bool{}
	for _, other := range subjects {
		if other.target() != s.target() {
			continue
		}
		for i, m := range other.Scenario.Metrics {
			key := judged{FullName(m.Metric), other.demands[i].column}
			perPod, known := in.podCapacity(s, m.Metric)
			if seen[key] || !known {
				continue
			}
			seen[key] = true
			s.Capacities = append(s.Capacities, Capacity{replay.Capacity{Demand: m.Demand, PerPod: perPod}, key.metric, other.demands[i].measure})
		}
	}
}

// CapacityOf returns what one pod can serve of one of the HPA's metrics, if that is known.
func (s *Subject) CapacityOf(metric int) (replay.Capacity, bool) {
	m := s.Scenario.Metrics[metric]
	for _, c := range s.Capacities {
		if c.metric == FullName(m.Metric) {
			return replay.Capacity{Demand: m.Demand, PerPod: c.PerPod}, true
		}
	}
	return replay.Capacity{}, false
}

// Serves lists what one pod can serve.
func (s *Subject) Serves() string {
	var all []string
	for _, c := range s.Capacities {
		all = append(all, c.String())
	}
	return strings.Join(all, ", ")
}

func (s *Subject) overloaded(run *replay.Run) time.Duration {
	var capacities []replay.Capacity
	for _, c := range s.Capacities {
		capacities = append(capacities, replay.Capacity{Demand: c.Demand[run.FirstRow:], PerPod: c.PerPod})
	}
	return run.Overloaded(capacities)
}

func (s *Subject) target() observe.Key {
	return observe.KeyOf(s.Namespace, s.Stored.Spec.ScaleTargetRef)
}

// Capacity is what one pod can serve of one metric.
type Capacity struct {
	replay.Capacity
	metric  string
	measure load.Measure
}

func (c Capacity) String() string {
	milli, fits := c.PerPod.Int64()
	if !fits {
		milli = math.MaxInt64
	}
	return c.metric + " " + amount(milli, c.measure)
}
