package differential

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// repairs each take from a world what one rule says that stock misreads, and report whether there was any.
// If that rule is the reason for a difference, stock agrees with us on the repaired world.
var repairs = []struct {
	rule   rule
	repair func(s *syncPair, w *world, m autoscalingv2.MetricSpec) bool
}{
	{noPodsNeeded, giveASelector},
	{finishedPods, dropFinishedPods},
	{gonePods, func(_ *syncPair, w *world, m autoscalingv2.MetricSpec) bool { return w.dropSamples(m, w.isGone) }},
	{podTotals, dropPodTotals},
	{negativeUsage, dropNegativeUsage},
	{requestsInForce, applyRequestsInForce},
	{containerStarts, startPodsWithTheirContainers},
	{surgePods, dropSurgePods},
	{surge, endSurge},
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

func dropPodTotals(_ *syncPair, w *world, m autoscalingv2.MetricSpec) (applies bool) {
	w.usage = slices.Clone(w.usage)
	for i, u := range w.usage {
		w.usage[i].Containers = slices.DeleteFunc(slices.Clone(u.Containers), func(c metricsv1beta1.ContainerMetrics) bool { return c.Name == "" || c.Name == "POD" })
		applies = applies || len(w.usage[i].Containers) < len(u.Containers)
	}
	return applies && m.Resource != nil
}

func dropNegativeUsage(_ *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
	before := len(w.usage)
	w.usage = slices.DeleteFunc(slices.Clone(w.usage), func(u metricsv1beta1.PodMetrics) bool {
		return slices.ContainsFunc(u.Containers, func(c metricsv1beta1.ContainerMetrics) bool {
			used := c.Usage[resourceOf(m)]
			return measures(m, c.Name) && used.Sign() < 0
		})
	})
	return len(w.usage) < before
}

// editPods gives the edit a copy of each pod, and reports whether it changed any.
func (w *world) editPods(edit func(*corev1.Pod) bool) (changed bool) {
	w.pods = slices.Clone(w.pods)
	for i, pod := range w.pods {
		if pod = pod.DeepCopy(); edit(pod) {
			w.pods[i], changed = pod, true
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

// startPodsWithTheirContainers leaves alone a pod that has been ready since the start, and is no longer.
func startPodsWithTheirContainers(s *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
	return resourceOf(m) == corev1.ResourceCPU && w.editPods(func(pod *corev1.Pod) (changed bool) {
		ready, since := readiness(pod)
		for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
			running := status.State.Running
			if running == nil || status.Name == "setup" || !measures(m, status.Name) || pod.Status.StartTime == nil {
				continue
			}
			if ready != corev1.ConditionFalse || since.Sub(running.StartedAt.Time) < s.flags.ReadinessDelay {
				pod.Status.StartTime, changed = &running.StartedAt, true
			}
		}
		return changed
	})
}

// dropSurgePods asks stock which pods it measures, and keeps of the unready ones the largest that fit into the count.
func dropSurgePods(s *syncPair, w *world, m autoscalingv2.MetricSpec) bool {
	if !perPod(m) || s.current == 0 || w.statusReplicas <= s.current || s.askStockExactly(*w, m).shown.amount() <= targetAmount(m) {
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
