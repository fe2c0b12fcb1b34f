package decision

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/internal/exact"
)

// groups sorts the pods of one per-pod metric by what is known of their usage.
type groups struct {
	size size
	// restarted and partial count the pods whose sample is set aside. The first are unready, and the others missing.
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
	// justReady is the number of unready pods that serve by now.
	justReady int32
	// unverifiedWithoutRequest is the number of pods with an unknown owner and no request.
	unverifiedWithoutRequest int32
	// withoutRequest is the first counted pod by name that has no request, and requestProblem says which is missing.
	withoutRequest Pod
	requestProblem string

	// current is reused for each pod, to spare an allocation.
	current podSample
}

// podRequests is some pods that each have the same request.
type podRequests struct {
	pods int32
	each exact.Int
}

// podSample is one pod on its way into a group.
type podSample struct {
	*evidence
	pod     Pod
	sample  Sample
	sampled bool
	// request is zero unless the target is a Utilization. missingRequest says which container has none.
	request        exact.Int
	missingRequest string
}

func (s *podSample) hasCPU() bool { return s.sampled && s.metric.isCPU() }

// fill sorts the pods into the empty groups.
func (g *groups) fill(from *evidence) {
	in, m := from.in, from.metric
	g.size = from.size
	if g.size.inRollout() {
		g.revisions = revisions{}
	}
	g.hasWarmUp, g.noWarmPod = in.Spec.WarmUp > 0, lacksWarmPod(in, m, from.reading.Samples)
	var withoutContainer []Pod
	for _, pod := range in.Pods {
		switch {
		case pod.Counts(in.Spec.Strategy) && pod.lacksContainer(m):
			withoutContainer = append(withoutContainer, pod)
		case pod.Counts(in.Spec.Strategy) || pod.ownerUnknown(in.Spec.Strategy):
			g.add(from, pod)
		}
	}
	withContainer := g.measured
	for _, pod := range withoutContainer {
		if withContainer.pods == 0 || !withContainer.hasRatio(m) {
			g.add(from, pod)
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
		g.addUnready(pod, typical.requests)
	case pod.Ready == corev1.ConditionFalse:
		g.addMissingUnready(m, pod.count(), typical.requests)
	case typical.hasRatio(m) && typical.ratio(m).CmpOne() > 0:
		g.addMeasured(in, m, pod, typical.times(pod.count()))
	default:
		g.addMayServe(busy(m, typical.requests).times(pod.count()))
	}
}

func (g *groups) add(from *evidence, pod Pod) {
	s := &g.current
	*s = podSample{evidence: from, pod: pod}
	s.sample, s.sampled = from.reading.Samples[pod.Name]
	if from.metric.TargetType == autoscalingv2.UtilizationMetricType {
		s.request, s.missingRequest = pod.Request(from.metric)
	}
	rules := from.in.Spec.Algorithm.samples
	for i := range rules {
		if rules[i].apply(g, s) {
			return
		}
	}
	usage := pod.withoutSidecarStarts(from.in, from.metric, s.sample)
	g.addMeasured(from.in, from.metric, pod, tally{pod.count(), usage, s.request.Mul(exact.Of(pod.count()))})
}

func addWithoutRequest(g *groups, s *podSample) bool {
	switch {
	case s.missingRequest == "":
		return false
	case s.pod.ownerUnknown(s.in.Spec.Strategy):
		g.unverifiedWithoutRequest += s.pod.count()
	case g.requestProblem == "" || s.pod.Name < g.withoutRequest.Name:
		g.withoutRequest, g.requestProblem = s.pod, s.missingRequest
	}
	return true
}

func addWithUnknownOwner(g *groups, s *podSample) bool {
	if !s.pod.ownerUnknown(s.in.Spec.Strategy) {
		return false
	}
	g.addMayServe(busy(s.metric, s.request).times(s.pod.count()))
	return true
}

func addStarting(g *groups, s *podSample) bool {
	starting := s.pod.Phase == corev1.PodPending || s.hasCPU() && s.pod.warmingUp(s.sample, s.in.Now, s.in.Spec.Defaults)
	if starting {
		g.addUnready(s.pod, s.request)
	}
	return starting
}

func addWithoutSample(g *groups, s *podSample) bool {
	switch {
	case s.sampled:
		return false
	case s.pod.Ready == corev1.ConditionFalse:
		g.addMissingUnready(s.metric, s.pod.count(), s.request)
	default:
		g.addMayServe(busy(s.metric, s.request).times(s.pod.count()))
	}
	return true
}

func (g *groups) addUnready(pod Pod, request exact.Int) {
	g.unready += pod.count()
	g.starting = append(g.starting, podRequests{pod.count(), request})
	if pod.serving() {
		g.justReady += pod.count()
	}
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
