package decision

import (
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
)

// estimate is the proposal of one metric on its way through the rules, with what it was made from.
type estimate struct {
	Proposal
	evidence
	// ratio compares the metric's value with its target. Both its terms are zero if the metric is invalid.
	ratio exact.Ratio
	// groups is empty unless the metric is of pods.
	groups groups
	// earlier are the rules before the one that is being applied.
	earlier []proposalRule
}

// evidence is what one metric is judged by.
type evidence struct {
	in      *Input
	census  *Census
	size    size
	metric  *Metric
	reading *Reading
	// past is nil for a decision without a history.
	past *History
	// countsAll makes the samples that a rule would set aside count like any other.
	countsAll bool
}

func (d *draft) propose(in *Input, index int) Proposal {
	from := evidence{in: in, census: d.Pods, size: sizeOf(in, d.Pods), metric: &in.Spec.Metrics[index], reading: &in.Readings[index]}
	if !d.NoHistory {
		from.past = &d.past
	}
	d.estimate = estimate{Proposal: Proposal{Index: index}, evidence: from}
	p := d.estimate.complete(in.Spec.Algorithm.proposal).Proposal
	p.Note = from.reading.Note
	return p
}

// complete does stock's arithmetic, and then applies the rules.
func (e *estimate) complete(rules []proposalRule) *estimate {
	e.measure()
	for i := range rules {
		e.earlier = rules[:i]
		rules[i].apply(e)
	}
	return e
}

// again returns what the rules so far would have made of other evidence.
func (e *estimate) again(from evidence) *estimate {
	other := &estimate{Proposal: Proposal{Index: e.Index}, evidence: from}
	return other.complete(e.earlier)
}

func (e *estimate) adopt(other *estimate) { e.Proposal, e.ratio = other.Proposal, other.ratio }

func (e *estimate) measure() {
	switch m := e.metric; {
	case m.Problem != "":
		e.fail(hpav2.MetricInvalidSpec, m.Problem)
	case m.NeedsPods() && e.in.SelectorError != "", m.PerPod() && e.census.empty():
		e.failWithoutPods()
	case e.reading.Error != "":
		e.fail(hpav2.MetricFetchFailed, e.reading.Error)
	case m.PerPod():
		e.measurePods()
	case e.reading.Absent != "":
		e.fail(hpav2.MetricNoSamples, e.reading.Absent)
	case m.TargetType == autoscalingv2.ValueMetricType:
		e.measureValue()
	default:
		e.measureAverage()
	}
}

func (e *estimate) fail(reason hpav2.MetricReason, problem string) {
	e.Proposal, e.ratio = Proposal{Index: e.Index, Reason: reason, Problem: problem}, exact.Ratio{}
}

func (c *Census) empty() bool { return c.Counted+c.Unverified == 0 }

func (e *estimate) failWithoutPods() {
	switch {
	case e.in.SelectorError != "":
		e.fail(hpav2.MetricNoPods, "this metric needs pods, but "+e.in.SelectorError)
	case e.census.NotOwned > 0:
		e.fail(hpav2.MetricNoPods, fmt.Sprintf(
			"the target owns none of the pods that match its selector (%d), and selectionStrategy is OwnerReferences", e.census.NotOwned))
	default:
		e.fail(hpav2.MetricNoPods, "no running or pending pod matches the target's selector")
	}
}

// measureValue scales the ready pods by the ratio of an Object or External metric to its target.
func (e *estimate) measureValue() {
	in, census := e.in, e.census
	e.Value, e.ratio = e.reading.Value, exact.Ratio{Num: e.reading.Value, Den: e.metric.Target}
	switch {
	case in.Replicas == 0:
		e.ask(e.ratio.Times(1))
	case census.empty() && (in.Spec.Strategy == hpav2.OwnerReferences || !in.Spec.tolerates(e.ratio)):
		e.failWithoutPods()
	case in.Spec.tolerates(e.ratio):
		e.keep(hpav2.MetricWithinTolerance)
	default:
		e.Unready, e.Missing = census.Counted-census.Ready, census.Unverified
		e.ask(e.size.replicasFor(e.ratio, census.Ready, e.size.awaited(census.Ready, e.Unready)))
		if e.isBelow() && census.Unverified > 0 {
			// A pod that may be the target's is kept, or a failed read would deepen the scale-down.
			if e.Replicas += census.Unverified; e.Replicas >= in.Replicas {
				e.keep(hpav2.MetricDamped)
			}
		}
	}
}

// measureAverage asks for as many replicas as it takes to share an Object or External metric at its target.
func (e *estimate) measureAverage() {
	total, sharers := e.reading.Value, exact.Of(max(e.in.Replicas, 1))
	e.Value, e.ratio = total.DivUp(sharers), exact.Ratio{Num: total, Den: e.metric.Target.Mul(sharers)}
	if e.in.Replicas > 0 && e.in.Spec.tolerates(e.ratio) {
		e.keep(hpav2.MetricWithinTolerance)
	} else {
		e.ask(exact.Ratio{Num: total, Den: e.metric.Target}.Times(1))
	}
}

func (e *estimate) isAbove() bool    { return e.ratio.CmpOne() > 0 }
func (e *estimate) isBelow() bool    { return e.ratio.CmpOne() < 0 }
func (e *estimate) scalesDown() bool { return e.Valid() && e.Replicas < e.in.Replicas }

func (e *estimate) ask(replicas int32) {
	e.Replicas, e.Above, e.Reason, e.Because = replicas, !e.isBelow(), hpav2.MetricBelowTarget, ""
	if e.Above {
		e.Reason = hpav2.MetricAboveTarget
	}
}

func (e *estimate) keep(reason hpav2.MetricReason) {
	e.Replicas, e.Above, e.Reason, e.Because = e.in.Replicas, e.isAbove(), reason, ""
}

// keepInDoubt shortens a scale-down to that many replicas, or to none at all, for this sync only.
func (e *estimate) keepInDoubt(replicas int32) {
	replicas = min(replicas, e.in.Replicas)
	e.inDoubt += replicas - e.Replicas
	e.Replicas = replicas
	if replicas == e.in.Replicas {
		e.Reason = hpav2.MetricDamped
	}
}

// explainStay says why the count stays although the metric is below target.
func (e *estimate) explainStay(why string) {
	if e.Replicas == e.in.Replicas {
		e.Because = fmt.Sprintf("is below target, but the count stays at %d %s", e.Replicas, why)
	}
}
