package adapter

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// These keep a list that fails or hangs from stopping the controller. Without the list, guardedScales still keeps it safe.
const (
	firstListTimeout = 10 * time.Second
	refreshTimeout   = 2 * time.Second
)

// natives knows the targets of the native HPAs: from a watch while that is healthy, and otherwise from a list of each
// namespace that syncs. It implements podautoscaler.Incumbents.
type natives struct {
	source toolscache.ListerWatcher
	client hpaclient.HorizontalPodAutoscalersGetter

	// ctx is that of the lists. One outlives a sync that stops waiting, so that the next sync finds its answer.
	ctx     context.Context
	watch   *cache.CheckedWatch[*native]
	reads   *throttle.Pool
	listing singleflight.Group

	mu    sync.Mutex
	index index
}

func newNatives(source toolscache.ListerWatcher, client hpaclient.HorizontalPodAutoscalersGetter) *natives {
	return &natives{source: source, client: client, index: newIndex()}
}

func (n *natives) Start(ctx context.Context, running *sync.WaitGroup, reads *throttle.Pool) {
	waiting, stopWaiting := context.WithTimeout(ctx, firstListTimeout)
	defer stopWaiting()
	listed := func(informer *cache.Informer[*native], _ bool) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.index.replaceAll(informer.List())
		stopWaiting()
	}
	n.ctx, n.reads = ctx, reads
	n.watch = cache.StartCheckedWatch(ctx, running, "HorizontalPodAutoscaler.autoscaling", n.source, &hpav2.HorizontalPodAutoscaler{}, trim,
		cache.WatchEvents[*native]{Changed: n.changed, Listed: listed})
	<-waiting.Done()
}

func (n *natives) changed(before, after *native) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if before != nil {
		n.index.remove(before)
	}
	if after != nil {
		n.index.put(after)
	}
}

// Refresh shares one list among the syncs of a namespace.
func (n *natives) Refresh(ctx context.Context, namespace string, priority throttle.Priority) bool {
	if n.watch.Healthy() != nil {
		return false
	}
	listed := n.listing.DoChan(namespace, func() (any, error) {
		request := throttle.Request{Namespace: namespace, Priority: priority}
		err := n.reads.Do(n.ctx, request, func(ctx context.Context) error { return n.relist(ctx, namespace) })
		if err != nil {
			klog.FromContext(n.ctx).V(2).Info("Could not list the native HPAs", "namespace", namespace, "err", plaintext.Error(err))
		}
		return nil, err
	})
	select {
	case <-listed:
	case <-time.After(refreshTimeout):
	case <-ctx.Done():
	}
	return true
}

func (n *natives) relist(ctx context.Context, namespace string) error {
	all, err := listNatives(ctx, n.client.HorizontalPodAutoscalers(namespace))
	if err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	// A watch that is back may be ahead of this answer, and would not repeat itself.
	if n.watch.Healthy() == nil {
		n.index.replace(namespace, all)
	}
	return nil
}

func listNatives(ctx context.Context, client hpaclient.HorizontalPodAutoscalerInterface) ([]*native, error) {
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	all := make([]*native, len(list.Items))
	for i := range list.Items {
		all[i] = trim(&list.Items[i])
	}
	return all, nil
}

func (n *natives) Of(target observe.Key) decision.Incumbent {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.index.of(target)
}

// TakenOver forgets how the target was left, since a later zero may be someone else's.
func (n *natives) TakenOver(target observe.Key) { n.index.leftAtZero.Delete(target) }
