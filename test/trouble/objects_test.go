package trouble

import (
	"fmt"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	stockv2 "k8s.io/kubernetes/pkg/apis/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// container has the same request, in thousandths of a core and in megabytes, for CPU and for memory.
type container struct {
	name    string
	request int64
}

var app, sidecar = container{"app", 1000}, container{"sidecar", 100}

var podSpec = corev1.PodSpec{Containers: []corev1.Container{app.spec(), sidecar.spec()}}

func (c container) spec() corev1.Container {
	return corev1.Container{Name: c.name, Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(c.request, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewScaledQuantity(c.request, resource.Mega),
	}}}
}

func (k targetKind) apiVersion() string {
	if k == widget {
		return virtual.Widget.GroupVersion().String()
	}
	return appsv1.SchemeGroupVersion.String()
}

// meta gives an object another UID each time that the target is created.
func (w *workload) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.namespace, Name: name, UID: types.UID(fmt.Sprint(name, "/", w.creations))}
}

func (w *workload) controlledBy(apiVersion, kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, UID: w.meta(name).UID, Controller: new(true)}}
}

func (w *workload) putHPA(name string) {
	hpa := &hpav2.HorizontalPodAutoscaler{ObjectMeta: w.meta(name), Spec: fixture.Spec(name)}
	w.hpasCreated++
	hpa.UID, hpa.Generation = types.UID(fmt.Sprint("hpa/", name, "/", w.hpasCreated)), 1
	spec := &hpa.Spec
	spec.ScaleTargetRef.APIVersion, spec.ScaleTargetRef.Kind = w.kind.apiVersion(), string(w.kind)
	spec.MinReplicas, spec.MaxReplicas = &w.min, w.max
	for i, kind := range w.metrics {
		spec.Metrics = append(spec.Metrics, kind.spec(w.metricName(i)))
	}
	if b := w.behavior; b != nil {
		spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{
			ScaleUp:   stockv2.GenerateHPAScaleUpRules(rules(b.upWindow, b.upPodsPerMinute)),
			ScaleDown: stockv2.GenerateHPAScaleDownRules(rules(b.downWindow, b.downPodsPerMinute)),
		}
	}
	if w.ownedOnly {
		spec.SelectionStrategy = new(hpav2.OwnerReferences)
	}
	hpa.Annotations = map[string]string{}
	if w.period > 0 {
		hpa.Annotations[annotations.SyncPeriodSeconds] = strconv.Itoa(int(w.period.Seconds()))
	}
	w.extras.annotate(hpa.Annotations, w.world.zero)
	// Only the chart's controller reads the label.
	metav1.SetMetaDataLabel(&hpa.ObjectMeta, served.Label, string(served.On))
	w.world.HPAs.Put(hpa)
}

func rules(window time.Duration, podsPerMinute int32) *autoscalingv2.HPAScalingRules {
	r := &autoscalingv2.HPAScalingRules{StabilizationWindowSeconds: new(int32(window.Seconds()))}
	if podsPerMinute > 0 {
		r.Policies = append(r.Policies, fixture.PodsPer(podsPerMinute, 60))
	}
	return r
}

func (w *workload) putTarget(name string, replicas, pods int32) {
	if w.kind == widget {
		w.world.Widgets.Put(&autoscalingv1.Scale{
			ObjectMeta: w.meta(name), Spec: autoscalingv1.ScaleSpec{Replicas: replicas},
			Status: autoscalingv1.ScaleStatus{Replicas: pods, Selector: w.labels.String()},
		})
		return
	}
	w.world.Deployments.Put(&appsv1.Deployment{
		ObjectMeta: w.meta(name), Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: w.labels}},
		Status: appsv1.DeploymentStatus{Replicas: pods},
	})
}

func (w *workload) deleteTarget(name string) {
	w.world.Deployments.Delete(w.namespace, name)
	w.world.Widgets.Delete(w.namespace, name)
}

// target returns the spec.replicas and the status.replicas of the target.
func (w *workload) target() (replicas, pods int32, exists bool) {
	if d := w.world.Deployments.Peek(w.namespace, w.name); d != nil {
		return *d.Spec.Replicas, d.Status.Replicas, true
	}
	if scale := w.world.Widgets.Peek(w.namespace, w.name); scale != nil {
		return scale.Spec.Replicas, scale.Status.Replicas, true
	}
	return 0, 0, false
}

func (w *workload) replicaSetName(revision int) string { return fmt.Sprint(w.name, ".r", revision) }

func (w *workload) putReplicaSet(revision int) {
	meta := w.meta(w.replicaSetName(revision))
	meta.OwnerReferences = w.controlledBy(w.kind.apiVersion(), string(w.kind), w.name)
	w.world.ReplicaSets.Put(&appsv1.ReplicaSet{
		ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(1)), Selector: &metav1.LabelSelector{MatchLabels: w.labels}},
	})
}

func (w *workload) putPod(p *pod) {
	at := func(d time.Duration) metav1.Time { return metav1.NewTime(w.world.zero.Add(d)).Rfc3339Copy() }
	running := func(since time.Duration) corev1.ContainerState {
		return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at(since)}}
	}
	crashed := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, StartedAt: at(p.created), FinishedAt: at(p.readyChanged)}}

	appStatus := corev1.ContainerStatus{Name: app.name, Ready: p.started, State: running(p.restarted)}
	if p.restarted != p.created {
		appStatus.RestartCount, appStatus.LastTerminationState = 1, crashed
	}
	sidecarStatus := corev1.ContainerStatus{Name: sidecar.name, Ready: true, State: running(p.sidecarRestarted)}
	if p.sidecarDown {
		crashed.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, StartedAt: at(p.sidecarRestarted), FinishedAt: at(p.sidecarRestarted)}
		sidecarStatus.Ready, sidecarStatus.RestartCount, sidecarStatus.LastTerminationState = false, 5, crashed
		sidecarStatus.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: at(p.readyChanged)}
	if p.ready() {
		ready.Status = corev1.ConditionTrue
	}

	meta := w.meta(p.name)
	meta.Labels, meta.OwnerReferences = w.labels, w.controlledBy("apps/v1", "ReplicaSet", w.replicaSetName(p.revision))
	w.world.Pods.Put(&corev1.Pod{ObjectMeta: meta, Spec: podSpec, Status: corev1.PodStatus{
		Phase: corev1.PodRunning, StartTime: new(at(p.created)), Conditions: []corev1.PodCondition{ready},
		ContainerStatuses: []corev1.ContainerStatus{appStatus, sidecarStatus},
	}})
}
