package differential

import (
	"context"
	"strconv"
	"sync"
	"testing/synctest"

	"github.com/go-logr/logr"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	autoscalingclient "k8s.io/client-go/kubernetes/typed/autoscaling/v2"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	autoscalinglisters "k8s.io/client-go/listers/autoscaling/v2"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	stock "k8s.io/kubernetes/pkg/controller/podautoscaler"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// stockAPI presents a side's cluster in the types that stock's controller takes.
type stockAPI struct {
	side   *side
	scales scale.ScalesGetter
	log    stockLog
}

func newStock() *side {
	s := newOurs()
	s.stock = &stockAPI{side: s, scales: s.Cluster}
	return s
}

func (a *stockAPI) start(f flags) (stop func()) {
	indexers := func() cache.Indexers { return cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc} }
	pods := cache.NewSharedIndexInformer(a.side.Pods.Source(), &corev1.Pod{}, 0, indexers())
	hpas := cache.NewSharedIndexInformer(a.side.HPAs.Source(), &hpav2.HorizontalPodAutoscaler{}, 0, indexers())
	utilruntime.Must(hpas.SetTransform(func(obj any) (any, error) {
		if ours, ok := obj.(*hpav2.HorizontalPodAutoscaler); ok {
			return recode(ours, &autoscalingv2.HorizontalPodAutoscaler{}), nil
		}
		return obj, nil
	}))
	tolerance, err := strconv.ParseFloat(f.Tolerance, 64)
	utilruntime.Must(err)

	// The caches fill first, or stock would poll for them and sync 100 ms after us.
	stopPods, stopHPAs := virtual.Run(logr.Discard(), pods.RunWithContext), virtual.Run(logr.Discard(), hpas.RunWithContext)
	stopController := virtual.Run(logr.New(&a.log), func(ctx context.Context) {
		stock.NewHorizontalController(ctx, noEvents{}, a.scales, a, virtual.Mapper, stockMetrics(a.side),
			hpaInformer{hpas}, podInformer{pods}, f.Period, f.Window, tolerance, f.CPUInitialization, f.ReadinessDelay).Run(ctx, 1)
	})
	return func() {
		stopController()
		stopHPAs()
		stopPods()
		synctest.Wait()
	}
}

type wireType interface {
	runtime.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func recode[T wireType](from wireType, to T) T {
	data, err := from.Marshal()
	utilruntime.Must(err)
	utilruntime.Must(to.Unmarshal(data))
	return to
}

type hpaInformer struct{ informer cache.SharedIndexInformer }

func (i hpaInformer) Informer() cache.SharedIndexInformer { return i.informer }
func (i hpaInformer) Lister() autoscalinglisters.HorizontalPodAutoscalerLister {
	return autoscalinglisters.NewHorizontalPodAutoscalerLister(i.informer.GetIndexer())
}

type podInformer struct{ informer cache.SharedIndexInformer }

func (i podInformer) Informer() cache.SharedIndexInformer { return i.informer }
func (i podInformer) Lister() corelisters.PodLister {
	return corelisters.NewPodLister(i.informer.GetIndexer())
}

func (a *stockAPI) HorizontalPodAutoscalers(string) autoscalingclient.HorizontalPodAutoscalerInterface {
	return stockStatuses{side: a.side}
}

type stockStatuses struct {
	autoscalingclient.HorizontalPodAutoscalerInterface
	side *side
}

func (s stockStatuses) UpdateStatus(ctx context.Context, hpa *autoscalingv2.HorizontalPodAutoscaler, options metav1.UpdateOptions) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	stored, err := s.side.HorizontalPodAutoscalers(namespace).UpdateStatus(ctx, recode(hpa, &hpav2.HorizontalPodAutoscaler{}), options)
	if err != nil {
		return nil, err
	}
	return &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: stored.ObjectMeta}, nil
}

// noEvents discards events. They are read from the log, which no spam filter thins out.
type noEvents struct{ coreclient.EventInterface }

func (noEvents) Events(string) coreclient.EventInterface { return noEvents{} }

func (noEvents) CreateWithEventNamespace(event *corev1.Event) (*corev1.Event, error) {
	return event, nil
}

func (noEvents) PatchWithEventNamespace(event *corev1.Event, _ []byte) (*corev1.Event, error) {
	return event, nil
}

// stockLog picks events and the recommendation out of stock's log.
type stockLog struct {
	mu          sync.Mutex
	reasons     []string
	recommended *int32
}

func (l *stockLog) Info(_ int, message string, pairs ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := 0; i+1 < len(pairs); i += 2 {
		switch {
		case message == "Event occurred" && pairs[i] == "reason" && pairs[1] == klog.KRef(namespace, hpaName):
			l.reasons = append(l.reasons, pairs[i+1].(string))
		case (message == "Proposing desired replicas" || message == "Proposing desired replicas from zero") && pairs[i] == "desiredReplicas":
			l.recommended = new(pairs[i+1].(int32))
		}
	}
}

func (l *stockLog) take(events sets.Set[string]) *int32 {
	l.mu.Lock()
	defer l.mu.Unlock()
	events.Insert(l.reasons...)
	recommended := l.recommended
	l.reasons, l.recommended = nil, nil
	return recommended
}

func (*stockLog) Init(logr.RuntimeInfo)            {}
func (*stockLog) Enabled(level int) bool           { return level <= 4 }
func (*stockLog) Error(error, string, ...any)      {}
func (l *stockLog) WithValues(...any) logr.LogSink { return l }
func (l *stockLog) WithName(string) logr.LogSink   { return l }
