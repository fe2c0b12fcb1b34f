package adapter

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	toolscache "k8s.io/client-go/tools/cache"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	// firstListTimeout keeps a list that fails from stopping the controller. Without the list, guardedScales still keeps it safe.
	firstListTimeout = 10 * time.Second
	// handoverLifetime outlasts the longest period.
	handoverLifetime = 2 * hpav2.MaxSyncPeriodSeconds * time.Second
)

// natives knows the targets of the native HPAs. It implements podautoscaler.Incumbents.
type natives struct {
	source toolscache.ListerWatcher

	mu       sync.Mutex
	byTarget map[observe.Key][]*native
	// leftAtZero has the targets that a native HPA took to zero and then left, perhaps before any sync had seen that.
	leftAtZero *utilcache.Expiring
}

// native is the part of a native HPA that is kept.
type native struct {
	decision.Incumbent
	target observe.Key
}

func trim(hpa *hpav2.HorizontalPodAutoscaler) *native {
	return &native{scaling.IncumbentOf(hpa), observe.KeyOf(hpa.Namespace, hpa.Spec.ScaleTargetRef)}
}

// GetObjectMeta lets an informer key the HPA.
func (n *native) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: n.target.Namespace, Name: n.Name}
}

func newNatives(source toolscache.ListerWatcher) *natives {
	return &natives{source: source, byTarget: map[observe.Key][]*native{}, leftAtZero: utilcache.NewExpiring()}
}

func (n *natives) Start(ctx context.Context, running *sync.WaitGroup, relister *cache.Relister) {
	informer := cache.StartInformer(ctx, running, relister.Source(n.source), &hpav2.HorizontalPodAutoscaler{}, trim, n.changed)
	waiting, cancel := context.WithTimeout(ctx, firstListTimeout)
	defer cancel()
	toolscache.WaitFor(waiting, "native HPAs", informer.Synced())
}

func (n *natives) changed(before, after *native) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if before != nil {
		n.remove(before)
	}
	if after != nil {
		n.byTarget[after.target] = append(n.byTarget[after.target], after)
		n.leftAtZero.Delete(after.target)
	}
}

func (n *natives) remove(gone *native) {
	rest := slices.DeleteFunc(n.byTarget[gone.target], func(other *native) bool { return other.Name == gone.Name })
	n.byTarget[gone.target] = rest
	if len(rest) == 0 {
		delete(n.byTarget, gone.target)
	}
	if gone.ScaledToZero {
		n.leftAtZero.Set(gone.target, struct{}{}, handoverLifetime)
	}
}

// Of returns the first by name of the target's native HPAs.
func (n *natives) Of(target observe.Key) decision.Incumbent {
	n.mu.Lock()
	defer n.mu.Unlock()
	if all := n.byTarget[target]; len(all) > 0 {
		return slices.MinFunc(all, func(a, b *native) int { return strings.Compare(a.Name, b.Name) }).Incumbent
	}
	_, left := n.leftAtZero.Get(target)
	return decision.Incumbent{ScaledToZero: left}
}

// TakenOver forgets how the target was left, since a later zero may be someone else's.
func (n *natives) TakenOver(target observe.Key) { n.leftAtZero.Delete(target) }
