package live

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Observation is one HPA at one moment. It is also the metrics APIs, as they answered then. One goroutine uses it at a time.
type Observation struct {
	*Autoscaler
	Input *decision.Input
	// Target has no Scale if it could not be read.
	Target observe.Target
	// Workload is a target of a built-in kind without its pod template. It is nil if only the scale was read.
	Workload runtime.Object
	// Pods match the target's selector, whether or not a metric needs them.
	Pods      []Pod
	Neighbors []Neighbor
	// MetricErrors has the error of each metric's query, or nil. One that is an *UnreadError says nothing about the HPA.
	MetricErrors []error
	// Unread says what the plugin could not read, though the manager may. It is not the HPA's fault.
	Unread []string
	// Incomplete is set if Input lacks some of that, so that the manager may decide otherwise.
	Incomplete bool
	// PodsUnread is set if Pods is empty for that reason.
	PodsUnread bool
	// FromStatus is the number of metrics whose values are those in the status.
	FromStatus atomic.Int32

	namespace *Namespace
	// notes guards Unread and Incomplete while the metrics are read.
	notes sync.Mutex
}

// Observe reads what the manager would read for an HPA of the namespace. Unless it is to be fresh,
// it asks no adapter for a value that the HPA's status gives.
func (n *Namespace) Observe(ctx context.Context, a *Autoscaler, fresh bool) *Observation {
	return n.observe(ctx, a, sources{metrics: true, trustsStatus: !fresh})
}

// ObservePods is Observe without a query to any metrics API. Its readings are empty.
func (n *Namespace) ObservePods(ctx context.Context, a *Autoscaler) *Observation {
	return n.observe(ctx, a, sources{})
}

func (n *Namespace) observe(ctx context.Context, a *Autoscaler, s sources) *Observation {
	n.listAhead(ctx, s.metrics)
	s.Observation = n.locate(ctx, a)
	s.Input = s.input(ctx, s)
	return s.Observation
}

// InputUnder returns the input that the HPA would have if it and its neighbors had that strategy.
func (o *Observation) InputUnder(ctx context.Context, strategy hpav2.SelectionStrategy) *decision.Input {
	return o.input(ctx, sources{Observation: o, metrics: true, strategy: strategy})
}

func (n *Namespace) locate(ctx context.Context, a *Autoscaler) *Observation {
	o := &Observation{Autoscaler: a, namespace: n, MetricErrors: make([]error, len(a.Settings.Spec.Metrics))}
	var err error
	o.Target, err = n.target(ctx, a)
	if err != nil && !missing(a, err) {
		o.noteUnread("a target", err)
	}
	o.Workload = n.workload(ctx, o.Target.Scale)
	if o.Target.Selector != nil {
		o.Pods, err = n.selectPods(ctx, o.Target.Selector)
		if err != nil {
			o.noteUnread("pods", err)
			o.PodsUnread, o.Incomplete = true, a.Settings.Claim.CountsPods
		}
	}
	o.Neighbors = n.neighbors(ctx, a, trimmed(o.Pods))
	return o
}

func (o *Observation) input(ctx context.Context, s sources) *decision.Input {
	spec, claim := *o.Settings.Spec, s.claim(o.Autoscaler)
	spec.Strategy = claim.Strategy
	in := &decision.Input{
		Spec: &spec, Began: time.Now(), Replicas: o.Status.CurrentReplicas, ScaledToZero: o.namespace.config.Features.ScaledToZero(&o.Status),
	}
	observer := observe.Observer{Targets: s, Pods: s, Owners: s, Metrics: s}
	observer.Observe(ctx, claim, in)
	in.Now = time.Now()
	if !o.PodsUnread {
		in.Missing = observer.MissingPods(ctx, o.Target, &o.Status, in.Now)
	}
	return in
}

// refusedObject matches the name in a refusal by RBAC. Without it, one missing right is one note, however many HPAs it touches.
var refusedObject = regexp.MustCompile(`^(\S+) "[^"]*"( is forbidden: User )`)

func (o *Observation) noteUnread(what string, err error) {
	o.notes.Lock()
	defer o.notes.Unlock()
	o.Incomplete = true
	note := fmt.Sprintf("cannot read %s: %s", what, plaintext.Clean(refusedObject.ReplaceAllString(err.Error(), "$1$2"), 2*plaintext.ForeignLimit))
	if !slices.Contains(o.Unread, note) {
		o.Unread = append(o.Unread, note)
	}
}

// sources implements the four interfaces of an observe.Observer.
type sources struct {
	*Observation
	metrics bool
	// trustsStatus is set if the values in the status may stand in for queries to adapters.
	trustsStatus bool
	// strategy, if set, replaces that of every HPA.
	strategy hpav2.SelectionStrategy
}

func (s sources) claim(a *Autoscaler) *observe.Claim {
	claim := a.Settings.Claim
	if s.strategy != "" {
		claim.Strategy = s.strategy
	}
	return &claim
}

func (s sources) Target(ctx context.Context, _ *observe.Claim) (observe.Target, error) {
	return s.namespace.target(ctx, s.Autoscaler)
}

func (s sources) Rivals(context.Context, *observe.Claim, []*observe.Pod) []observe.Rival {
	rivals := make([]observe.Rival, len(s.Neighbors))
	for i, neighbor := range s.Neighbors {
		rivals[i] = observe.Rival{Claim: s.claim(neighbor.Autoscaler), Found: neighbor.Target}
	}
	return rivals
}

func (s sources) Select(string, *observe.Selector) []*observe.Pod { return trimmed(s.Pods) }

func (s sources) OwnersOf(ctx context.Context, _ string, owner observe.Ref, _ time.Time) ([]observe.Ref, error) {
	refs, err := s.namespace.listOwners(ctx, owner.Kind())
	if err != nil {
		// Owners change the count only under one strategy.
		incomplete := s.Incomplete || s.Settings.Claim.Strategy == hpav2.OwnerReferences
		s.noteUnread("the owners of pods", err)
		s.Incomplete = incomplete
	}
	return refs[owner.UID], err
}
