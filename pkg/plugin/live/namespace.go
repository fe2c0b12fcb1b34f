package live

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// concurrentScaleReads is for custom targets, whose scales cannot be listed.
const concurrentScaleReads = 8

// Autoscaler is an HPA with the settings that are in force for it.
type Autoscaler struct {
	*hpav2.HorizontalPodAutoscaler
	Settings *scaling.Settings
}

// Namespace is what has been read of one namespace. Its methods may be called concurrently.
type Namespace struct {
	*Cluster
	name string
	// whole is set if pods and their usage are listed once for all HPAs, and not by each one's selector.
	whole       bool
	Autoscalers []*Autoscaler
	byTarget    map[observe.Key][]*Autoscaler

	workloads memo[*observe.Kind, map[string]*observe.Scale]
	targets   memo[*Autoscaler, observe.Target]
	selectors memo[struct{}, *selectorIndex]
	owners    memo[schema.GroupKind, map[types.UID][]observe.Ref]
	pods      memo[string, *podIndex]
	usage     memo[string, metricsapi.Usage]
	values    memo[valuesQuery, []metricsapi.Value]
}

// Namespace takes all the HPAs of one namespace, and the number of them that will be observed.
func (c *Cluster) Namespace(hpas []*hpav2.HorizontalPodAutoscaler, observed int) *Namespace {
	n := &Namespace{Cluster: c, name: hpas[0].Namespace, whole: observed > 1, byTarget: map[observe.Key][]*Autoscaler{}}
	for _, hpa := range hpas {
		a := &Autoscaler{hpa, c.config.Settings(hpa, time.Now())}
		n.Autoscalers = append(n.Autoscalers, a)
		n.byTarget[a.Settings.Claim.Target] = append(n.byTarget[a.Settings.Claim.Target], a)
	}
	return n
}

// selectorIndex files each HPA whose target has a selector under the labels of one anchor.
type selectorIndex struct {
	byLabel map[observe.Label][]*Autoscaler
}

func (n *Namespace) indexSelectors(ctx context.Context) *selectorIndex {
	var reads errgroup.Group
	reads.SetLimit(concurrentScaleReads)
	for _, a := range n.Autoscalers {
		reads.Go(func() error {
			_, err := n.target(ctx, a)
			return err
		})
	}
	// A target that cannot be read selects nothing, and is its own HPA's finding.
	_ = reads.Wait()

	x := &selectorIndex{byLabel: map[observe.Label][]*Autoscaler{}}
	for _, a := range n.Autoscalers {
		target, _ := n.target(ctx, a)
		if target.Selector == nil {
			continue
		}
		for _, label := range target.Selector.Narrowest(func(label observe.Label) int { return len(x.byLabel[label]) }) {
			x.byLabel[label] = append(x.byLabel[label], a)
		}
	}
	return x
}

// Neighbor is another HPA that has the same target, or selects one of the same pods.
type Neighbor struct {
	*Autoscaler
	Target observe.Target
}

func (n *Namespace) neighbors(ctx context.Context, self *Autoscaler, pods []*observe.Pod) (neighbors []Neighbor) {
	added := sets.New(self)
	add := func(a *Autoscaler, target observe.Target) {
		if !added.Has(a) {
			added.Insert(a)
			neighbors = append(neighbors, Neighbor{a, target})
		}
	}
	for _, a := range n.byTarget[self.Settings.Claim.Target] {
		target, _ := n.target(ctx, a)
		add(a, target)
	}
	for _, pod := range pods {
		x, _ := n.selectors.get(struct{}{}, func() (*selectorIndex, error) { return n.indexSelectors(ctx), nil })
		for _, label := range pod.Labels.WithAny() {
			for _, a := range x.byLabel[label] {
				if target, _ := n.target(ctx, a); target.Selector.Matches(&pod.Labels) {
					add(a, target)
				}
			}
		}
	}
	return neighbors
}
