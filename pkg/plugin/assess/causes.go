package assess

import (
	"math"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// rule is one of docs/differences.md. Nothing here chooses a count: it only names the cause of two that differ.
type rule struct {
	name, effect string
	applies      func(*comparison) bool
}

const (
	ambiguity         = "Ambiguity"
	selectionStrategy = "Selection strategy"
	extraPods         = "Extra pods"
)

// tiers are tried in order, and the first with a rule that applies explains the difference.
var tiers = [][]rule{{
	{ambiguity, "kube-hpa stops an HPA only if another has its target or counts its pods, and then even outside its bounds", (*comparison).oneIsAmbiguous},
	{"No pods needed", "an Object or External AverageValue works without a selector", (*comparison).lacksSelector},
	{"Waking", "from zero, minReplicas applies even if no metric is valid", (*comparison).wakes},
}, {
	{selectionStrategy, "stock ignores OwnerReferences, and counts pods that the target does not own", (*comparison).unownedPodsMatter},
	{"Finished pods", "kube-hpa leaves out pods that have succeeded, have failed or are terminating", (*comparison).finishedPodsMatter},
	{"Gone pods", "kube-hpa ignores the sample of a pod that does not exist", (*comparison).gonePodsMatter},
	{"Pod totals", "kube-hpa does not add a pod's total to its containers", (*comparison).podTotalsMatter},
	{"Init containers", "kube-hpa leaves them out of a pod's usage", (*comparison).initContainersMatter},
	{"Partial samples", "a container's usage is missing or negative, so its pod can raise the count but not lower it", (*comparison).partialSamplesMatter},
	{"Not a number", "stock reads a value that is missing, NaN or infinite as no load", (*comparison).nonNumbersMatter},
}, {
	{"Requests", "kube-hpa uses those in force during a resize, and leaves out overhead", (*comparison).requestsDiffer},
	{"Surge", "kube-hpa shares an AverageValue among spec.replicas, and stock among status.replicas", (*comparison).sharersDiffer},
	{"Surge pods", "the unready pods of a rollout do not hold back a scale-up", (*comparison).surgePodsWait},
	{extraPods, "the target owns more pods than it has replicas, and kube-hpa does not take each for one", (*comparison).ownsExtraPods},
}}

var (
	arithmetic  = rule{name: "Arithmetic", effect: "kube-hpa's is exact, where stock's rounds or overflows"}
	unexplained = rule{name: "none that is known", effect: "check cannot explain the difference; please report it"}
)

func (c *comparison) causes() []rule {
	for _, tier := range tiers {
		if causes := slices.DeleteFunc(slices.Clone(tier), func(r rule) bool { return !r.applies(c) }); len(causes) > 0 {
			return causes
		}
	}
	// The last rule of the decision without which kube-hpa would answer otherwise has had the last word.
	for _, r := range slices.Backward(decision.KubeHPA.Departures()) {
		if !same(c.answerUnder(decision.KubeHPA.Without(r.Name)), c.ours) {
			return []rule{{name: r.Name, effect: r.Effect}}
		}
	}
	return []rule{c.lastResort()}
}

// lastResort blames stock's arithmetic only if a value overflows it, or if it gives stock's answer.
func (c *comparison) lastResort() rule {
	if c.overflows() || same(c.answerUnder(decision.Stock), c.theirs) {
		return arithmetic
	}
	return unexplained
}

func (c *comparison) answerUnder(algorithm *decision.Algorithm) stock.Answer {
	in, spec := *c.Input, *c.Input.Spec
	spec.Algorithm, in.Spec = algorithm, &spec
	return answerOf(recommend(&in))
}

// overflows reports whether a value is negative, or asks for more than stock's integers hold.
func (c *comparison) overflows() bool {
	return c.anyMetric(func(_ *decision.Metric, p *decision.Proposal) bool {
		_, fits := p.Value.Mul(exact.Of(100 * int64(max(1, c.d.Current)))).Int64()
		return !fits || p.Value.Sign() < 0 || p.Replicas == math.MaxInt32 || p.Utilization == math.MaxInt32
	})
}

func (c *comparison) oneIsAmbiguous() bool { return c.ours.Ambiguous != c.theirs.Ambiguous }

func (c *comparison) lacksSelector() bool { return c.Target.Selector == nil }

func (c *comparison) wakes() bool {
	return c.d.Current == 0 && c.d.CannotRecommend() && c.ours.Problem == ""
}

func (c *comparison) podNames(chosen func(live.Pod) bool) sets.Set[string] {
	names := sets.New[string]()
	for _, pod := range c.Pods {
		if chosen(pod) {
			names.Insert(pod.Name)
		}
	}
	return names
}

func (c *comparison) unownedPodsMatter() bool {
	leftOut := sets.New[string]()
	for _, pod := range c.Input.Pods {
		if !pod.Finished && !pod.Counts(c.d.Spec.Strategy) {
			leftOut.Insert(pod.Name)
		}
	}
	return c.matters(edit{dropPod: leftOut.Has})
}

func (c *comparison) finishedPodsMatter() bool {
	return c.matters(edit{dropPod: c.podNames(func(pod live.Pod) bool { return pod.Finished }).Has})
}

func (c *comparison) gonePodsMatter() bool {
	existing := c.podNames(func(live.Pod) bool { return true })
	return c.matters(edit{dropPod: func(name string) bool { return !existing.Has(name) }})
}

func (c *comparison) podTotalsMatter() bool {
	return c.matters(edit{dropContainer: func(_ string, u metricsapi.ContainerUsage) bool { return u.Name == "" || u.Name == "POD" }})
}

func (c *comparison) initContainersMatter() bool {
	initContainers := map[string][]string{}
	for _, pod := range c.Pods {
		initContainers[pod.Name] = pod.InitContainers
	}
	return c.matters(edit{dropContainer: func(pod string, u metricsapi.ContainerUsage) bool {
		return slices.Contains(initContainers[pod], u.Name)
	}})
}

func (c *comparison) partialSamplesMatter() bool {
	for _, reading := range c.Input.Readings {
		for _, sample := range reading.Samples {
			if sample.Partial {
				return true
			}
		}
	}
	// A pod whose only container is negative has no sample at all.
	return c.matters(edit{dropContainer: func(_ string, u metricsapi.ContainerUsage) bool {
		return c.anyMetric(func(m *decision.Metric, _ *decision.Proposal) bool { return u.Usage[m.Name].Milli.Sign() < 0 })
	}})
}

func (c *comparison) nonNumbersMatter() bool {
	found := false
	matters := c.matters(edit{dropValue: func(v metricsapi.Value) bool {
		_, isNumber := v.Milli()
		found = found || !isNumber
		return !isNumber
	}})
	// To stock, a total is the same with and without a 0.
	held := c.d.CannotRecommend() || c.anyMetric(func(_ *decision.Metric, p *decision.Proposal) bool { return p.Partial })
	return matters || found && held
}

func (c *comparison) anyMetric(is func(*decision.Metric, *decision.Proposal) bool) bool {
	return slices.ContainsFunc(c.d.Proposals, func(p decision.Proposal) bool { return is(&c.d.Spec.Metrics[p.Index], &p) })
}

func (c *comparison) requestsDiffer() bool {
	utilization := c.anyMetric(func(m *decision.Metric, _ *decision.Proposal) bool {
		return m.TargetType == autoscalingv2.UtilizationMetricType
	})
	return utilization && slices.ContainsFunc(c.Pods, func(pod live.Pod) bool {
		return pod.PodRequests != nil && pod.Stored.Spec.Overhead != nil || resizing(pod.Stored)
	})
}

func resizing(pod *corev1.Pod) bool {
	specs := slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
	return slices.ContainsFunc(slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses), func(s corev1.ContainerStatus) bool {
		return s.Resources != nil && slices.ContainsFunc(specs, func(spec corev1.Container) bool {
			return spec.Name == s.Name && !equality.Semantic.DeepEqual(spec.Resources.Requests, s.Resources.Requests)
		})
	})
}

func (c *comparison) sharersDiffer() bool {
	return c.d.StatusReplicas != c.d.Current && c.anyMetric(func(m *decision.Metric, p *decision.Proposal) bool { return p.Valid() && !m.NeedsPods() })
}

func (c *comparison) surgePodsWait() bool {
	return c.d.StatusReplicas > c.d.Current && c.anyMetric(func(m *decision.Metric, p *decision.Proposal) bool {
		return m.PerPod() && p.Reason == hpav2.MetricAboveTarget && p.Unready+p.Missing > 0
	})
}

func (c *comparison) ownsExtraPods() bool {
	return c.d.Spec.Strategy == hpav2.OwnerReferences && c.d.Pods.Counted > max(c.d.Current, c.d.StatusReplicas)
}
