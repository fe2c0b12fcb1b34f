package replay

import (
	"iter"
	"sort"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
)

// Span is a time in which neither the load nor the pods change. From and To count from the load's start.
type Span struct {
	From, To time.Duration
	// Row is the load's.
	Row             int
	Replicas, Ready int32
}

// Spans returns the whole run, in order.
func (r *Run) Spans() iter.Seq[Span] { return r.Between(0, r.Load.Length()) }

// Between returns a part of the run, in order.
func (r *Run) Between(from, to time.Duration) iter.Seq[Span] { return spans(r.Load, r.steps, from, to) }

func spans(l *load.Load, steps []step, from, to time.Duration) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		row, steps := rowAt(l, from), stepsFrom(steps, from)
		for at := from; at < to; {
			span := Span{at, min(to, l.Offsets[row+1]), row, steps[0].replicas, steps[0].ready}
			if len(steps) > 1 && steps[1].at <= span.To {
				steps = steps[1:]
				span.To = steps[0].at
			}
			at = span.To
			if at == l.Offsets[row+1] {
				row++
			}
			if !yield(span) {
				return
			}
		}
	}
}

// rowAt returns the row that holds at a time.
func rowAt(l *load.Load, at time.Duration) int {
	return sort.Search(len(l.Offsets), func(i int) bool { return l.Offsets[i] > at }) - 1
}

// stepsFrom returns the step that holds at a time, and the later ones.
func stepsFrom(steps []step, at time.Duration) []step {
	return steps[sort.Search(len(steps), func(i int) bool { return steps[i].at > at })-1:]
}

// AtTarget returns the demand at which that many ready pods are on target, in thousandths. That of a Value target is the target.
func (m *Metric) AtTarget(ready int32) exact.Int {
	switch m.TargetType {
	case autoscalingv2.ValueMetricType:
		return m.Target
	case autoscalingv2.UtilizationMetricType:
		return m.Request.Mul(m.Target).Mul(exact.Of(ready)).Div(exact.Of(100))
	default:
		return m.Target.Mul(exact.Of(ready))
	}
}

// Summary is a run in a few figures.
type Summary struct {
	// OverTarget is the time in which the demand on some metric was above its target.
	// FarOverTarget is the part of it in which the excess was more than a tenth, whatever the HPA's tolerance.
	OverTarget, FarOverTarget time.Duration
	// Failed is the time in which some metric had no value.
	Failed       time.Duration
	ReplicaHours float64
	Peak         int32
}

// Summary sums up the run.
func (r *Run) Summary() Summary {
	s := Summary{Peak: r.Replicas}
	for _, rescale := range r.Rescales {
		s.Peak = max(s.Peak, rescale.To)
	}
	var replicaSeconds float64
	for span := range r.Spans() {
		length := span.To - span.From
		over, farOver, failed := r.judge(span)
		if over {
			s.OverTarget += length
		}
		if farOver {
			s.FarOverTarget += length
		}
		if failed {
			s.Failed += length
		}
		replicaSeconds += float64(span.Replicas) * length.Seconds()
	}
	s.ReplicaHours = replicaSeconds / time.Hour.Seconds()
	return s
}

// judge reports whether any metric is over its target in the span, is over it by more than a tenth, and has failed.
func (r *Run) judge(span Span) (over, farOver, failed bool) {
	for _, m := range r.Metrics {
		value := m.Demand[span.Row]
		demand, onTarget := exact.Of(value.Milli), m.AtTarget(span.Ready)
		failed = failed || value.Failed
		over = over || demand.Cmp(onTarget) > 0
		farOver = farOver || demand.Mul(exact.Of(10)).Cmp(onTarget.Mul(exact.Of(11))) > 0
	}
	return over, farOver, failed
}

// Capacity is a demand, with the thousandths of it that one pod can serve.
type Capacity struct {
	Demand []load.Value
	PerPod exact.Int
}

// PodsNeeded returns, for each row of a load, the fewest ready pods that can serve all the demands.
func PodsNeeded(l *load.Load, capacities []Capacity) []int32 {
	needed := make([]int32, len(l.Offsets))
	for _, c := range capacities {
		for row, demand := range c.Demand {
			needed[row] = max(needed[row], exact.Of(demand.Milli).DivUp(c.PerPod).Int32())
		}
	}
	return needed
}

// Overloaded returns the time in which any of the demands was more than the ready pods could serve. No target has a part in it.
func (r *Run) Overloaded(capacities []Capacity) (total time.Duration) {
	needed := PodsNeeded(r.Load, capacities)
	for span := range r.Spans() {
		if span.Ready < needed[span.Row] {
			total += span.To - span.From
		}
	}
	return total
}
