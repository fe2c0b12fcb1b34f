package observe

import (
	"math"
	"slices"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// Pod is the part of a pod that autoscaling uses. It is immutable once it is indexed.
type Pod struct {
	decision.PodState
	Namespace string
	Labels    Labels
	Owners    []Ref
	// Obstacle is nil unless the pod is pending and cannot start.
	Obstacle *Obstacle
	Address  Address
}

// GetObjectMeta lets an informer key the pod.
func (p *Pod) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name}
}

// TrimPod keeps what autoscaling uses of a pod. Pod-level requests count only with podLevelResources.
func TrimPod(pod *corev1.Pod, podLevelResources bool) *Pod {
	p := &Pod{Namespace: Intern(pod.Namespace), Labels: newLabels(pod.Labels), Owners: Refs(pod.OwnerReferences)}
	p.Name, p.Phase = pod.Name, Intern(pod.Status.Phase)
	p.Finished = pod.DeletionTimestamp != nil || p.Phase == corev1.PodSucceeded || p.Phase == corev1.PodFailed
	if p.Finished {
		return p
	}
	p.Obstacle, p.Address = startObstacle(&pod.Status), addressOf(pod)
	if pod.Status.StartTime != nil {
		p.Started = pod.Status.StartTime.Time
	}
	if i := slices.IndexFunc(pod.Status.Conditions, isReadiness); i >= 0 {
		p.Ready, p.ReadyChanged = Intern(pod.Status.Conditions[i].Status), pod.Status.Conditions[i].LastTransitionTime.Time
	}

	inForce := corev1.PodSpec{
		Containers:     containersInForce(pod.Spec.Containers, pod.Status.ContainerStatuses),
		InitContainers: containersInForce(pod.Spec.InitContainers, pod.Status.InitContainerStatuses),
	}
	lifelong := slices.Concat(inForce.Containers, slices.DeleteFunc(slices.Clone(inForce.InitContainers), runsOnce))
	p.Containers = make([]decision.Container, len(lifelong))
	for i := range lifelong {
		p.Containers[i] = decision.Container{Name: Intern(lifelong[i].Name), Requests: requests(lifelong[i].Resources.Requests)}
	}
	for _, container := range inForce.InitContainers {
		if runsOnce(container) {
			p.InitContainers = append(p.InitContainers, Intern(container.Name))
		}
	}
	statuses := slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses)
	p.StartDelays, p.PreviousRun = startDelays(p, statuses), previousRun(statuses)
	if podLevelResources && resourcehelper.IsPodLevelRequestsSet(pod) {
		inForce.Resources = &corev1.ResourceRequirements{Requests: clamped(pod.Spec.Resources.Requests)}
		p.PodRequests = requests(resourcehelper.PodRequests(&corev1.Pod{Spec: inForce}, resourcehelper.PodResourcesOptions{}))
	}
	return p
}

// Intern returns text that equals s and is shared with the equal texts of recent objects.
func Intern[S ~string](s S) S { return unique.Make(s).Value() }

func isReadiness(condition corev1.PodCondition) bool { return condition.Type == corev1.PodReady }

func runsOnce(initContainer corev1.Container) bool {
	return initContainer.RestartPolicy == nil || *initContainer.RestartPolicy != corev1.ContainerRestartPolicyAlways
}

func startDelays(p *Pod, statuses []corev1.ContainerStatus) (delays []int32) {
	for i := range statuses {
		running := statuses[i].State.Running
		if running == nil {
			continue
		}
		delay := min(running.StartedAt.Sub(p.Started)/time.Second, math.MaxInt32)
		index := slices.IndexFunc(p.Containers, func(c decision.Container) bool { return c.Name == statuses[i].Name })
		if delay <= 0 || index < 0 || p.Started.IsZero() {
			continue
		}
		if delays == nil {
			delays = make([]int32, len(p.Containers))
		}
		delays[index] = int32(delay)
	}
	return delays
}

func previousRun(statuses []corev1.ContainerStatus) (seconds int32) {
	var latest time.Time
	for i := range statuses {
		running, previous := statuses[i].State.Running, statuses[i].LastTerminationState.Terminated
		if running == nil || running.StartedAt.Time.Before(latest) {
			continue
		}
		latest, seconds = running.StartedAt.Time, 0
		if previous != nil {
			length := previous.FinishedAt.Sub(previous.StartedAt.Time) / time.Second
			seconds = int32(min(max(length, 1), math.MaxInt32))
		}
	}
	return seconds
}

// containersInForce prefers the requests that the kubelet reports, since a resize changes the spec first.
func containersInForce(specs []corev1.Container, statuses []corev1.ContainerStatus) []corev1.Container {
	containers := make([]corev1.Container, len(specs))
	for i := range specs {
		lists := []corev1.ResourceList{specs[i].Resources.Requests}
		for j := range statuses {
			if statuses[j].Name == specs[i].Name && statuses[j].Resources != nil {
				lists = append(lists, statuses[j].Resources.Requests)
			}
		}
		containers[i].Name, containers[i].RestartPolicy = specs[i].Name, specs[i].RestartPolicy
		containers[i].Resources.Requests = clamped(lists...)
	}
	return containers
}

// clamped merges the lists, a later one over an earlier, into amounts that are cheap to add.
func clamped(lists ...corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	for _, list := range lists {
		for name, amount := range list {
			merged[name] = exact.Clamp(amount)
		}
	}
	return merged
}

func requests(list corev1.ResourceList) decision.Requests {
	out := make(decision.Requests, 0, len(list))
	for name, amount := range list {
		out = append(out, decision.Request{Resource: Intern(string(name)), Amount: exact.Milli(amount)})
	}
	slices.SortFunc(out, func(a, b decision.Request) int { return strings.Compare(a.Resource, b.Resource) })
	return out
}

// ShareWith makes p use the sibling's memory for what replicas have in common. Nobody may be reading p yet.
func (p *Pod) ShareWith(sibling *Pod) {
	if slices.Equal(p.Labels, sibling.Labels) {
		p.Labels = sibling.Labels
	}
	if slices.Equal(p.Owners, sibling.Owners) {
		p.Owners = sibling.Owners
	}
	p.Address.shareWith(sibling.Address)
	if slices.Equal(p.InitContainers, sibling.InitContainers) {
		p.InitContainers = sibling.InitContainers
	}
	if slices.EqualFunc(p.Containers, sibling.Containers, func(a, b decision.Container) bool {
		return a.Name == b.Name && slices.Equal(a.Requests, b.Requests)
	}) {
		p.Containers = sibling.Containers
	}
}
