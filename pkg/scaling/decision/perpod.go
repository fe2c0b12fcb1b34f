package decision

import (
	"cmp"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
)

// proposePerPod also weighs the samples of unknown pods, if a known pod has none. Either the cache of pods lags, or
// the adapter still reports pods that are gone. So they may cause a scale-up, but no scale-down.
func proposePerPod(in *Input, census *Census, m *Metric, reading *Reading) Proposal {
	p := proposeForKnownPods(in, census, m, reading)
	if p.Missing == 0 || m.TargetType != autoscalingv2.AverageValueMetricType {
		return p
	}
	all := *in
	all.Pods = slices.Concat(in.Pods, unknownPods(in, m, reading.Samples))
	if len(all.Pods) == len(in.Pods) {
		return p
	}
	switch withUnknown := proposeForKnownPods(&all, census, m, reading); {
	case withUnknown.Replicas > max(p.Replicas, in.Replicas):
		return withUnknown
	case withUnknown.Valid() && !withUnknown.Above:
		// The window does not hold what is kept for pods that may be long gone.
		needed := exact.Ratio{Num: withUnknown.Value, Den: m.Target}.Times(int32(len(reading.Samples)))
		p.inDoubt = max(p.inDoubt, p.Replicas-needed)
	}
	return p
}

// unknownPods returns a pod that has long been ready for each sample whose pod the input lacks.
func unknownPods(in *Input, m *Metric, samples map[string]Sample) (pods []Pod) {
	names := sets.KeySet(samples).Delete("")
	for _, pod := range in.Pods {
		names.Delete(pod.Name)
	}
	longAgo := in.Now.AddDate(-1, 0, 0)
	for name := range names {
		pods = append(pods, Pod{PodState: &PodState{
			Name: name, Phase: corev1.PodRunning, Ready: corev1.ConditionTrue, Started: longAgo, ReadyChanged: longAgo, Containers: []Container{{Name: m.Container}},
		}})
	}
	return pods
}

// proposeForKnownPods decides from the samples that can be trusted, and then weighs the doubtful ones, which never lower the count.
// A partial sample may raise it. So may the CPU of a restarted container, unless the other pods show that there is
// no overload, which also restarts containers.
func proposeForKnownPods(in *Input, census *Census, m *Metric, reading *Reading) Proposal {
	g := groups{size: sizeOf(in, census)}
	trusted := g.propose(in, m, reading)
	if g.restarted+g.partial == 0 {
		return trusted
	}
	withDoubtful := groups{size: g.size, countDoubtful: true}
	all := withDoubtful.propose(in, m, reading)
	mayBeOverloaded := !trusted.Valid() || trusted.AllWarming || trusted.Above || trusted.ByRevision || g.partial > 0

	switch {
	case !all.Valid():
		return trusted
	case !trusted.Valid() && all.Replicas < in.Replicas:
		all.Unready, all.Missing, all.Restarted = trusted.Unready, trusted.Missing, g.restarted
		return all.keepInDoubt(in)
	case trusted.Valid() && trusted.Replicas >= all.Replicas:
		if trusted.Replicas <= in.Replicas {
			trusted.inDoubt = trusted.Replicas - all.Replicas
		}
		return trusted
	case mayBeOverloaded || all.Replicas <= in.Replicas:
		return all
	case trusted.Replicas < in.Replicas:
		trusted.Replicas, trusted.Reason, trusted.Restarted = in.Replicas, hpav2.MetricDamped, g.restarted
		return trusted
	default:
		return trusted
	}
}

// propose fills the empty groups, and decides from them.
func (g *groups) propose(in *Input, m *Metric, reading *Reading) Proposal {
	g.fill(in, m, reading.Samples)
	measured, warming := g.measured, sum(g.warming)
	if measured.pods == 0 {
		measured = warming
	}
	p := Proposal{Unready: g.unready, Missing: g.missing.pods + g.unverifiedWithoutRequest, Warming: warming.pods}
	switch {
	case g.requestProblem != "" && g.withoutRequest.Ownership == NotOwned:
		return invalid(hpav2.MetricMissingRequest, g.requestProblem+", which the target does not own; selectionStrategy: OwnerReferences would leave it out")
	case g.requestProblem != "":
		return invalid(hpav2.MetricMissingRequest, g.requestProblem+g.withoutRequest.otherContainer(m))
	case measured.pods == 0:
		p.Reason = hpav2.MetricNoSamples
		p.Problem = cmp.Or(reading.Absent, fmt.Sprintf("no pod has a usable sample (%d unready, %d missing)", p.Unready, p.Missing))
		return p
	case !measured.hasRatio(m):
		return invalid(hpav2.MetricMissingRequest, fmt.Sprintf("the measured pods request zero %s", m.Name))
	}
	for range g.unverifiedWithoutRequest {
		g.addMayServe(busy(m, measured.typical().requests))
	}

	ratio := measured.ratio(m)
	p.Value = measured.average()
	if m.TargetType == autoscalingv2.UtilizationMetricType {
		p.Utilization = ratio.Num.Int32()
	}
	if g.measured.pods == 0 {
		return g.whileAllWarm(p, in, m, ratio)
	}
	p = g.byAverage(p, in, m, ratio)
	if p.Replicas < in.Replicas && 2*g.above > g.measured.pods && !g.size.stock {
		// A few idle pods, or ones with a large request, must not take replicas from the busy ones.
		p = p.keepInDoubt(in)
		p.MostAbove = true
	}
	if needed := g.revisionsNeed(in.Spec, m); needed > max(p.Replicas, in.Replicas) {
		p = p.ask(ratio, needed)
		p.ByRevision, p.inDoubt = true, 0
	}
	return p
}

// byAverage completes p from the ratio of all the measured pods.
func (g *groups) byAverage(p Proposal, in *Input, m *Metric, ratio exact.Ratio) Proposal {
	switch {
	case ratio.CmpOne() > 0 && p.Unready+p.Missing+p.Warming > 0:
		return g.damped(p, in, m, g.measured.plus(g.warmingInScaleUp()).plus(g.awaited()).plus(g.mayServe.idle()))
	case ratio.CmpOne() < 0 && p.Missing+p.Warming > 0:
		return g.damped(p, in, m, g.measured.plus(g.warmingInScaleDown(m)).plus(g.missing))
	case in.Spec.tolerates(ratio):
		return p.keep(in, ratio, hpav2.MetricWithinTolerance)
	default:
		return p.askInDirection(in, g.size, ratio, g.size.replicasFor(ratio, g.measured.pods, 0))
	}
}

// damped completes p from a tally in which the unmeasured pods weigh against the change.
// The count moves only if the case for it survives that.
func (g *groups) damped(p Proposal, in *Input, m *Metric, cautious tally) Proposal {
	measured, ratio := g.measured.ratio(m), cautious.ratio(m)
	replicas := g.size.replicasFor(ratio, cautious.pods, 0)
	direction := measured.CmpOne()
	sameDirection := ratio.CmpOne() == direction && cmp.Compare(replicas, in.Replicas) == direction
	switch {
	case sameDirection && !in.Spec.tolerates(ratio):
		return p.ask(measured, replicas)
	case in.Spec.tolerates(measured):
		return p.keep(in, measured, hpav2.MetricWithinTolerance)
	default:
		return p.keep(in, measured, hpav2.MetricDamped)
	}
}
