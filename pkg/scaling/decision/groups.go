package decision

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
)

// tally sums the usage and the requests of some pods.
type tally struct {
	pods            int32
	usage, requests exact.Int
}

func (t tally) plus(u tally) tally {
	return tally{t.pods + u.pods, t.usage.Add(u.usage), t.requests.Add(u.requests)}
}

func (t tally) times(n int32) tally {
	return tally{t.pods * n, t.usage.Mul(exact.Of(n)), t.requests.Mul(exact.Of(n))}
}

func (t tally) idle() tally { return tally{pods: t.pods, requests: t.requests} }

func (t tally) hasRatio(m *Metric) bool {
	return m.TargetType != autoscalingv2.UtilizationMetricType || t.requests.Sign() > 0
}

func (t tally) average() exact.Int { return t.usage.Div(exact.Of(t.pods)) }

// typical is the average pod.
func (t tally) typical() tally { return tally{1, t.average(), t.requests.Div(exact.Of(t.pods))} }

// ratio compares the whole percentage of the requests, or the average in whole thousandths, with the target.
func (t tally) ratio(m *Metric) exact.Ratio {
	if m.TargetType == autoscalingv2.UtilizationMetricType {
		return exact.Ratio{Num: t.usage.Mul(exact.Of(100)).Div(t.requests), Den: m.Target}
	}
	return exact.Ratio{Num: t.average(), Den: m.Target}
}

// exceeds reports whether the pods are above target, beyond the tolerance.
func (t tally) exceeds(spec *Spec, m *Metric) bool {
	if !t.hasRatio(m) {
		return false
	}
	ratio := t.ratio(m)
	return ratio.CmpOne() > 0 && !spec.tolerates(ratio)
}

// busy is what a pod without a sample is taken to use in a scale-down:
// the target value, or its whole request unless the target is higher still.
func busy(m *Metric, request exact.Int) tally {
	switch hundred := exact.Of(100); {
	case m.TargetType != autoscalingv2.UtilizationMetricType:
		return tally{pods: 1, usage: m.Target}
	case m.Target.Cmp(hundred) > 0:
		return tally{1, request.Mul(m.Target).Div(hundred), request}
	default:
		return tally{1, request, request}
	}
}

// groups sorts the pods of one per-pod metric by what is known of their usage.
type groups struct {
	size size
	// countDoubtful makes the samples of restarted pods, and partial samples, count like any other.
	// Without it, the restarted pods are unready and the others are missing.
	countDoubtful      bool
	restarted, partial int32

	measured tally
	// above is the number of measured pods that are each above target, beyond the tolerance.
	above int32
	// warming are the pods whose sample falls in the spec's warm-up. noWarmPod is set if no other pod serves.
	warming              []tally
	hasWarmUp, noWarmPod bool
	// revisions divides the measured pods. It is nil outside a rollout.
	revisions revisions
	// missing pods have no sample, and are taken to be busy. mayServe are those of them that are not known to be unready.
	missing, mayServe tally
	// unready is the number of pods that are pending or, for CPU, still starting.
	// starting has the requests of those, and of the missing pods that are not ready.
	unready  int32
	starting []podRequests
	// unverifiedWithoutRequest is the number of pods with an unknown owner and no request.
	unverifiedWithoutRequest int32
	// withoutRequest is the first counted pod by name that has no request, and requestProblem says which is missing.
	withoutRequest Pod
	requestProblem string
}

// podRequests is some pods that each have the same request.
type podRequests struct {
	pods int32
	each exact.Int
}

// fill sorts the input's pods into the empty groups.
func (g *groups) fill(in *Input, m *Metric, samples map[string]Sample) {
	if g.size.inRollout() {
		g.revisions = revisions{}
	}
	g.hasWarmUp, g.noWarmPod = in.Spec.WarmUp > 0, lacksWarmPod(in, m, samples)
	var withoutContainer []Pod
	for _, pod := range in.Pods {
		switch {
		case pod.Counts(in.Spec.Strategy) && pod.lacksContainer(m):
			withoutContainer = append(withoutContainer, pod)
		case pod.Counts(in.Spec.Strategy) || pod.ownerUnknown(in.Spec.Strategy):
			g.add(in, m, pod, samples)
		}
	}
	withContainer := g.measured
	for _, pod := range withoutContainer {
		if withContainer.pods == 0 || !withContainer.hasRatio(m) {
			g.add(in, m, pod, samples)
		} else {
			g.addWithoutContainer(in, m, pod, withContainer.typical())
		}
	}
}

// addWithoutContainer is for a pod of another revision, as when a container is renamed. It shares the load with the measured
// pods, so it is like them in a scale-up. It is missing in a scale-down.
func (g *groups) addWithoutContainer(in *Input, m *Metric, pod Pod, typical tally) {
	switch {
	case pod.Phase == corev1.PodPending:
		g.addUnready(pod.count(), typical.requests)
	case pod.Ready == corev1.ConditionFalse:
		g.addMissingUnready(m, pod.count(), typical.requests)
	case typical.hasRatio(m) && typical.ratio(m).CmpOne() > 0:
		g.addMeasured(in, m, pod, typical.times(pod.count()))
	default:
		g.addMayServe(busy(m, typical.requests).times(pod.count()))
	}
}

func (g *groups) add(in *Input, m *Metric, pod Pod, samples map[string]Sample) {
	var request exact.Int
	var problem string
	if m.TargetType == autoscalingv2.UtilizationMetricType {
		request, problem = pod.Request(m)
	}
	pods := pod.count()
	ownerUnknown := pod.ownerUnknown(in.Spec.Strategy)
	sample, sampled := samples[pod.Name]
	if sample.Partial && !g.countDoubtful {
		g.partial += pods
		sampled = false
	}
	sampledCPU := sampled && m.isCPU()
	warming := sampled && g.isWarming(in, m, pod, sample)

	switch {
	case ownerUnknown && problem != "":
		g.unverifiedWithoutRequest += pods
	case problem != "":
		if g.requestProblem == "" || pod.Name < g.withoutRequest.Name {
			g.withoutRequest, g.requestProblem = pod, problem
		}
	case ownerUnknown:
		g.addMayServe(busy(m, request).times(pods))
	case pod.Phase == corev1.PodPending, sampledCPU && pod.warmingUp(sample, in.Now, in.Spec.Defaults):
		g.addUnready(pods, request)
	case warming && g.takesNoLoadYet(pod):
		g.addMissingUnready(m, pods, request)
	case warming:
		g.warming = append(g.warming, tally{pods, sample.Value, request.Mul(exact.Of(pods))})
	case sampledCPU && !g.countDoubtful && pod.restarting(m, sample, in.Now, in.Spec.Defaults):
		g.restarted += pods
		g.addUnready(pods, request)
	case !sampled && pod.Ready == corev1.ConditionFalse:
		g.addMissingUnready(m, pods, request)
	case !sampled:
		g.addMayServe(busy(m, request).times(pods))
	default:
		g.addMeasured(in, m, pod, tally{pods, pod.withoutSidecarStarts(in, m, sample), request.Mul(exact.Of(pods))})
	}
}

func (g *groups) addUnready(pods int32, request exact.Int) {
	g.unready += pods
	g.starting = append(g.starting, podRequests{pods, request})
}

func (g *groups) addMissingUnready(m *Metric, pods int32, request exact.Int) {
	g.missing = g.missing.plus(busy(m, request).times(pods))
	g.starting = append(g.starting, podRequests{pods, request})
}

func (g *groups) addMayServe(t tally) {
	g.missing = g.missing.plus(t)
	g.mayServe = g.mayServe.plus(t)
}

func (g *groups) addMeasured(in *Input, m *Metric, pod Pod, t tally) {
	if t.exceeds(in.Spec, m) {
		g.above += t.pods
	}
	g.measured = g.measured.plus(t)
	if g.revisions != nil {
		g.revisions[pod.Controller] = g.revisions[pod.Controller].plus(t)
	}
}
