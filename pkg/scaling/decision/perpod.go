package decision

import (
	"cmp"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// measurePods sorts the pods into groups, and decides from the average of the measured ones.
func (e *estimate) measurePods() {
	g, m := &e.groups, e.metric
	g.fill(&e.evidence)
	measured, warming := g.measured, sum(g.warming)
	if measured.pods == 0 {
		measured = warming
	}
	e.Unready, e.Missing, e.Warming = g.unready, g.missing.pods+g.unverifiedWithoutRequest, warming.pods
	switch {
	case g.requestProblem != "" && g.withoutRequest.Ownership == NotOwned:
		e.fail(hpav2.MetricMissingRequest, g.requestProblem+", which the target does not own; selectionStrategy: OwnerReferences would leave it out")
	case g.requestProblem != "":
		e.fail(hpav2.MetricMissingRequest, g.requestProblem+g.withoutRequest.otherContainer(m))
	case measured.pods == 0:
		e.Reason = hpav2.MetricNoSamples
		e.Problem = cmp.Or(e.reading.Absent, fmt.Sprintf("no pod has a usable sample (%d unready, %d missing)", e.Unready, e.Missing))
	case !measured.hasRatio(m):
		e.fail(hpav2.MetricMissingRequest, fmt.Sprintf("the measured pods request zero %s", m.Name))
	default:
		e.byAverageOf(measured)
	}
}

func (e *estimate) byAverageOf(measured tally) {
	g, m := &e.groups, e.metric
	for range g.unverifiedWithoutRequest {
		g.addMayServe(busy(m, measured.typical().requests))
	}
	e.Value, e.ratio = measured.average(), measured.ratio(m)
	if m.TargetType == autoscalingv2.UtilizationMetricType {
		e.Utilization = e.ratio.Num.Int32()
	}
	switch {
	case g.measured.pods == 0:
		e.keepWhileAllWarm()
	case e.isAbove() && e.Unready+e.Missing+e.Warming > 0:
		e.damp(g.measured.plus(g.warmingInScaleUp()).plus(g.awaited()).plus(g.mayServe.idle()))
	case e.isBelow() && e.Missing+e.Warming > 0:
		e.damp(g.measured.plus(g.warmingInScaleDown(m)).plus(g.missing))
	case e.in.Spec.tolerates(e.ratio):
		e.keep(hpav2.MetricWithinTolerance)
	default:
		e.ask(e.size.replicasFor(e.ratio, g.measured.pods, 0))
	}
}

// damp takes a tally in which the unmeasured pods weigh against the change. The count moves only if the case for it survives that.
func (e *estimate) damp(cautious tally) {
	ratio, direction := cautious.ratio(e.metric), e.ratio.CmpOne()
	replicas := e.size.replicasFor(ratio, cautious.pods, 0)
	sameDirection := ratio.CmpOne() == direction && cmp.Compare(replicas, e.in.Replicas) == direction
	switch {
	case sameDirection && !e.in.Spec.tolerates(ratio):
		e.ask(replicas)
	case e.in.Spec.tolerates(e.ratio):
		e.keep(hpav2.MetricWithinTolerance)
	default:
		e.keep(hpav2.MetricDamped)
	}
}
