package differential

import (
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// podShape is what all the pods of a history have in common.
type podShape struct {
	// Sidecar is "", "container" or "init".
	Sidecar                  string
	Init, PodLevel, Overhead bool
}

// podState is how one pod differs from one that has long been ready.
type podState struct {
	Phase       corev1.PodPhase
	Terminating bool
	// Ready is "" for no condition. Age and ReadyAfter are in seconds, and an Age of 0 is no start time.
	Ready           corev1.ConditionStatus
	Age, ReadyAfter int
	NoSample        bool
	// Unlisted leaves nothing of the pod but its samples.
	Unlisted            bool
	NoRequest, Resizing bool
	Large               bool
	// Restarted names the container that started again, RestartedAfter seconds into the pod's life.
	Restarted      string
	RestartedAfter int
	// Negative turns the usage of its first container below zero.
	Negative bool
}

var steadyPod = podState{Phase: corev1.PodRunning, Ready: corev1.ConditionTrue, Age: 3600, ReadyAfter: 10}

var crashingPod = podState{Phase: corev1.PodRunning, Ready: corev1.ConditionFalse, Age: 600, NoSample: true}

func drawShape(d drawer) podShape {
	return podShape{Sidecar: pick(d, "", "container", "init"), Init: d.chance(20), PodLevel: d.chance(15), Overhead: d.chance(15)}
}

func drawPodState(d drawer, wild bool) podState {
	p := podState{
		Phase: pick(d, corev1.PodRunning, corev1.PodRunning, corev1.PodRunning, corev1.PodRunning, corev1.PodPending, corev1.PodUnknown),
		Ready: pick(d, corev1.ConditionTrue, corev1.ConditionTrue, corev1.ConditionTrue, corev1.ConditionFalse, corev1.ConditionUnknown, ""),
		Age:   pick(d, 3600, 3600, 0, 5, 20, 45, 60, 270, 300), NoSample: d.chance(35), Large: d.chance(20),
	}
	p.ReadyAfter = min(p.Age, pick(d, 0, 4, 5, 29, 30, 31, 200))
	if wild {
		p.Terminating, p.NoRequest, p.Resizing, p.Unlisted = d.chance(10), d.chance(5), d.chance(5), d.chance(5)
		p.Negative = d.chance(5)
		if d.chance(20) {
			p.Restarted, p.RestartedAfter = pick(d, "app", "app", "sidecar", "setup"), max(0, p.Age-pick(d, 10, 40, 100, 400))
			p.ReadyAfter = min(p.Age, pick(d, p.ReadyAfter, p.RestartedAfter, p.RestartedAfter+5, p.RestartedAfter+35, p.Age))
		}
		if d.chance(15) {
			p.Phase = pick(d, corev1.PodSucceeded, corev1.PodFailed)
		}
	}
	return p
}

func amounts(percent int64) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(percent, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(percent<<20, resource.BinarySI),
	}
}

func (shape podShape) build(revision string, index int, p podState) *corev1.Pod {
	pod := readyPod(fmt.Sprintf("%s-%d", revision, index), amounts(100))
	ofRevision(revision)(pod)
	requests := &pod.Spec.Containers[0].Resources.Requests
	switch {
	case p.NoRequest:
		*requests = nil
	case p.Resizing:
		*requests = amounts(400)
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", Resources: &corev1.ResourceRequirements{Requests: amounts(100)}}}
	case p.Large:
		*requests = amounts(250)
	}
	shape.apply(&pod.Spec)

	started := time.Now().Add(-time.Duration(p.Age) * time.Second)
	pod.Status.Phase, pod.Status.StartTime, pod.Status.Conditions = p.Phase, nil, nil
	if p.Age > 0 {
		pod.Status.StartTime = new(metav1.NewTime(started))
	}
	if p.Ready != "" {
		changed := metav1.NewTime(started.Add(time.Duration(p.ReadyAfter) * time.Second))
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: p.Ready, LastTransitionTime: changed}}
	}
	if p.Restarted != "" {
		startedAt(p.Restarted, started.Add(time.Duration(p.RestartedAfter)*time.Second))(pod)
	}
	if p.Terminating {
		pod.DeletionTimestamp = new(metav1.Now())
	}
	return pod
}

func (shape podShape) apply(spec *corev1.PodSpec) {
	sidecar := corev1.Container{Name: "sidecar", Resources: corev1.ResourceRequirements{Requests: amounts(20)}}
	switch shape.Sidecar {
	case "container":
		spec.Containers = append(spec.Containers, sidecar)
	case "init":
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		spec.InitContainers = append(spec.InitContainers, sidecar)
	}
	if shape.Init {
		spec.InitContainers = append(spec.InitContainers, corev1.Container{Name: "setup", Resources: corev1.ResourceRequirements{Requests: amounts(150)}})
	}
	if shape.PodLevel {
		// Memory is left to the containers.
		spec.Resources = &corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("130m")}}
	}
	if shape.Overhead {
		spec.Overhead = amounts(25)
	}
}

// workload turns the steps of a history into worlds. Its pods follow the count.
type workload struct {
	history *history
	world   world

	load              [sources]int
	broken, brokenFor int
	empty             bool
	states            []podState
	all               []*corev1.Pod
}

func (l *workload) advance(s step, replicas int32) world {
	if s.Load != nil {
		l.load = *s.Load
	}
	l.brokenFor--
	if s.Broken != 0 {
		l.broken, l.brokenFor, l.empty = s.Broken, s.BrokenFor, s.Empty
	}
	if s.Pods != nil {
		l.states, l.all = *s.Pods, nil
	}
	count := int(max(0, replicas+s.Surplus))
	if s.Lag {
		count = int(l.world.statusReplicas)
	}
	for i := len(l.all); i < count; i++ {
		l.all = append(l.all, l.history.Shape.build(oldRevision, i, l.state(i)))
	}

	spec := l.world.spec
	widget := spec.ScaleTargetRef.Kind == virtual.Widget.Kind
	l.world = world{
		spec: spec, statusReplicas: int32(count), noSelector: widget && l.history.NoSelector,
		values: map[string][]metricsapi.Value{}, broken: map[string]bool{}, fault: s.Fault,
	}
	// A built-in target is read from a cache, where no read can fail.
	l.world.fault.unreadable = s.Fault.unreadable && widget
	for i, pod := range l.all[:count] {
		l.addPod(s, i, pod, l.state(i), 100)
	}
	if s.Rollout != nil {
		for i, state := range s.Rollout.Pods {
			l.addPod(s, i, l.history.Shape.build(newRevision, i, state), state, int64(s.Rollout.Share))
			l.world.statusReplicas++
		}
	}
	l.addWholeValues(s, replicas)
	for _, values := range l.world.values {
		if s.NaN != "" {
			values[0].Quantity = new(resource.MustParse(s.NaN))
		}
	}
	l.breakSources()
	return l.world
}

func (l *workload) state(i int) podState {
	if i < len(l.states) {
		return l.states[i]
	}
	return steadyPod
}

// level returns a source's value, where nominal is its amount in thousandths at a load of 100.
func (l *workload) level(s step, source int, nominal int64, pod int) resource.Quantity {
	if s.Extreme != nil && s.Extreme.Source == source {
		return resource.MustParse(s.Extreme.Quantity)
	}
	return *resource.NewMilliQuantity(nominal*int64(l.load[source]+pod%3*s.Skew)/100, resource.DecimalSI)
}

// addPod gives the pod that share, in percent, of the usual load.
func (l *workload) addPod(s step, i int, pod *corev1.Pod, state podState, share int64) {
	w := &l.world
	if !state.Unlisted {
		w.pods = append(w.pods, pod)
	}
	if state.NoSample {
		return
	}
	container := func(name string, percent int64) metricsv1beta1.ContainerMetrics {
		return metricsv1beta1.ContainerMetrics{Name: name, Usage: corev1.ResourceList{
			corev1.ResourceCPU: l.level(s, cpuSource, percent*share/100, i), corev1.ResourceMemory: l.level(s, memorySource, percent<<20*10*share, i),
		}}
	}
	sample := sampleOf(pod.Name, container("app", 50))
	if state.Negative {
		sample.Containers[0] = container("app", -50)
	}
	if l.history.Shape.Sidecar != "" {
		sample.Containers = append(sample.Containers, container("sidecar", 10))
	}
	if s.ListsInit && l.history.Shape.Init {
		sample.Containers = append(sample.Containers, metricsv1beta1.ContainerMetrics{Name: "setup", Usage: memoryList("1Mi")})
	}
	if s.Total != nil {
		sample.Containers = append(sample.Containers, container(*s.Total, 60))
	}
	w.usage = append(w.usage, sample)
	name, value := sourceNames[podsSource], metricsapi.Value{Object: pod.Name, Quantity: new(l.level(s, podsSource, 100*share, i))}
	if s.Nameless {
		value.Object = ""
	}
	w.values[name] = append(w.values[name], value)
}

func (l *workload) addWholeValues(s step, replicas int32) {
	nominal := int64(100_000)
	if slices.ContainsFunc(l.world.spec.Metrics, func(m autoscalingv2.MetricSpec) bool { return !needsPods(m) }) {
		nominal = 10_000 * int64(max(replicas, 1))
	}
	l.world.values[sourceNames[objectSource]] = []metricsapi.Value{{Quantity: new(l.level(s, objectSource, nominal, 0))}}
	l.world.values[sourceNames[externalSource]] = []metricsapi.Value{
		{Quantity: new(l.level(s, externalSource, nominal/4, 0))}, {Quantity: new(l.level(s, externalSource, nominal*3/4, 0))},
	}
}

func (l *workload) breakSources() {
	for source, name := range sourceNames {
		switch {
		case l.brokenFor <= 0 || l.broken&(1<<source) == 0:
		case !l.empty:
			l.world.broken[name] = true
		case name == resourceAPI:
			l.world.usage = nil
		default:
			delete(l.world.values, name)
		}
	}
}
