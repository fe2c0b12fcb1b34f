// Package ownership says whether a pod is a target's: yes, no, or unknown because an owner could not be read.
package ownership

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
)

// Limits on one pod's walk. What lies beyond them is not owned.
const (
	maxLinks  = 8
	maxOwners = 32
)

var replicaSet = appsv1.SchemeGroupVersion.WithKind("ReplicaSet").GroupKind()

// Shape is how a kind of target comes to own pods.
type Shape uint8

const (
	// AnyChain is a custom target, which owns whatever leads up to it.
	AnyChain Shape = iota
	// Direct is a target that is its pods' controller.
	Direct
	// ThroughReplicaSet is a Deployment.
	ThroughReplicaSet
)

// Target is the object that pods may belong to.
type Target struct {
	UID   types.UID
	Shape Shape
}

// Walker follows references in one namespace, for one sync.
type Walker struct {
	owners    *Owners
	namespace string
	// deadline is when the walker stops waiting for reads, which makes the rest of the uncached owners unknown.
	deadline time.Time
}

// Walker returns a walker that waits for reads no longer than patience in all.
func (o *Owners) Walker(namespace string, patience time.Duration) Walker {
	return Walker{owners: o, namespace: namespace, deadline: time.Now().Add(patience)}
}

// Owns says whether the pod that has these references belongs to the target.
func (w Walker) Owns(ctx context.Context, target Target, refs []Ref) decision.Ownership {
	if target.Shape == AnyChain {
		return w.search(ctx, target.UID, refs)
	}
	if target.Shape == ThroughReplicaSet {
		if !controlled(refs) || refs[0].Kind() != replicaSet {
			return decision.NotOwned
		}
		var known bool
		if refs, known = w.ownersOf(ctx, refs[0]); !known {
			return decision.Unknown
		}
	}
	if controlled(refs) && refs[0].UID == target.UID {
		return decision.Owned
	}
	return decision.NotOwned
}

func controlled(refs []Ref) bool { return len(refs) == 1 && refs[0].Controller }

// search goes breadth first, so each owner is met by its shortest chain, and once.
func (w Walker) search(ctx context.Context, target types.UID, level []Ref) decision.Ownership {
	verdict := decision.NotOwned
	var visited []Ref
	for links := 1; len(level) > 0; links++ {
		if slices.ContainsFunc(level, func(ref Ref) bool { return ref.UID == target }) {
			return decision.Owned
		}
		var above []Ref
		for _, ref := range level {
			if links == maxLinks || len(visited) == maxOwners || slices.Contains(visited, ref) {
				continue
			}
			visited = append(visited, ref)
			refs, known := w.ownersOf(ctx, ref)
			if !known {
				verdict = decision.Unknown
			}
			above = append(above, refs...)
		}
		level = above
	}
	return verdict
}

func (w Walker) ownersOf(ctx context.Context, ref Ref) (refs []Ref, known bool) {
	return w.owners.of(ctx, object{w.namespace, ref}, w.deadline)
}
