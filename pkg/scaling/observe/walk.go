package observe

import (
	"context"
	"errors"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// Limits on one pod's walk. What lies beyond them is not owned.
const (
	maxLinks  = 8
	maxOwners = 32
)

// job ends a walk. Its pods do one task for the target, such as an analysis or a migration, and are not replicas.
var job = schema.GroupKind{Group: batchv1.GroupName, Kind: "Job"}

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

// Walker follows owner references in one namespace, for one sync.
type Walker struct {
	Owners    Owners
	Namespace string
	// Deadline is when the walker stops waiting for reads. Owners that are not cached are then unknown.
	Deadline time.Time
	// OnForbidden, if set, is told of each resource that may not be listed.
	OnForbidden func(schema.GroupResource)
}

// Owns says whether the pod that has these references belongs to the target.
func (w Walker) Owns(ctx context.Context, target *Scale, refs []Ref) decision.Ownership {
	if target.Kind.Shape == AnyChain {
		return w.search(ctx, target.UID, refs)
	}
	if target.Kind.Shape == ThroughReplicaSet {
		if !controlled(refs) || refs[0].Kind() != ReplicaSet.GroupKind {
			return decision.NotOwned
		}
		var known bool
		refs, known = w.ownersOf(ctx, refs[0])
		if !known {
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
			if ref.Kind() == job || links == maxLinks || len(visited) == maxOwners || slices.Contains(visited, ref) {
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
	refs, err := w.Owners.OwnersOf(ctx, w.Namespace, ref, w.Deadline)
	if forbidden, ok := errors.AsType[ForbiddenError](err); ok && w.OnForbidden != nil {
		w.OnForbidden(forbidden.Resource)
	}
	return refs, err == nil
}
