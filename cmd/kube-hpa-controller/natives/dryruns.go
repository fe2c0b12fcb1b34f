package natives

import (
	"context"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	// ListTimeout keeps a list that fails or hangs from stopping the controller.
	ListTimeout = 10 * time.Second
	// The lists that check the watch are checkPause apart, and their rounds roundPause.
	checkPause, roundPause = 50 * time.Millisecond, 15 * time.Second
	// handoverLifetime outlasts the longest period.
	handoverLifetime = 2 * hpav2.MaxSyncPeriodSeconds * time.Second
)

// Of returns the first by name of a target's native HPAs, which makes one of the custom kind a dry run.
func (r *Registry) Of(target observe.Key) decision.NativeHPA {
	r.mu.Lock()
	defer r.mu.Unlock()
	if all := r.byTarget[target]; len(all) > 0 {
		r.dryRuns.Insert(target.Namespace)
		return all[0].asNative
	}
	_, left := r.leftAtZero.Get(target)
	return decision.NativeHPA{ScaledToZero: left}
}

// TakenOver forgets how the target was left, since a later zero may be someone else's.
func (r *Registry) TakenOver(target observe.Key) { r.leftAtZero.Delete(target) }

// checkDryRuns lists each namespace that has one, since a watch that missed a deletion would leave the target with nobody.
func (r *Registry) checkDryRuns(ctx context.Context) {
	pace := rate.NewLimiter(rate.Every(checkPause), 1)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		r.mu.Lock()
		namespaces := r.dryRuns
		r.dryRuns = sets.New[string]()
		r.mu.Unlock()
		for namespace := range namespaces {
			if pace.Wait(ctx) == nil {
				r.relist(ctx, namespace)
			}
		}
	}, roundPause)
}

func (r *Registry) relist(ctx context.Context, namespace string) {
	ctx, cancel := context.WithTimeout(ctx, ListTimeout)
	defer cancel()
	list, err := r.sources.Client.HorizontalPodAutoscalers(namespace).List(ctx, metav1.ListOptions{})
	r.changing.Lock()
	defer r.changing.Unlock()
	// A watch that is ahead of the list would not repeat itself.
	if err != nil || !r.informer.Lacks(list.ResourceVersion) {
		return
	}
	listed := sets.New[string]()
	for i := range list.Items {
		listed.Insert(list.Items[i].Name)
		r.set(namespace, list.Items[i].Name, trim(&list.Items[i]))
	}
	for _, hpa := range r.inNamespace(namespace) {
		if !listed.Has(hpa.Name) {
			r.set(namespace, hpa.Name, nil)
		}
	}
}
