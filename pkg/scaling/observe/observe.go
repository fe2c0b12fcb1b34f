// Package observe fills the input of a decision from an HPA's target, pods, owners and metrics. It only reads.
package observe

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// How long to wait for owners to be read, when the count depends on them and when only the report does.
const (
	ownerTimeout       = 5 * time.Second
	reportOwnerTimeout = 500 * time.Millisecond
)

// slowAnswer is when the pods are looked up again, since a value goes with the pods that served when it was measured.
const slowAnswer = 2 * time.Second

// Targets finds targets, and the other HPAs that point at them.
type Targets interface {
	// Target returns the claim's target.
	Target(ctx context.Context, claim *Claim) (Target, error)
	// Rivals returns a new slice with at least the claims that have this one's target or select one of the pods.
	Rivals(ctx context.Context, claim *Claim, pods []*Pod) []Rival
}

// Pods finds pods.
type Pods interface {
	// Select returns a new slice with the pods that match, in any order.
	Select(namespace string, selector *Selector) []*Pod
}

// Owners finds the objects between pods and targets.
type Owners interface {
	// OwnersOf returns the references of an owner, none if it is gone. It is an error if that cannot be read by the deadline.
	OwnersOf(ctx context.Context, namespace string, owner Ref, deadline time.Time) ([]Ref, error)
}

// ForbiddenError is the error of Owners that have no permission to list a resource. Unlike any other, an HPA shows it.
type ForbiddenError struct{ Resource schema.GroupResource }

func (e ForbiddenError) Error() string { return "no permission to list " + e.Resource.String() }

// Metrics reads metrics.
type Metrics interface {
	// Read returns an entry for each of the spec's metrics. Those that the query does not want stay empty.
	Read(ctx context.Context, q *Query) []decision.Reading
}

// Query is one HPA's request for its metrics.
type Query struct {
	Namespace string
	Spec      *decision.Spec
	// Selector is nil if the target has none. Pods are those that match it.
	Selector *Selector
	Pods     []decision.Pod
	// Owned are those of them that are known to be the target's, and have not finished. It is nil unless the spec ReadsPages.
	Owned []*Pod
}

// Wants reports whether a reading of the metric could be evaluated.
func (q *Query) Wants(m *decision.Metric) bool {
	return m.Problem == "" && (q.Selector != nil || !m.NeedsPods()) && (len(q.Pods) > 0 || !m.PerPod())
}

// Observer has the sources of an input.
type Observer struct {
	Targets Targets
	Pods    Pods
	// Owners may be nil if no HPA's strategy and no report needs them. Every pod then counts as owned.
	Owners  Owners
	Metrics Metrics
}

// Observe completes an input that has its Spec, ScaledToZero and the last known Replicas, and leaves its times to the caller.
// It stops as soon as the rest cannot matter. The scale that it returns is nil if the target could not be read.
func (o Observer) Observe(ctx context.Context, claim *Claim, in *decision.Input) *Scale {
	target, err := o.Targets.Target(ctx, claim)
	if err != nil {
		in.TargetError = plaintext.Error(err)
		return nil
	}
	scale := target.Scale
	in.TargetUID, in.Replicas, in.StatusReplicas = scale.UID, scale.Replicas, scale.StatusReplicas
	if target.SelectorError != nil {
		in.SelectorError = plaintext.Error(target.SelectorError)
	}
	if rival := sameTarget(claim, scale, o.Targets.Rivals(ctx, claim, nil)); rival != "" {
		in.Ambiguity = fmt.Sprintf("the target is controlled by more than one HPA: %s has it too", rival)
	}
	countsPods := target.Selector != nil && claim.CountsPods
	var owned []*Pod
	if in.NeedsMetrics() && countsPods {
		owned = o.observePods(ctx, claim, target, in)
	}
	if !in.NeedsMetrics() {
		return scale
	}
	asked := time.Now()
	in.Readings = o.Metrics.Read(ctx, &Query{Namespace: scale.Namespace, Spec: in.Spec, Selector: target.Selector, Pods: in.Pods, Owned: owned})
	if countsPods && time.Since(asked) >= slowAnswer {
		o.observePods(ctx, claim, target, in)
	}
	return scale
}

// observePods returns the Owned of a Query.
func (o Observer) observePods(ctx context.Context, claim *Claim, target Target, in *decision.Input) (owned []*Pod) {
	namespace, timeout, readsPages := claim.Target.Namespace, reportOwnerTimeout, in.Spec.ReadsPages()
	if claim.Strategy == hpav2.OwnerReferences || readsPages {
		timeout = ownerTimeout
	}
	w := Walker{Owners: o.Owners, Namespace: namespace, Deadline: time.Now().Add(timeout)}
	// Pods come in any order, and the message should not change from sync to sync.
	w.OnForbidden = func(resource schema.GroupResource) { in.ForbiddenOwner = max(in.ForbiddenOwner, resource.String()) }

	matched := o.Pods.Select(namespace, target.Selector)
	in.Pods = make([]decision.Pod, len(matched))
	counted := matched[:0]
	for i, pod := range matched {
		in.Pods[i].PodState = &pod.PodState
		if controlled(pod.Owners) {
			in.Pods[i].Controller = pod.Owners[0].UID
		}
		if o.Owners != nil && !pod.Finished {
			in.Pods[i].Ownership = w.Owns(ctx, target.Scale, pod.Owners)
			if readsPages && in.Pods[i].Ownership == decision.Owned {
				owned = append(owned, pod)
			}
		}
		if in.Pods[i].Counts(claim.Strategy) {
			counted = append(counted, pod)
		}
	}

	rivals := o.Targets.Rivals(ctx, claim, counted)
	w.Deadline = time.Now().Add(ownerTimeout)
	if rival := samePods(ctx, claim, counted, rivals, w); rival != "" {
		in.Ambiguity = fmt.Sprintf("pods by selector %s are controlled by more than one HPA: %s counts some of them too",
			plaintext.Clean(target.Scale.Selector, plaintext.ForeignLimit), rival)
	}
	return owned
}
