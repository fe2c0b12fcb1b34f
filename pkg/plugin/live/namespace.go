package live

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// concurrentScaleReads is for the targets that cannot be listed.
const concurrentScaleReads = 8

// Namespace is what has been read of one namespace. Its methods may be called concurrently.
type Namespace struct {
	*Cluster
	name string
	// lastWrite is that of the Group.
	lastWrite time.Time
	// whole is set if pods and their usage are listed once for all HPAs, and not by each one's selector.
	whole bool
	// sweep is nil unless many namespaces are read.
	sweep        *sweep
	listsStarted sync.Once
	Autoscalers  []*Autoscaler
	byName       map[string]*Autoscaler

	workloads    memo[*observe.Kind, map[string]runtime.Object]
	customScales memo[schema.GroupResource, map[string]*observe.Scale]
	targets      memo[*Autoscaler, observe.Target]
	claims       memo[bool, *observe.ClaimIndex]
	owners       memo[schema.GroupKind, map[types.UID][]observe.Ref]
	pods         memo[string, *podList]
	usage        memo[string, metricsapi.Usage]
	values       memo[valuesQuery, []metricsapi.Value]
	vpas         memo[struct{}, []*manifest.VPA]
	events       memo[string, []*corev1.Event]
}

func (c *Cluster) newNamespace(g Group) *Namespace {
	n := &Namespace{
		Cluster: c, name: g.all[0].Namespace, lastWrite: g.lastWrite,
		whole: len(g.chosen) > 1 || g.sweep != nil, sweep: g.sweep, byName: map[string]*Autoscaler{},
	}
	natives := map[observe.Key]decision.NativeHPA{}
	for _, native := range slices.Backward(g.natives) {
		natives[observe.KeyOf(n.name, native.Spec.ScaleTargetRef)] = scaling.NativeHPAOf(native)
	}
	for _, hpa := range g.all {
		a := newAutoscaler(c.config, hpa, g)
		nativeHPA := natives[a.Settings.Claim.Target]
		a.Settings = a.Settings.Beside(nativeHPA)
		if a.written != nil {
			a.written = a.written.Beside(nativeHPA)
		}
		n.Autoscalers = append(n.Autoscalers, a)
		n.byName[a.Name] = a
	}
	return n
}

// indexClaims reads the targets only if their selectors are needed.
func (n *Namespace) indexClaims(ctx context.Context, withSelectors bool) *observe.ClaimIndex {
	x := &observe.ClaimIndex{}
	for _, a := range n.Autoscalers {
		x.Add(&a.Settings.Claim)
	}
	if !withSelectors {
		return x
	}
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
	for _, a := range n.Autoscalers {
		if target, err := n.target(ctx, a); err == nil {
			x.SetScale(a.Settings.Claim.Target, target.Scale)
		}
	}
	return x
}

// Neighbor is another HPA that has the same target, or selects one of the same pods.
type Neighbor struct {
	*Autoscaler
	Target observe.Target
}

// neighbors returns them in the order of their names.
func (n *Namespace) neighbors(ctx context.Context, self *Autoscaler, pods []*observe.Pod) (neighbors []Neighbor) {
	withSelectors := len(pods) > 0
	claims, _ := n.claims.get(withSelectors, func() (*observe.ClaimIndex, error) { return n.indexClaims(ctx, withSelectors), nil })
	for _, rival := range claims.Rivals(&self.Settings.Claim, pods) {
		a := n.byName[rival.HPA]
		target, _ := n.target(ctx, a)
		selects := func(pod *observe.Pod) bool { return target.Selector != nil && target.Selector.Matches(&pod.Labels) }
		if rival.Target == self.Settings.Claim.Target || slices.ContainsFunc(pods, selects) {
			neighbors = append(neighbors, Neighbor{a, target})
		}
	}
	slices.SortFunc(neighbors, func(a, b Neighbor) int { return strings.Compare(a.Name, b.Name) })
	return neighbors
}
