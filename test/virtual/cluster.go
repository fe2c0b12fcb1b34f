// Package virtual is a cluster in memory, for running whole controllers in the virtual time of testing/synctest,
// where no real server can follow. Everything that does not depend on time is tested against real ones.
package virtual

import (
	"context"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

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
	Discover    Verb = "discover"
	ReadOwner   Verb = "read owner"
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
	CRDs        *Store[*apiextensionsv1.CustomResourceDefinition]
	Namespaces  *Store[*corev1.Namespace]
	// These two kinds can be listed and watched, but not scaled.
	StatefulSets           *Store[*appsv1.StatefulSet]
	ReplicationControllers *Store[*corev1.ReplicationController]

	// Metrics answers a controller that was started with Start.
	Metrics metricsapi.API
	// Intercept sees each request first, and may delay it, fail it or change the cluster under it.
	Intercept func(ctx context.Context, verb Verb, name string) error
	// AfterWrite sees each write that was applied, and may delay its answer or replace it with an error.
	AfterWrite func(ctx context.Context, verb Verb, name string) error
	// DropDecision makes status writes lose the added fields, as a stock server does.
	DropDecision bool
	// DropInterventions makes them lose recentInterventions and the invalidMetric of a rescale, as an older server does.
	DropInterventions bool

	// writes makes each compare-and-swap atomic.
	writes  sync.Mutex
	version *atomic.Int64
	events  eventLog
}

// NewCluster returns an empty cluster.
func NewCluster() *Cluster {
	version := &atomic.Int64{}
	version.Store(1)
	return &Cluster{
		HPAs:                   newStore[*hpav2.HorizontalPodAutoscaler](version, &hpav2.HorizontalPodAutoscalerList{}),
		Pods:                   newStore[*corev1.Pod](version, &corev1.PodList{}),
		Deployments:            newStore[*appsv1.Deployment](version, &appsv1.DeploymentList{}),
		ReplicaSets:            newStore[*appsv1.ReplicaSet](version, &appsv1.ReplicaSetList{}),
		Widgets:                newStore[*autoscalingv1.Scale](version, &metav1.List{}),
		CRDs:                   newStore[*apiextensionsv1.CustomResourceDefinition](version, &apiextensionsv1.CustomResourceDefinitionList{}),
		Namespaces:             newStore[*corev1.Namespace](version, &corev1.NamespaceList{}),
		StatefulSets:           newStore[*appsv1.StatefulSet](version, &appsv1.StatefulSetList{}),
		ReplicationControllers: newStore[*corev1.ReplicationController](version, &corev1.ReplicationControllerList{}),
		version:                version,
		Intercept:              func(context.Context, Verb, string) error { return nil },
		AfterWrite:             func(context.Context, Verb, string) error { return nil },
	}
}

// Options are the default flags with every gate on. All phases are zero, so syncs fall on multiples of their period.
func Options() podautoscaler.Options {
	return podautoscaler.Options{
		Config: scaling.DefaultConfig(), Workers: 5, APIQPS: 20, APIBurst: 30, MetricsQPS: 1000,
		Phase: func(string) time.Duration { return 0 }, OnListed: func() {},
	}
}

// Start runs our controller with all its limits, and returns when its first syncs have ended or wait for time to pass.
// Its clients are plain calls, which is quick.
func (c *Cluster) Start(options podautoscaler.Options) (stop func()) {
	clients := c.Clients()
	return Run(klog.Logger{}, func(ctx context.Context) { podautoscaler.Run(ctx, clients, options) })
}

// Clients returns those of Start.
func (c *Cluster) Clients() podautoscaler.Clients {
	sources := cache.Sources{Mapper: fixedKinds{Mapper}, Scales: c, Owners: owners{cluster: c}}
	return c.withWatches(podautoscaler.Clients{Sources: sources, Metrics: c.Metrics, Events: &c.events}, c)
}

// StartOn is Start with the controller's real clients, for all but lists and watches.
func (c *Cluster) StartOn(server *Server, options podautoscaler.Options) (stop func()) {
	config := &rest.Config{Host: "127.0.0.1", Transport: server, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON}}
	clients, err := podautoscaler.NewClients(config, config, &c.events)
	utilruntime.Must(err)
	config.QPS = -1
	clients = c.withWatches(clients, hpaclient.NewForConfigOrDie(config))
	return Run(klog.Logger{}, func(ctx context.Context) { podautoscaler.Run(ctx, clients, options) })
}

func (c *Cluster) withWatches(clients podautoscaler.Clients, statuses hpaclient.HorizontalPodAutoscalersGetter) podautoscaler.Clients {
	clients.HPAs = podautoscaler.Watch(c.HPAs.Source(), &podautoscaler.Kind{Status: statuses})
	clients.Pods, clients.Deployments, clients.ReplicaSets = c.Pods.Source(), c.Deployments.Source(), c.ReplicaSets.Source()
	clients.StatefulSets, clients.ReplicationControllers = c.StatefulSets.Source(), c.ReplicationControllers.Source()
	clients.CRDs, clients.Custom = c.CRDs.Source(), c.customSource
	return clients
}

type fixedKinds struct{ meta.RESTMapper }

func (fixedKinds) Reset() {}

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
