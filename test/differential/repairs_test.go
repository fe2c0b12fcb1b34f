package differential

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
)

// repair takes from a world what one rule says that stock misreads, and reports whether there was any.
// If that rule is the reason for a difference, stock agrees with us on the repaired world.
type repair struct {
	rule  rule
	apply func(s *syncPair, w *world, m autoscalingv2.MetricSpec) bool
}

// inputRepairs remove what we ignore altogether.
var inputRepairs = []repair{
	{noPodsNeeded, giveASelector},
	{finishedPods, dropFinishedPods},
	{gonePods, func(_ *syncPair, w *world, m autoscalingv2.MetricSpec) bool { return w.dropSamples(m, w.isGone) }},
	{podTotals, dropEntries("", "POD")},
	{initContainers, dropEntries("setup")},
	{notANumber, func(s *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
		return m.Pods != nil && dropItemsWithoutNumber(s, w, m)
	}},
	{requestsInForce, applyRequestsInForce},
}

const unknownRevision = "unknown"

// addGonePods gives each sample without a pod one that has long been ready, where a sample needs no request. It reports whether there was any.
func (w *world) addGonePods(m autoscalingv2.MetricSpec) bool {
	before := len(w.pods)
	var names []string
	for _, v := range w.values[adapterMetric(m)] {
		names = append(names, v.Object)
	}
	for _, u := range w.usage {
		if resourceOf(m) != "" {
			names = append(names, u.Name)
		}
	}
	for _, name := range names {
		if perPod(m) && targetOf(m).AverageValue != nil && name != "" && w.isGone(name) {
			pod := readyPod(name, nil)
			ofRevision(unknownRevision)(pod)
			w.pods = append(slices.Clip(w.pods), pod)
		}
	}
	return len(w.pods) > before
}

func giveASelector(_ *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
	applies := w.noSelector && !needsPods(m)
	w.noSelector = w.noSelector && !applies
	return applies
}

func dropFinishedPods(_ *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
	applies := needsPods(m) && slices.ContainsFunc(w.pods, finished)
	w.dropSamples(m, w.hasFinished)
	w.pods = slices.DeleteFunc(slices.Clone(w.pods), finished)
	return applies
}

// dropContainers removes entries from every resource sample.
func (w *world) dropContainers(drop func(metricsv1beta1.ContainerMetrics) bool) (dropped bool) {
	w.usage = slices.Clone(w.usage)
	for i, u := range w.usage {
		w.usage[i].Containers = slices.DeleteFunc(slices.Clone(u.Containers), drop)
		dropped = dropped || len(w.usage[i].Containers) < len(u.Containers)
	}
	return dropped
}

func dropEntries(names ...string) func(*syncPair, *world, autoscalingv2.MetricSpec) bool {
	return func(_ *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
		return m.Resource != nil && w.dropContainers(func(c metricsv1beta1.ContainerMetrics) bool { return slices.Contains(names, c.Name) })
	}
}

func unusableFor(m autoscalingv2.MetricSpec) func(metricsv1beta1.ContainerMetrics) bool {
	return func(c metricsv1beta1.ContainerMetrics) bool {
		used, found := c.Usage[resourceOf(m)]
		return measures(m, c.Name) && (!found || used.Sign() < 0)
	}
}

func dropUnusableAmounts(_ *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
	return w.dropContainers(unusableFor(m))
}

func dropPartialSamples(_ *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
	before := len(w.usage)
	w.usage = slices.DeleteFunc(slices.Clone(w.usage), func(u metricsv1beta1.PodMetrics) bool { return slices.ContainsFunc(u.Containers, unusableFor(m)) })
	return len(w.usage) < before
}

// hasPartialSample reports whether a sample has both a usable amount and an unusable one.
func (w *world) hasPartialSample(m autoscalingv2.MetricSpec) bool {
	usable := func(c metricsv1beta1.ContainerMetrics) bool { return measures(m, c.Name) && !unusableFor(m)(c) }
	return slices.ContainsFunc(w.usage, func(u metricsv1beta1.PodMetrics) bool {
		return slices.ContainsFunc(u.Containers, usable) && slices.ContainsFunc(u.Containers, unusableFor(m))
	})
}

// The two forms in which NaN and infinity arrive.
const adapterNaN, kedaNaN = "-9223372036854775808m", "-9223372036854775808"

func isNaN(v metricsapi.Value) bool {
	return v.Quantity.Equal(resource.MustParse(adapterNaN)) || v.Quantity.Equal(resource.MustParse(kedaNaN))
}

func (w *world) hasSeriesWithoutNumber(m autoscalingv2.MetricSpec) bool {
	return slices.ContainsFunc(w.values[adapterMetric(m)], isNaN)
}

func dropItemsWithoutNumber(_ *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
	if !w.hasSeriesWithoutNumber(m) {
		return false
	}
	name := adapterMetric(m)
	w.values = map[string][]metricsapi.Value{name: slices.DeleteFunc(slices.Clone(w.values[name]), isNaN)}
	return true
}

// tameExtremes replaces each value that overflows stock's integers by one that only just does not, and an adapter's negative total by 0.
func tameExtremes(_ *syncPair, w *world, m autoscalingv2.MetricSpec) (tamed bool) {
	limit := resource.MustParse("10k")
	if resourceOf(m) == corev1.ResourceMemory {
		limit = resource.MustParse("200G")
	} else if resourceOf(m) == "" {
		limit = resource.MustParse("1M")
	}
	tame := func(q resource.Quantity) resource.Quantity {
		if q.Cmp(limit) > 0 {
			tamed = true
			return limit
		}
		return q
	}
	if name := resourceOf(m); name != "" {
		w.usage = slices.Clone(w.usage)
		for i := range w.usage {
			w.usage[i] = *w.usage[i].DeepCopy()
			for _, c := range w.usage[i].Containers {
				if used, found := c.Usage[name]; found {
					c.Usage[name] = tame(used)
				}
			}
		}
		return tamed
	}
	values := slices.Clone(w.values[adapterMetric(m)])
	for i, v := range values {
		values[i].Quantity = new(tame(*v.Quantity))
		if v.Quantity.Sign() < 0 && !isNaN(v) {
			tamed = true
			if !perPod(m) {
				values[i].Quantity = &resource.Quantity{}
			}
		}
	}
	w.values = map[string][]metricsapi.Value{adapterMetric(m): values}
	return tamed
}

// editPods gives the edit a copy of each pod, and reports whether it changed any.
func (w *world) editPods(edit func(*corev1.Pod) bool) (changed bool) {
	w.pods = slices.Clone(w.pods)
	for i, pod := range w.pods {
		if edited := pod.DeepCopy(); edit(edited) {
			w.pods[i], changed = edited, true
		}
	}
	return changed
}

func applyRequestsInForce(_ *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
	return targetOf(m).AverageUtilization != nil && w.editPods(func(pod *corev1.Pod) bool {
		changed := pod.Spec.Resources != nil && pod.Spec.Overhead != nil
		pod.Spec.Overhead = nil
		for _, status := range pod.Status.ContainerStatuses {
			if status.Resources != nil {
				pod.Spec.Containers[0].Resources, changed = *status.Resources, true
			}
		}
		return changed
	})
}

func readiness(pod *corev1.Pod) (status corev1.ConditionStatus, since metav1.Time) {
	if len(pod.Status.Conditions) == 0 {
		return "", since
	}
	return pod.Status.Conditions[0].Status, pod.Status.Conditions[0].LastTransitionTime
}

// startPodsWithTheirContainers leaves alone an unready pod that has been ready since the start, or has long been unready.
func startPodsWithTheirContainers(s *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
	return resourceOf(m) == corev1.ResourceCPU && w.editPods(func(pod *corev1.Pod) (changed bool) {
		ready, since := readiness(pod)
		for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
			running := status.State.Running
			if running == nil || status.Name == "setup" || !measures(m, status.Name) || pod.Status.StartTime == nil {
				continue
			}
			warmingUp := since.Sub(running.StartedAt.Time) < s.flags.ReadinessDelay && s.at.Sub(since.Time) < s.flags.CPUInitialization
			if ready != corev1.ConditionFalse || warmingUp {
				pod.Status.StartTime, changed = &running.StartedAt, true
			}
		}
		return changed
	})
}

// dropSurgePods asks stock which pods it measures, and keeps of the unready ones the largest that fit into the count.
func dropSurgePods(s *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
	if !perPod(m) || !s.inRollout(w) || s.askStockExactly(*w, m).shown.amount() <= targetAmount(m) {
		return false
	}
	room := int(s.current)
	var unready []*corev1.Pod
	for _, pod := range w.pods {
		alone := w.with(m, func(other *corev1.Pod) bool { return other == pod })
		switch ready, _ := readiness(pod); {
		case s.askStock(alone, m).shown.valid:
			room--
		case pod.Status.Phase == corev1.PodPending, ready == corev1.ConditionFalse, len(alone.inputs(m)) > 0:
			unready = append(unready, pod)
		}
	}
	slices.SortStableFunc(unready, func(a, b *corev1.Pod) int {
		return b.Spec.Containers[0].Resources.Requests.Cpu().Cmp(*a.Spec.Containers[0].Resources.Requests.Cpu())
	})
	surplus := unready[min(max(room, 0), len(unready)):]
	*w = w.with(m, func(pod *corev1.Pod) bool { return !slices.Contains(surplus, pod) })
	return len(surplus) > 0
}

func endSurge(s *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
	if needsPods(m) || w.statusReplicas == s.current {
		return false
	}
	w.statusReplicas = s.current
	return true
}

func (w *world) hasUsableSample(m autoscalingv2.MetricSpec) bool {
	usable := func(c metricsv1beta1.ContainerMetrics) bool { return measures(m, c.Name) && !unusableFor(m)(c) }
	return slices.ContainsFunc(w.usage, func(u metricsv1beta1.PodMetrics) bool { return slices.ContainsFunc(u.Containers, usable) })
}
