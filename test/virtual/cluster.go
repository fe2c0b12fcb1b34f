// Package virtual is a cluster in memory, for running whole controllers in the virtual time of testing/synctest,
// where no real server can follow. Everything that does not depend on time is tested against real ones.
package virtual

import (
	"context"
	"sync"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision/exact"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/metrics"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/status"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/target"
)

// Widget is the custom kind of target. Its objects are nothing but their scale.
var Widget = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}

// Mapper knows Deployments, ReplicaSets, Widgets, Pods and Services.
var Mapper = func() meta.RESTMapper {
	m := meta.NewDefaultRESTMapper([]schema.GroupVersion{appsv1.SchemeGroupVersion, corev1.SchemeGroupVersion, Widget.GroupVersion()})
	for _, kind := range []schema.GroupVersionKind{
		appsv1.SchemeGroupVersion.WithKind("Deployment"), appsv1.SchemeGroupVersion.WithKind("ReplicaSet"), Widget,
		corev1.SchemeGroupVersion.WithKind("Pod"), corev1.SchemeGroupVersion.WithKind("Service"),
	} {
		m.Add(kind, meta.RESTScopeNamespace)
	}
	return m
}()

// Verb is a kind of request that a test can intercept.
type Verb string

// The requests that reach Cluster.Intercept.
const (
	ReadScale   Verb = "read scale"
	WriteScale  Verb = "write scale"
	WriteStatus Verb = "write status"
)

// Cluster holds the objects. Set its fields before Start.
type Cluster struct {
	HPAs        *Store[*hpav2.HorizontalPodAutoscaler]
	Pods        *Store[*corev1.Pod]
	Deployments *Store[*appsv1.Deployment]
	ReplicaSets *Store[*appsv1.ReplicaSet]
	Widgets     *Store[*autoscalingv1.Scale]

	Metrics metrics.API
	Owners  dynamic.Interface
	// Intercept sees each request first, and may delay it, fail it or change the cluster under it.
	Intercept func(verb Verb, name string) error
	// DropDecision makes status writes lose lastScaleDecision, as a stock server does.
	DropDecision bool

	// writes makes each compare-and-swap atomic.
	writes sync.Mutex
	events eventLog
}

// NewCluster returns an empty cluster.
func NewCluster() *Cluster {
	return &Cluster{
		HPAs:        NewStore[*hpav2.HorizontalPodAutoscaler](&hpav2.HorizontalPodAutoscalerList{}),
		Pods:        NewStore[*corev1.Pod](&corev1.PodList{}),
		Deployments: NewStore[*appsv1.Deployment](&appsv1.DeploymentList{}),
		ReplicaSets: NewStore[*appsv1.ReplicaSet](&appsv1.ReplicaSetList{}),
		Widgets:     NewStore[*autoscalingv1.Scale](&metav1.List{}),
		Intercept:   func(Verb, string) error { return nil },
	}
}

// Options are the default flags with every gate on. All phases are zero, so syncs fall on multiples of their period.
func Options() podautoscaler.Options {
	return podautoscaler.Options{
		Defaults: decision.Defaults{
			Tolerance: exact.RatioOf(resource.MustParse("0.1")), DownscaleWindow: 5 * time.Minute,
			CPUInitializationPeriod: 5 * time.Minute, InitialReadinessDelay: 30 * time.Second,
		},
		SyncPeriod: 15 * time.Second, Workers: 5, MetricsQPS: 500,
		Phase: func(string) time.Duration { return 0 },
		Features: podautoscaler.Features{
			Features:          status.Features{DecisionTrace: true, ScaleToZero: true, Generation: true},
			SelectionStrategy: true, SyncPeriod: true, Tolerance: true, PodLevelResources: true,
		},
	}
}

// Start runs our controller, and returns when its first syncs have ended or wait for time to pass.
func (c *Cluster) Start(options podautoscaler.Options) (stop func()) {
	clients := podautoscaler.Clients{
		HPAs: c.HPAs.Source(), Pods: c.Pods.Source(),
		Workloads: target.Sources{
			Deployments: c.Deployments.Source(), ReplicaSets: c.ReplicaSets.Source(),
			StatefulSets:           NewStore[*appsv1.StatefulSet](&appsv1.StatefulSetList{}).Source(),
			ReplicationControllers: NewStore[*corev1.ReplicationController](&corev1.ReplicationControllerList{}).Source(),
		},
		Mapper: Mapper, Owners: c.Owners, ScaleReads: c, ScaleWrites: c, Metrics: c.Metrics, Status: c, Events: &c.events,
	}
	return Run(klog.Logger{}, func(ctx context.Context) { podautoscaler.Run(ctx, clients, options) })
}

// Run starts work in the bubble and lets it settle. Stopping it waits for it to return.
func Run(logger klog.Logger, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(klog.NewContext(context.Background(), logger))
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	synctest.Wait()
	return func() {
		cancel()
		running.Wait()
		synctest.Wait()
	}
}

// Advance lets time pass, and then lets everything that is due happen.
func Advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// Event is an event about an HPA.
type Event struct{ HPA, Reason, Message string }

// TakeEvents returns the events since it was last called.
func (c *Cluster) TakeEvents() []Event {
	c.events.mu.Lock()
	defer c.events.mu.Unlock()
	taken := c.events.list
	c.events.list = nil
	return taken
}

type eventLog struct {
	mu   sync.Mutex
	list []Event
}

func (l *eventLog) Event(object runtime.Object, _, reason, message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.list = append(l.list, Event{object.(*corev1.ObjectReference).Name, reason, message})
}
