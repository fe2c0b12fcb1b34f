package adapter

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	// listTimeout keeps a list that fails or hangs from stopping the controller. Without the list, guardedScales still keeps it safe.
	listTimeout = 10 * time.Second
	// The lists that check the watch are checkPause apart, and their rounds roundPause.
	checkPause, roundPause = 50 * time.Millisecond, 15 * time.Second
)

// natives knows the targets of the native HPAs, from a watch. It implements podautoscaler.NativeHPAs.
// A watch that missed a deletion would leave the target with nobody, so it also lists each namespace that has a dry run.
type natives struct {
	source toolscache.ListerWatcher
	client hpaclient.HorizontalPodAutoscalersGetter

	mu    sync.Mutex
	index index
	// dryRuns are the namespaces to list next.
	dryRuns sets.Set[string]
}

func newNatives(source toolscache.ListerWatcher, client hpaclient.HorizontalPodAutoscalersGetter) *natives {
	return &natives{source: source, client: client, index: newIndex(), dryRuns: sets.New[string]()}
}

func (n *natives) Start(ctx context.Context, running *sync.WaitGroup) {
	informer := cache.StartInformer(ctx, running, n.source, &hpav2.HorizontalPodAutoscaler{}, trim, n.changed)
	running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) { n.checkDryRuns(ctx, informer) }, roundPause)
	})
	waiting, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	toolscache.WaitFor(waiting, "", informer.Synced())
}

func (n *natives) checkDryRuns(ctx context.Context, informer *cache.Informer[*native]) {
	n.mu.Lock()
	namespaces := n.dryRuns
	n.dryRuns = sets.New[string]()
	n.mu.Unlock()
	pace := rate.NewLimiter(rate.Every(checkPause), 1)
	for namespace := range namespaces {
		if pace.Wait(ctx) != nil {
			return
		}
		listing, cancel := context.WithTimeout(ctx, listTimeout)
		list, err := n.client.HorizontalPodAutoscalers(namespace).List(listing, metav1.ListOptions{})
		cancel()
		n.mu.Lock()
		// A watch that is ahead of the list would not repeat itself.
		if err == nil && informer.Lacks(list.ResourceVersion) {
			n.index.replace(namespace, list.Items)
		}
		n.mu.Unlock()
	}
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

func (n *natives) Of(target observe.Key) decision.NativeHPA {
	n.mu.Lock()
	defer n.mu.Unlock()
	nativeHPA := n.index.of(target)
	if nativeHPA.Name != "" {
		n.dryRuns.Insert(target.Namespace)
	}
	return nativeHPA
}

// TakenOver forgets how the target was left, since a later zero may be someone else's.
func (n *natives) TakenOver(target observe.Key) { n.index.leftAtZero.Delete(target) }
