package decision

import (
	"cmp"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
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

func (t tally) idle() tally { return tally{pods: t.pods, requests: t.requests} }

func (t tally) hasRatio(m *Metric) bool {
	return m.TargetType != autoscalingv2.UtilizationMetricType || t.requests.Sign() > 0
}

func (t tally) average() exact.Int { return t.usage.Div(exact.Of(t.pods)) }

// ratio compares the whole percentage of the requests, or the average in whole thousandths, with the target.
func (t tally) ratio(m *Metric) exact.Ratio {
	if m.TargetType == autoscalingv2.UtilizationMetricType {
		return exact.Ratio{Num: t.usage.Mul(exact.Of(100)).Div(t.requests), Den: m.Target}
	}
	return exact.Ratio{Num: t.average(), Den: m.Target}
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
	measured tally
	// revisions divides the measured pods. It is nil outside a rollout.
	revisions revisions
	// missing pods have no sample, and are taken to be busy. silent are those of them that may be serving.
	missing, silent tally
	// unready is the number of pods that are pending or warming up.
	// starting has the requests of those, and of the missing pods that are not ready.
	unready  int32
	starting []exact.Int
	// unsized is the number of pods with an unknown owner and no request.
	unsized int32
	// lacking is the first counted pod by name that has no request, and lack says what it lacks.
	lacking Pod
	lack    string
}

func groupPods(in *Input, m *Metric, samples map[string]Sample) *groups {
	g, strategy := &groups{}, in.Spec.Strategy
	if in.surging() {
		g.revisions = revisions{}
	}
	for _, pod := range in.Pods {
		if pod.Counts(strategy) || pod.ownerUnknown(strategy) {
			sample, sampled := samples[pod.Name]
			g.add(in, m, pod, sample, sampled)
		}
	}
	return g
}

func (g *groups) add(in *Input, m *Metric, pod Pod, sample Sample, sampled bool) {
	var request exact.Int
	var lack string
	if m.TargetType == autoscalingv2.UtilizationMetricType {
		request, lack = pod.Request(m)
	}
	switch ownerUnknown := pod.ownerUnknown(in.Spec.Strategy); {
	case ownerUnknown && lack != "":
		g.unsized++
	case lack != "":
		if g.lack == "" || pod.Name < g.lacking.Name {
			g.lacking, g.lack = pod, lack
		}
	case ownerUnknown:
		g.addSilent(busy(m, request))
	case pod.Phase == corev1.PodPending, sampled && m.isCPU() && pod.warmingUp(m, sample, in.Now, in.Spec.Defaults):
		g.unready, g.starting = g.unready+1, append(g.starting, request)
	case !sampled && pod.Ready == corev1.ConditionFalse:
		g.missing, g.starting = g.missing.plus(busy(m, request)), append(g.starting, request)
	case !sampled:
		g.addSilent(busy(m, request))
	default:
		t := tally{1, sample.Value, request}
		if g.measured = g.measured.plus(t); g.revisions != nil {
			g.revisions[pod.Controller] = g.revisions[pod.Controller].plus(t)
		}
	}
}

func (g *groups) addSilent(t tally) { g.missing, g.silent = g.missing.plus(t), g.silent.plus(t) }

func proposePerPod(in *Input, m *Metric, reading *Reading) Proposal {
	g := groupPods(in, m, reading.Samples)
	known := g.measured
	p := Proposal{Unready: g.unready, Missing: g.missing.pods + g.unsized}
	switch {
	case g.lack != "" && g.lacking.Ownership == NotOwned:
		return invalid(hpav2.MetricMissingRequest, g.lack+", which the target does not own; selectionStrategy: OwnerReferences would leave it out")
	case g.lack != "":
		return invalid(hpav2.MetricMissingRequest, g.lack+g.lacking.otherContainer(m))
	case known.pods == 0:
		p.Reason = hpav2.MetricNoSamples
		p.Problem = cmp.Or(reading.Absent, fmt.Sprintf("no pod has a usable sample (%d unready, %d missing)", p.Unready, p.Missing))
		return p
	case !known.hasRatio(m):
		return invalid(hpav2.MetricMissingRequest, fmt.Sprintf("the measured pods request zero %s", m.Name))
	}
	for range g.unsized {
		g.addSilent(busy(m, known.requests.Div(exact.Of(known.pods))))
	}

	ratio := known.ratio(m)
	p.Value = known.average()
	if m.TargetType == autoscalingv2.UtilizationMetricType {
		p.Utilization = ratio.Num.Int32()
	}
	switch {
	case ratio.CmpOne() > 0 && p.Unready+p.Missing > 0:
		return p.askDamped(in, m, ratio, known.plus(g.awaited(in)).plus(g.silent.idle()))
	case ratio.CmpOne() < 0 && p.Missing > 0:
		return p.askDamped(in, m, ratio, known.plus(g.missing))
	case in.Spec.tolerates(ratio):
		return p.keep(in, ratio, hpav2.MetricWithinTolerance)
	default:
		return p.askInDirection(in, ratio, ratio.Times(known.pods), g.revisions.need(in, m))
	}
}

// askDamped proposes from a tally in which the unmeasured pods weigh against the change.
// The count moves only if the case for it survives that.
func (p Proposal) askDamped(in *Input, m *Metric, measured exact.Ratio, cautious tally) Proposal {
	ratio, direction := cautious.ratio(m), measured.CmpOne()
	replicas := ratio.Times(cautious.pods)
	switch {
	case !in.Spec.tolerates(ratio) && ratio.CmpOne() == direction && cmp.Compare(replicas, in.Replicas) == direction:
		return p.ask(measured, replicas)
	case in.Spec.tolerates(measured):
		return p.keep(in, measured, hpav2.MetricWithinTolerance)
	default:
		return p.keep(in, measured, hpav2.MetricDamped)
	}
}
