package decision

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// weighUnknownPods decides again with the samples of unknown pods, if a known pod has none. Either the cache of pods lags,
// or the adapter still reports pods that are gone. So they may cause a scale-up, but no scale-down.
func weighUnknownPods(e *estimate) {
	if e.Missing == 0 || !e.metric.PerPod() || e.metric.TargetType != autoscalingv2.AverageValueMetricType {
		return
	}
	unknown := unknownPods(e.in, e.metric, e.reading.Samples)
	if len(unknown) == 0 {
		return
	}
	from := e.evidence
	from.in = new(*e.in)
	from.in.Pods = slices.Concat(e.in.Pods, unknown)
	switch all := e.again(from); {
	case all.Replicas > max(e.Replicas, e.in.Replicas):
		e.adopt(all)
	case all.Valid() && !all.Above:
		// The window does not hold what is kept for pods that may be long gone.
		e.inDoubt = max(e.inDoubt, e.Replicas-all.ratio.Times(int32(len(e.reading.Samples))))
	}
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
