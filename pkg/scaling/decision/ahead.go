package decision

import (
	"math"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/forecast"
)

// Expectation is what looking ahead found in one sync.
type Expectation struct {
	// Replicas is the count that the expected demand asks for, or 0 if no rise is expected.
	Replicas int32
	// Metric is the place in Spec.Metrics of the metric that asks for it. Period and Repeats are of its forecast.
	Metric  int
	Period  time.Duration
	Repeats int
	// reliable is set if that forecast is.
	reliable bool
	// Learning is set if some metric has too little history to show a daily pattern.
	Learning bool

	// outlooks has one entry for each metric that learns, up to MaxLoads.
	outlooks []outlook
}

// HasMetric reports whether any metric learns.
func (e *Expectation) HasMetric() bool { return len(e.outlooks) > 0 }

// outlook is one metric's demand, if that was measured, and its forecast.
type outlook struct {
	index    int
	key      string
	measured bool
	// demand leaves out the cost of what is spare.
	demand
	spare spare
	forecast.Forecast
}

func (s *Spec) horizon() forecast.Horizon {
	return forecast.Horizon{Ahead: s.LookAhead, Zone: s.TimeZone}
}

// expect measures the demand of each metric that learns, and asks its load what is to come.
func (d *draft) expect(in *Input) {
	if in.Spec.LookAhead == 0 {
		return
	}
	loads := d.past.loads
	if d.NoHistory {
		loads = in.Loads
	}
	e := &Expectation{}
	for i := range in.Spec.Metrics {
		m := &in.Spec.Metrics[i]
		if !m.Learns() || len(e.outlooks) == MaxLoads {
			continue
		}
		o := outlook{index: i, key: m.LoadKey()}
		load := findLoad(loads, o.key)
		if load != nil {
			o.spare = load.spare
		}
		if d.Proposals[i].Valid() {
			o.demand, o.measured = demandOf(in, d.Pods, m, &in.Readings[i])
		}
		if o.measured {
			o.spare = o.spare.after(in.Now, o.demand, d.Current)
			o.total = o.spare.demand()
			o.doubtAwaited(&d.Proposals[i])
		}
		if load == nil {
			// Without a history, the caller may just not have read the load.
			o.Learning = !d.NoHistory
		} else if o.measured {
			o.Forecast = load.Series.Expect(in.Now, o.total, in.Spec.horizon())
		}
		e.Learning = e.Learning || o.Learning
		e.outlooks = append(e.outlooks, o)
	}
	d.LookAhead = e
}

// doubtAwaited keeps the window from holding a false alarm. Until look-ahead's pods have samples, a metric that is content
// with the others asks for the whole count.
func (o *outlook) doubtAwaited(p *Proposal) {
	needed := int32(min(math.Ceil(o.total/o.perReplica), math.MaxInt32))
	p.inDoubt = max(p.inDoubt, min(o.spare.awaited, p.Replicas-needed))
}

// ahead returns the highest count that an outlook asks for, and which does. It returns nil if no rise needs more than the minimum.
func (d *draft) ahead() (replicas int32, highest *outlook) {
	if d.LookAhead == nil {
		return 0, nil
	}
	tolerated := 1 + d.Spec.Up.Tolerance.Float()
	for i := range d.LookAhead.outlooks {
		o := &d.LookAhead.outlooks[i]
		if o.Rise == 0 {
			continue
		}
		// Only the rise is added. Demand that the scale-up window or a doubt about the samples holds back stays held back.
		present := min(o.total/o.perReplica, tolerated*float64(d.Desired))
		needed := present + o.Rise/o.perReplica
		count := int32(min(math.Ceil(needed), math.MaxInt32))
		if needed <= tolerated*float64(d.Current) {
			count = min(count, d.Current)
		}
		if count > max(replicas, d.Spec.Min) {
			replicas, highest = count, o
		}
	}
	return replicas, highest
}

// lookAhead raises the count to what the expected demand asks for. The scale-up window does not delay that.
func (d *draft) lookAhead() Constraint {
	replicas, o := d.ahead()
	if o == nil {
		return d.unchanged()
	}
	e := d.LookAhead
	e.Replicas, e.Metric, e.Period, e.Repeats, e.reliable = replicas, o.index, o.Period, o.Repeats, o.Reliable
	return Constraint{Replicas: max(d.Desired, replicas)}
}

// stabilizeUnlessAhead leaves out a hold that look-ahead reaches anyway. The window remembers what look-ahead asks for,
// so such a hold would hide the real reason, and its end would move at every sync.
func (d *draft) stabilizeUnlessAhead() Constraint {
	hold := d.stabilize()
	if replicas, _ := d.ahead(); hold.Replicas > d.Desired && replicas >= hold.Replicas {
		return d.unchanged()
	}
	return hold
}
