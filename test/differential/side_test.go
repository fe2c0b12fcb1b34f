package differential

import (
	"context"
	"maps"
	"slices"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// flags are the manager's flags.
type flags struct {
	Period, Window, CPUInitialization, ReadinessDelay time.Duration
	Tolerance                                         string
}

// The window is no multiple of a period. In real time no sync falls on a window's very edge,
// and only there does it matter that stock includes the edge for an HPA without a behavior.
var defaultFlags = flags{
	Period: 15 * time.Second, Window: 300*time.Second - time.Millisecond,
	CPUInitialization: 5 * time.Minute, ReadinessDelay: 30 * time.Second, Tolerance: "0.1",
}

// side is one controller with a cluster of its own.
type side struct {
	*virtual.Cluster
	world *world
	// stock is nil on our side.
	stock    *stockAPI
	untraced bool
	pods     map[string]*corev1.Pod
	// struck is set once the world's fault has happened.
	struck bool
	stop   func()
}

func newOurs() *side {
	s := &side{Cluster: virtual.NewCluster(), pods: map[string]*corev1.Pod{}, stop: func() {}}
	s.Metrics, s.Intercept = answers{s}, s.intercept
	for _, name := range []string{oldRevision, newRevision} {
		s.ReplicaSets.Put(&appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID("rs-" + name)}})
	}
	return s
}

func (s *side) start(f flags) {
	s.stop()
	if s.stock != nil {
		s.stop = s.stock.start(f)
		return
	}
	options := virtual.Options()
	options.SyncPeriod, options.DownscaleWindow = f.Period, f.Window
	options.CPUInitializationPeriod, options.InitialReadinessDelay = f.CPUInitialization, f.ReadinessDelay
	options.Tolerance = exact.RatioOf(resource.MustParse(f.Tolerance))
	options.Features.DecisionTrace = !s.untraced
	options.Features.SelectionStrategy = s.world.spec.SelectionStrategy != nil
	s.stop = s.Start(options)
}

func (s *side) halt() {
	s.stop()
	s.stop = func() {}
}

func (s *side) intercept(_ context.Context, verb virtual.Verb, name string) error {
	switch f := s.world.fault; {
	case verb == virtual.ReadScale && f.unreadable, verb == virtual.WriteScale && f.refused, verb == virtual.WriteStatus && f.statusLost:
		return errInjected
	case s.struck:
	case verb == virtual.WriteScale && f.rescaled != nil:
		s.struck = true
		s.Resize(namespace, name, *f.rescaled)
	case verb != virtual.ReadScale && f.annotated:
		s.struck = true
		s.editHPA(func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Annotations = map[string]string{"touched": "yes"} })
	}
	return nil
}

// show makes the cluster look like the world. The HPA comes last, since a changed spec starts a sync.
func (s *side) show(w world, replicas int32) {
	s.world, s.struck = &w, false
	gone := maps.Clone(s.pods)
	for _, pod := range w.pods {
		delete(gone, pod.Name)
		if s.pods[pod.Name] != pod {
			s.pods[pod.Name] = pod
			s.Pods.Put(pod)
		}
	}
	for name := range gone {
		delete(s.pods, name)
		s.Pods.Delete(namespace, name)
	}
	s.showTarget(&w, replicas)
	synctest.Wait()
	if hpa := s.hpa(); hpa == nil || !equality.Semantic.DeepEqual(hpa.Spec, w.spec) {
		s.editHPA(func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Spec, hpa.Generation = w.spec, hpa.Generation+1 })
	}
}

func (s *side) showTarget(w *world, replicas int32) {
	ref := w.spec.ScaleTargetRef
	meta := metav1.ObjectMeta{Namespace: namespace, Name: ref.Name, UID: types.UID(ref.Name + w.incarnation)}
	scale := &autoscalingv1.Scale{
		ObjectMeta: meta, Spec: autoscalingv1.ScaleSpec{Replicas: replicas},
		Status: autoscalingv1.ScaleStatus{Replicas: w.statusReplicas, Selector: "app=web"},
	}
	if w.noSelector {
		scale.Status.Selector = ""
	}
	if old := s.Scale(namespace, ref.Name); old != nil && old.UID == scale.UID && old.Spec == scale.Spec && old.Status == scale.Status {
		return
	}
	if ref.Kind == virtual.Widget.Kind {
		s.Widgets.Put(scale)
		return
	}
	s.Deployments.Put(&appsv1.Deployment{
		ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: podLabels}},
		Status: appsv1.DeploymentStatus{Replicas: w.statusReplicas},
	})
}

func (s *side) hpa() *hpav2.HorizontalPodAutoscaler { return s.HPAs.Get(namespace, hpaName) }

func (s *side) editHPA(edit func(*hpav2.HorizontalPodAutoscaler)) {
	hpa := s.hpa()
	if hpa == nil {
		hpa = &hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: hpaName, UID: hpaName}}
	}
	edit(hpa)
	s.HPAs.Put(hpa)
}

func (s *side) replicas() int32 {
	return s.Scale(namespace, s.world.spec.ScaleTargetRef.Name).Spec.Replicas
}

// outcome is what a sync left behind.
type outcome struct {
	replicas int32
	// recommended is the count that went on to stabilization, if any did.
	recommended *int32
	status      hpav2.HorizontalPodAutoscalerStatus
	conditions  map[autoscalingv2.HorizontalPodAutoscalerConditionType]string
	events      sets.Set[string]
}

func (s *side) outcome() outcome {
	o := outcome{
		replicas: s.replicas(), status: s.hpa().Status,
		conditions: map[autoscalingv2.HorizontalPodAutoscalerConditionType]string{}, events: sets.New[string](),
	}
	for _, c := range o.status.Conditions {
		o.conditions[c.Type] = string(c.Status) + "/" + c.Reason
	}
	if s.stock != nil {
		o.recommended = s.stock.log.take(o.events)
		return o
	}
	for _, event := range s.TakeEvents() {
		if event.HPA == hpaName {
			o.events.Insert(event.Reason)
		}
	}
	if d := o.status.LastScaleDecision; d != nil && !slices.ContainsFunc(d.Constraints, blocksScaleDown) {
		o.recommended = d.RecommendedReplicas
	}
	return o
}

func blocksScaleDown(c hpav2.ScaleConstraint) bool { return c.Type == hpav2.ConstraintInvalidMetrics }

func minReplicas(spec *hpav2.HorizontalPodAutoscalerSpec) int32 {
	return ptr.Deref(spec.MinReplicas, 1)
}
