package replay

import (
	"iter"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
)

// Span is a time in which neither the load nor the pods change. From and To count from the load's start.
type Span struct {
	From, To time.Duration
	// Row is the load's.
	Row             int
	Replicas, Ready int32
}

// Spans returns the whole run, in order.
func (r *Run) Spans() iter.Seq[Span] {
	return func(yield func(Span) bool) {
		offsets, steps := r.Load.Offsets, r.steps
		for from, row := time.Duration(0), 0; row+1 < len(offsets); {
			span := Span{from, offsets[row+1], row, steps[0].replicas, steps[0].ready}
			if len(steps) > 1 && steps[1].at <= span.To {
				span.To, steps = steps[1].at, steps[1:]
			}
			if from = span.To; from == offsets[row+1] {
				row++
			}
			if !yield(span) {
				return
			}
		}
	}
}

// Capacity returns the demand at which that many ready pods are on target, in thousandths. That of a Value target is the target.
func (m *Metric) Capacity(ready int32) exact.Int {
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
	// OverTarget is the time in which the demand on some metric was above the capacity.
	// FarOverTarget is the part of it in which the excess was more than a tenth, whatever the HPA's tolerance.
	OverTarget, FarOverTarget time.Duration
	// Failed is the time in which some metric had no value.
	Failed       time.Duration
	ReplicaHours float64
	Peak         int32
}

// Summary sums up the run.
func (r *Run) Summary() Summary {
	s, tenth := Summary{Peak: r.Replicas}, exact.Ratio{Num: exact.Of(1), Den: exact.Of(10)}
	for _, rescale := range r.Rescales {
		s.Peak = max(s.Peak, rescale.To)
	}
	var replicaSeconds float64
	for span := range r.Spans() {
		var over, far, failed time.Duration
		length := span.To - span.From
		for _, m := range r.Metrics {
			demand := m.Demand[span.Row]
			switch ratio := (exact.Ratio{Num: exact.Of(demand.Milli), Den: m.Capacity(span.Ready)}); {
			case demand.Failed:
				failed = length
			case ratio.CmpOne() <= 0:
			case ratio.Den.Sign() > 0 && ratio.Near(tenth, tenth):
				over = length
			default:
				over, far = length, length
			}
		}
		s.OverTarget, s.FarOverTarget, s.Failed = s.OverTarget+over, s.FarOverTarget+far, s.Failed+failed
		replicaSeconds += float64(span.Replicas) * length.Seconds()
	}
	s.ReplicaHours = replicaSeconds / time.Hour.Seconds()
	return s
}
