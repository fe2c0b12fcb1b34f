package decision

import (
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
)

func propose(in *Input, census *Census, m *Metric, reading *Reading) Proposal {
	switch {
	case m.Problem != "":
		return invalid(hpav2.MetricInvalidSpec, m.Problem)
	case m.NeedsPods() && in.SelectorError != "", m.PerPod() && census.empty():
		return noPods(in, census)
	case reading.Error != "":
		return invalid(hpav2.MetricFetchFailed, reading.Error)
	case m.PerPod():
		return proposePerPod(in, census, m, reading)
	case reading.Absent != "":
		return invalid(hpav2.MetricNoSamples, reading.Absent)
	default:
		return proposeForTotal(in, census, m, reading)
	}
}

// proposeForTotal proposes for an Object or External metric. A partial total would look like a fall in load, so it never lowers the count.
func proposeForTotal(in *Input, census *Census, m *Metric, reading *Reading) Proposal {
	var p Proposal
	if m.TargetType == autoscalingv2.ValueMetricType {
		p = proposeForValue(in, census, m, reading.Value)
	} else {
		p = proposeForAverage(in, m, reading.Value)
	}
	p.incomplete = reading.Partial
	if reading.Partial && p.Valid() && p.Replicas < in.Replicas {
		p = p.keepInDoubt(in)
		p.Partial = true
	}
	return p
}

func invalid(reason hpav2.MetricReason, problem string) Proposal {
	return Proposal{Reason: reason, Problem: problem}
}

func (c *Census) empty() bool { return c.Counted+c.Unverified == 0 }

func noPods(in *Input, census *Census) Proposal {
	switch {
	case in.SelectorError != "":
		return invalid(hpav2.MetricNoPods, "this metric needs pods, but "+in.SelectorError)
	case census.NotOwned > 0:
		return invalid(hpav2.MetricNoPods, fmt.Sprintf(
			"the target owns none of the pods that match its selector (%d), and selectionStrategy is OwnerReferences", census.NotOwned))
	default:
		return invalid(hpav2.MetricNoPods, "no running or pending pod matches the target's selector")
	}
}

// proposeForValue scales the ready pods by the ratio of an Object or External metric to its target.
func proposeForValue(in *Input, census *Census, m *Metric, value exact.Int) Proposal {
	p, ratio := Proposal{Value: value}, exact.Ratio{Num: value, Den: m.Target}
	switch {
	case in.Replicas == 0:
		return p.ask(ratio, ratio.Times(1))
	case census.empty() && (in.Spec.Strategy == hpav2.OwnerReferences || !in.Spec.tolerates(ratio)):
		return noPods(in, census)
	case in.Spec.tolerates(ratio):
		return p.keep(in, ratio, hpav2.MetricWithinTolerance)
	}
	p.Unready, p.Missing = census.Counted-census.Ready, census.Unverified
	size := sizeOf(in, census)
	replicas := size.replicasFor(ratio, census.Ready, size.awaited(census.Ready, p.Unready))
	if ratio.CmpOne() < 0 && census.Unverified > 0 {
		// A pod that may be the target's is kept, or a failed read would deepen the scale-down.
		replicas += census.Unverified
		if replicas >= in.Replicas {
			return p.keep(in, ratio, hpav2.MetricDamped)
		}
	}
	return p.askInDirection(in, size, ratio, replicas)
}

// proposeForAverage asks for as many replicas as it takes to share an Object or External metric at its target.
func proposeForAverage(in *Input, m *Metric, value exact.Int) Proposal {
	sharers := exact.Of(max(in.Replicas, 1))
	p := Proposal{Value: value.DivUp(sharers)}
	ratio := exact.Ratio{Num: value, Den: m.Target.Mul(sharers)}
	if in.Replicas > 0 && in.Spec.tolerates(ratio) {
		return p.keep(in, ratio, hpav2.MetricWithinTolerance)
	}
	return p.ask(ratio, exact.Ratio{Num: value, Den: m.Target}.Times(1))
}

func (p Proposal) ask(ratio exact.Ratio, replicas int32) Proposal {
	p.Replicas, p.Above, p.Reason = replicas, ratio.CmpOne() >= 0, hpav2.MetricBelowTarget
	if p.Above {
		p.Reason = hpav2.MetricAboveTarget
	}
	return p
}

func (p Proposal) keep(in *Input, ratio exact.Ratio, reason hpav2.MetricReason) Proposal {
	p.Replicas, p.Above, p.Reason = in.Replicas, ratio.CmpOne() > 0, reason
	return p
}

// keepInDoubt turns a scale-down into the current count, for this sync only.
func (p Proposal) keepInDoubt(in *Input) Proposal {
	p.inDoubt += in.Replicas - p.Replicas
	p.Replicas, p.Reason = in.Replicas, hpav2.MetricDamped
	return p
}

// askInDirection keeps the count where too few pods would shrink an overloaded target,
// or the surplus pods of a rollout would grow one that has room to spare.
func (p Proposal) askInDirection(in *Input, size size, ratio exact.Ratio, replicas int32) Proposal {
	switch {
	case ratio.CmpOne() > 0 && replicas < in.Replicas && !size.stock:
		return p.ask(ratio, replicas).keepInDoubt(in)
	case ratio.CmpOne() < 0 && replicas > in.Replicas && size.inRollout():
		return p.keep(in, ratio, hpav2.MetricDamped)
	default:
		return p.ask(ratio, replicas)
	}
}
