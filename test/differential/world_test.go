package differential

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

const (
	namespace = "shop"
	hpaName   = "hpa"
	// resourceAPI is the key in world.broken of the resource metrics API.
	resourceAPI = "resource"
	// These name the two ReplicaSets that each cluster has.
	oldRevision, newRevision = "web", "next"
)

var (
	errInjected = errors.New("injected failure")
	podLabels   = map[string]string{"app": "web"}
)

// world is all that both controllers see at one sync, apart from the count that each has written.
type world struct {
	spec hpav2.HorizontalPodAutoscalerSpec
	// statusReplicas and noSelector describe the target. Only a Widget can lack a selector.
	statusReplicas int32
	noSelector     bool
	// incarnation is part of the target's UID.
	incarnation string

	pods  []*corev1.Pod
	usage []metricsv1beta1.PodMetrics
	// values holds the adapters' answers, and broken the queries that fail, by metric name.
	values map[string][]metricsapi.Value
	broken map[string]bool

	fault fault
}

// fault is what goes wrong in a sync's requests.
type fault struct {
	unreadable, refused bool
	// applied gives the target the count of a refused write after all, before the next sync.
	applied bool
	// rescaled is a count that someone else writes just before the controller's first write.
	rescaled *int32
	// annotated edits the HPA's metadata just before the controller's first write.
	annotated bool
	// statusLost fails every status write, as if the controller had stopped just before it.
	statusLost bool
}

// answers gives our controller the metrics of a side's current world.
type answers struct{ side *side }

func (a answers) Usage(context.Context, string, string) (metricsapi.Usage, error) {
	items, err := a.side.world.listUsage()
	usage := metricsapi.Usage{}
	for _, item := range items {
		pod := metricsapi.PodUsage{Since: item.Timestamp.Add(-item.Window.Duration)}
		for _, c := range item.Containers {
			amounts := map[string]metricsapi.Amount{}
			for name, q := range c.Usage {
				amounts[string(name)] = metricsapi.Amount{Milli: exact.Milli(q), Valid: true}
			}
			pod.Containers = append(pod.Containers, metricsapi.ContainerUsage{Name: c.Name, Usage: amounts})
		}
		usage[item.Name] = pod
	}
	return usage, err
}

func (a answers) Values(_ context.Context, _, _ string, m *decision.Metric) ([]metricsapi.Value, error) {
	return a.side.world.listValues(m.Name)
}

func (w *world) listUsage() ([]metricsv1beta1.PodMetrics, error) {
	if w.broken[resourceAPI] {
		return nil, errInjected
	}
	return w.usage, nil
}

func (w *world) listValues(metric string) ([]metricsapi.Value, error) {
	if w.broken[metric] {
		return nil, errInjected
	}
	return w.values[metric], nil
}

func (w *world) set(metric string, quantities ...string) {
	if w.values == nil {
		w.values = map[string][]metricsapi.Value{}
	}
	w.values[metric] = nil
	for _, q := range quantities {
		w.values[metric] = append(w.values[metric], metricsapi.Value{Quantity: new(resource.MustParse(q))})
	}
}

// setPerPod gives values of the Pods metric to the pods in the order in which they were added, or would be.
func (w *world) setPerPod(quantities ...string) {
	metric := sourceNames[podsSource]
	w.set(metric, quantities...)
	for i := range quantities {
		w.values[metric][i].Object = fmt.Sprintf("web-%d", i)
	}
}

// addEntry adds a container's CPU usage to every sample.
func (w *world) addEntry(container, used string) {
	for i := range w.usage {
		w.usage[i].Containers = append(w.usage[i].Containers, metricsv1beta1.ContainerMetrics{Name: container, Usage: cpuList(used)})
	}
}

// addPods adds ready pods of one container that requests 100m of CPU and uses the given amount, if any.
func (w *world) addPods(count int, used string, edits ...func(*corev1.Pod)) {
	for range count {
		pod := readyPod(fmt.Sprintf("web-%d", len(w.pods)), corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")})
		for _, edit := range edits {
			edit(pod)
		}
		w.pods = append(w.pods, pod)
		if used != "" {
			w.usage = append(w.usage, sampleOf(pod.Name, metricsv1beta1.ContainerMetrics{
				Name: "app", Usage: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(used)},
			}))
		}
	}
}

func readyPod(name string, requests corev1.ResourceList) *corev1.Pod {
	started := metav1.NewTime(time.Now().Add(-time.Hour))
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: podLabels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Resources: corev1.ResourceRequirements{Requests: requests}}}},
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, StartTime: &started,
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: started}},
		},
	}
}

func ofRevision(name string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: name, UID: types.UID("rs-" + name), Controller: new(true)}}
	}
}

// startedAt reports the latest start of a container, if the pod has one of that name.
func startedAt(container string, at time.Time) func(*corev1.Pod) {
	named := func(c corev1.Container) bool { return c.Name == container }
	return func(pod *corev1.Pod) {
		statuses := &pod.Status.ContainerStatuses
		if slices.ContainsFunc(pod.Spec.InitContainers, named) {
			statuses = &pod.Status.InitContainerStatuses
		} else if !slices.ContainsFunc(pod.Spec.Containers, named) {
			return
		}
		if len(*statuses) == 0 || (*statuses)[0].Name != container {
			*statuses = slices.Insert(*statuses, 0, corev1.ContainerStatus{Name: container})
		}
		(*statuses)[0].State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(at)}
	}
}

func sampleOf(pod string, containers ...metricsv1beta1.ContainerMetrics) metricsv1beta1.PodMetrics {
	return metricsv1beta1.PodMetrics{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: pod, Labels: podLabels},
		Timestamp:  metav1.Now(), Window: metav1.Duration{Duration: 15 * time.Second}, Containers: containers,
	}
}

func finished(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func (w *world) isGone(name string) bool {
	return !slices.ContainsFunc(w.pods, func(pod *corev1.Pod) bool { return pod.Name == name })
}

// dropSamples removes the samples that a metric has of some pods, and reports whether there were any.
func (w *world) dropSamples(m autoscalingv2.MetricSpec, of func(pod string) bool) bool {
	name, before := sourceNames[podsSource], len(w.usage)+len(w.values[sourceNames[podsSource]])
	if m.Pods != nil {
		w.values = map[string][]metricsapi.Value{name: slices.DeleteFunc(slices.Clone(w.values[name]), func(v metricsapi.Value) bool { return of(v.Object) })}
	} else if resourceOf(m) != "" {
		w.usage = slices.DeleteFunc(slices.Clone(w.usage), func(u metricsv1beta1.PodMetrics) bool { return of(u.Name) })
	}
	return len(w.usage)+len(w.values[name]) < before
}

// with returns the world with only some of its pods, and their samples.
func (w world) with(m autoscalingv2.MetricSpec, keep func(*corev1.Pod) bool) world {
	w.pods = slices.DeleteFunc(slices.Clone(w.pods), func(pod *corev1.Pod) bool { return !keep(pod) })
	w.dropSamples(m, w.isGone)
	return w
}

func (w *world) hasFinished(name string) bool {
	return slices.ContainsFunc(w.pods, func(pod *corev1.Pod) bool { return pod.Name == name && finished(pod) })
}
