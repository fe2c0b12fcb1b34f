package cache

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// unreadTimeout is how long a target that has not been read keeps the HPAs of its namespace waiting.
const unreadTimeout = 5 * time.Second

// Claims knows which HPAs point at which targets and select which pods.
// It is fed by informers, so its answers do not depend on which HPA is synced first.
type Claims struct {
	watches    *watches
	namespaces ByNamespace[namespaceClaims]
}

type namespaceClaims struct {
	observe.ClaimIndex
	// unread targets are not watched, and nobody has tried to read them yet. allRead is closed when there is none.
	unread  sets.Set[observe.Key]
	allRead chan struct{}
	// lastUnread is when the latest of them appeared.
	lastUnread time.Time
}

// Add registers a claim, and starts to watch its kind of target if that can be done.
func (x *Claims) Add(claim *observe.Claim) {
	key := claim.Target
	x.watches.retain(key.Kind)
	x.namespaces.Write(key.Namespace, func(ns *namespaceClaims) {
		others, _ := ns.Claims(key)
		ns.Add(claim)
		if len(others) > 0 {
			return
		}
		if scale, trusted := x.watches.get(key); trusted {
			ns.SetScale(key, scale)
		} else {
			ns.markUnread(key)
		}
	})
}

// Remove drops a claim that was added.
func (x *Claims) Remove(claim *observe.Claim) {
	x.namespaces.Write(claim.Target.Namespace, func(ns *namespaceClaims) {
		ns.Remove(claim)
		if others, _ := ns.Claims(claim.Target); len(others) == 0 {
			ns.markRead(claim.Target)
		}
	})
	x.watches.release(claim.Target.Kind)
}

// Rivals returns the claims on the same target, and those whose selectors may match one of the pods.
// With pods, it first waits for the namespace's unread targets, since only their scales tell their selectors.
func (x *Claims) Rivals(ctx context.Context, claim *observe.Claim, pods []*observe.Pod) (rivals []observe.Rival) {
	if len(pods) > 0 {
		x.waitForUnread(ctx, claim.Target.Namespace)
	}
	x.namespaces.Read(claim.Target.Namespace, func(ns *namespaceClaims) { rivals = ns.Rivals(claim, pods) })
	return rivals
}

func (x *Claims) waitForUnread(ctx context.Context, namespace string) {
	var allRead <-chan struct{}
	var since time.Time
	x.namespaces.Read(namespace, func(ns *namespaceClaims) { allRead, since = ns.allRead, ns.lastUnread })
	if allRead != nil {
		select {
		case <-allRead:
		case <-time.After(time.Until(since.Add(unreadTimeout))):
		case <-ctx.Done():
		}
	}
}

// targetChanged takes an informer's event. The scale is nil for a target that is gone.
func (x *Claims) targetChanged(key observe.Key, scale *observe.Scale) {
	x.namespaces.Write(key.Namespace, func(ns *namespaceClaims) {
		ns.SetScale(key, scale)
		ns.markRead(key)
	})
}

// TargetRead records the scale that a sync has found, for the HPA's rivals to see. It returns it with its selector parsed.
func (x *Claims) TargetRead(claim *observe.Claim, scale *observe.Scale) (target observe.Target) {
	x.namespaces.Write(claim.Target.Namespace, func(ns *namespaceClaims) {
		target = ns.SetScale(claim.Target, scale)
		ns.markRead(claim.Target)
	})
	if target.Scale == nil {
		// The HPA was deleted or retargeted meanwhile.
		return observe.NewTarget(scale)
	}
	return target
}

// TargetUnreadable records a failed read. What is known of a target stands, unless the error says that it is gone.
func (x *Claims) TargetUnreadable(claim *observe.Claim, err error) {
	x.namespaces.Write(claim.Target.Namespace, func(ns *namespaceClaims) {
		ns.markRead(claim.Target)
		_, known := ns.Claims(claim.Target)
		// An HPA that misspells the kind does not find a target that is there.
		spelled := known.Scale != nil && known.Scale.Kind.Spelled(claim.Ref.Kind)
		if spelled && (apierrors.IsNotFound(err) || meta.IsNoMatchError(err)) {
			cached, _ := x.watches.get(claim.Target)
			ns.SetScale(claim.Target, cached)
		}
	})
}

func (ns *namespaceClaims) markUnread(key observe.Key) {
	if ns.allRead == nil {
		ns.unread = sets.New[observe.Key]()
		ns.allRead = make(chan struct{})
	}
	ns.unread.Insert(key)
	ns.lastUnread = time.Now()
}

func (ns *namespaceClaims) markRead(key observe.Key) {
	ns.unread.Delete(key)
	if ns.allRead != nil && ns.unread.Len() == 0 {
		close(ns.allRead)
		ns.unread, ns.allRead = nil, nil
	}
}
