package stock

import (
	"context"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	autoscalingclient "k8s.io/client-go/kubernetes/typed/autoscaling/v2"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	autoscalinglisters "k8s.io/client-go/listers/autoscaling/v2"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
)

// world is all that the controller can see. It changes only between syncs.
// The types in this file embed an interface for the methods that the controller never calls.
type world struct {
	ctx       context.Context
	namespace string
	hpas      *hpaInformer
	scale     *autoscalingv1.Scale
	pods      []*corev1.Pod
	metrics   metricsapi.API
	// written gets the status write that ends a sync.
	written chan *autoscalingv2.HorizontalPodAutoscalerStatus
}

func newWorld(ctx context.Context) *world {
	return &world{
		ctx: ctx, written: make(chan *autoscalingv2.HorizontalPodAutoscalerStatus, 1),
		hpas: &hpaInformer{store: cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)},
	}
}

func (w *world) sync(hpa *autoscalingv2.HorizontalPodAutoscaler, target *autoscalingv1.Scale) (*autoscalingv2.HorizontalPodAutoscalerStatus, error) {
	if err := w.ctx.Err(); err != nil {
		return nil, err
	}
	w.scale = target
	if err := w.hpas.store.Add(hpa); err != nil {
		return nil, err
	}
	w.hpas.handler.OnAdd(hpa, false)
	select {
	case status := <-w.written:
		return status, nil
	case <-w.ctx.Done():
		return nil, w.ctx.Err()
	}
}

type synced struct{ cache.SharedIndexInformer }

func (synced) HasSynced() bool { return true }

type hpaInformer struct {
	synced
	store   cache.Indexer
	handler cache.ResourceEventHandler
}

func (i *hpaInformer) Informer() cache.SharedIndexInformer { return i }
func (i *hpaInformer) GetStore() cache.Store               { return i.store }

func (i *hpaInformer) Lister() autoscalinglisters.HorizontalPodAutoscalerLister {
	return autoscalinglisters.NewHorizontalPodAutoscalerLister(i.store)
}

func (i *hpaInformer) AddEventHandlerWithResyncPeriod(handler cache.ResourceEventHandler, _ time.Duration) (cache.ResourceEventHandlerRegistration, error) {
	i.handler = handler
	return nil, nil
}

func (i *hpaInformer) removeAll() {
	for _, hpa := range i.store.List() {
		_ = i.store.Delete(hpa)
		i.handler.OnDelete(hpa)
	}
}

type podInformer struct{ world *world }

func (podInformer) Informer() cache.SharedIndexInformer { return synced{} }
func (i podInformer) Lister() corelisters.PodLister     { return podLister{world: i.world} }

// podLister has only the pods of the HPA in question, so it needs no selector.
type podLister struct {
	corelisters.PodNamespaceLister
	world *world
}

func (l podLister) Pods(string) corelisters.PodNamespaceLister  { return l }
func (l podLister) List(labels.Selector) ([]*corev1.Pod, error) { return l.world.pods, nil }

func (w *world) Scales(string) scale.ScaleInterface { return scales{world: w} }

type scales struct {
	scale.ScaleInterface
	world *world
}

func (s scales) Get(context.Context, schema.GroupResource, string, metav1.GetOptions) (*autoscalingv1.Scale, error) {
	return s.world.scale, nil
}

func (scales) Update(_ context.Context, _ schema.GroupResource, sent *autoscalingv1.Scale, _ metav1.UpdateOptions) (*autoscalingv1.Scale, error) {
	return sent, nil
}

func (w *world) HorizontalPodAutoscalers(string) autoscalingclient.HorizontalPodAutoscalerInterface {
	return statuses{world: w}
}

type statuses struct {
	autoscalingclient.HorizontalPodAutoscalerInterface
	world *world
}

func (s statuses) UpdateStatus(_ context.Context, hpa *autoscalingv2.HorizontalPodAutoscaler, _ metav1.UpdateOptions) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	s.world.written <- hpa.Status.DeepCopy()
	return hpa, nil
}

// anyKind maps every kind, since the target has been found already.
type anyKind struct{ meta.RESTMapper }

func (anyKind) RESTMappings(schema.GroupKind, ...string) ([]*meta.RESTMapping, error) {
	return []*meta.RESTMapping{{}}, nil
}

type noEvents struct{ coreclient.EventInterface }

func (noEvents) Events(string) coreclient.EventInterface { return noEvents{} }

func (noEvents) CreateWithEventNamespace(event *corev1.Event) (*corev1.Event, error) {
	return event, nil
}

func (noEvents) PatchWithEventNamespace(event *corev1.Event, _ []byte) (*corev1.Event, error) {
	return event, nil
}
