// Package stockapi presents a virtual cluster in the types that stock's controller takes.
package stockapi

import (
	"context"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	autoscalingclient "k8s.io/client-go/kubernetes/typed/autoscaling/v2"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	autoscalinglisters "k8s.io/client-go/listers/autoscaling/v2"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// resync is the manager's --min-resync-period. A handler can shorten it until its informer has started.
const resync = 12 * time.Hour

// Message is an object that has a protobuf encoding.
type Message interface {
	runtime.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// Recode converts between stock's type and ours, as a client and a server of the two do.
func Recode[T Message](from Message, to T) T {
	data, err := from.Marshal()
	utilruntime.Must(err)
	utilruntime.Must(to.Unmarshal(data))
	return to
}

func newInformer(source cache.ListerWatcher, example runtime.Object) cache.SharedIndexInformer {
	return cache.NewSharedIndexInformer(source, example, resync, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
}

// HPAInformer is stock's informer of HPAs.
type HPAInformer struct{ cache.SharedIndexInformer }

// NewHPAInformer returns an informer that has yet to be run.
func NewHPAInformer(c *virtual.Cluster) HPAInformer {
	source := c.HPAs.SourceAs(&autoscalingv2.HorizontalPodAutoscalerList{}, func(hpa *hpav2.HorizontalPodAutoscaler) runtime.Object {
		// Encoding a quantity modifies it.
		return Recode(hpa.DeepCopy(), &autoscalingv2.HorizontalPodAutoscaler{})
	})
	return HPAInformer{newInformer(source, &autoscalingv2.HorizontalPodAutoscaler{})}
}

// Informer returns the informer.
func (i HPAInformer) Informer() cache.SharedIndexInformer { return i.SharedIndexInformer }

// Lister reads its cache.
func (i HPAInformer) Lister() autoscalinglisters.HorizontalPodAutoscalerLister {
	return autoscalinglisters.NewHorizontalPodAutoscalerLister(i.GetIndexer())
}

// PodInformer is stock's informer of pods.
type PodInformer struct{ cache.SharedIndexInformer }

// NewPodInformer returns an informer that has yet to be run.
func NewPodInformer(c *virtual.Cluster) PodInformer {
	return PodInformer{newInformer(c.Pods.Source(), &corev1.Pod{})}
}

// Informer returns the informer.
func (i PodInformer) Informer() cache.SharedIndexInformer { return i.SharedIndexInformer }

// Lister reads its cache.
func (i PodInformer) Lister() corelisters.PodLister { return corelisters.NewPodLister(i.GetIndexer()) }

// Client writes statuses to a cluster, and discards events.
type Client struct {
	Cluster hpaclient.HorizontalPodAutoscalersGetter
	// Throttle, if set, is called before each request. The manager gives statuses and events one rate limiter.
	Throttle func()
}

func (c Client) throttle() {
	if c.Throttle != nil {
		c.Throttle()
	}
}

// HorizontalPodAutoscalers implements the part of the typed client that writes statuses.
func (c Client) HorizontalPodAutoscalers(string) autoscalingclient.HorizontalPodAutoscalerInterface {
	return statuses{client: c}
}

type statuses struct {
	autoscalingclient.HorizontalPodAutoscalerInterface
	client Client
}

func (s statuses) UpdateStatus(ctx context.Context, hpa *autoscalingv2.HorizontalPodAutoscaler, options metav1.UpdateOptions) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	s.client.throttle()
	stored, err := s.client.Cluster.HorizontalPodAutoscalers(hpa.Namespace).UpdateStatus(ctx, Recode(hpa, &hpav2.HorizontalPodAutoscaler{}), options)
	if err != nil {
		return nil, err
	}
	return &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: stored.ObjectMeta}, nil
}

// Events implements the part of the typed client that an event sink uses.
func (c Client) Events(string) coreclient.EventInterface { return events{client: c} }

type events struct {
	coreclient.EventInterface
	client Client
}

func (e events) CreateWithEventNamespace(event *corev1.Event) (*corev1.Event, error) {
	e.client.throttle()
	return event, nil
}

func (e events) PatchWithEventNamespace(event *corev1.Event, _ []byte) (*corev1.Event, error) {
	return e.CreateWithEventNamespace(event)
}
