// Package takeover decides who has a labelled native HPA: kube-hpa, or stock's controller, which runs on as the safety net.
//
// The leader keeps a Ledger of its decisions, and publishes the exceptions in a Report every few seconds. Each replica has
// a Gate, which answers stock's writes by the latest report. The gate hands an HPA to the leader by signing a status that
// stock writes, which proves that stock's writes reach it. It hands the HPA back by letting one pass.
package takeover

import (
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/natives"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// leastHold outlasts a change of leader.
const leastHold = time.Minute

// Terms are what the leader and the gates must agree on.
type Terms struct {
	// Period and DownWindow are the controller's defaults.
	Period, DownWindow time.Duration
	Mapper             cache.Mapper
	// Targets are the resources whose scale writes the webhook gets, with * for all. It is nil until they are known.
	Targets atomic.Pointer[[]schema.GroupResource]
}

// reportInterval is the time between two reports.
func (t *Terms) reportInterval() time.Duration {
	return min(max(t.Period/5, time.Second), 3*time.Second)
}

// patience is how late a report or a decision may be. At the default period, it costs stock at most one sync.
func (t *Terms) patience() time.Duration { return 3 * t.reportInterval() }

// hold is how long after kube-hpa's last decision stock may not scale down. Its own window knows nothing of what only kube-hpa wanted.
func (t *Terms) hold(hpa *natives.HPA) time.Duration {
	if hpa.DownWindowSeconds != nil {
		return max(leastHold, time.Duration(*hpa.DownWindowSeconds)*time.Second)
	}
	return max(leastHold, t.DownWindow)
}

// KindOf returns the kind of a resource, as an observe.Key has it.
func (t *Terms) KindOf(resource schema.GroupResource) (schema.GroupKind, error) {
	kind, err := t.Mapper.KindFor(resource.WithVersion(""))
	if meta.IsNoMatchError(err) {
		// Its CRD may be new.
		t.Mapper.Reset()
		kind, err = t.Mapper.KindFor(resource.WithVersion(""))
	}
	return observe.Lower(kind.GroupKind()), err
}

// covers is true in doubt, since giving an HPA up lets stock drop its replicas.
func (t *Terms) covers(kind schema.GroupKind) bool {
	targets := t.Targets.Load()
	return targets == nil || slices.ContainsFunc(*targets, func(resource schema.GroupResource) bool {
		if resource.Resource == "*" {
			return true
		}
		covered, err := t.KindOf(resource)
		return covered == kind || err != nil && !meta.IsNoMatchError(err)
	})
}
