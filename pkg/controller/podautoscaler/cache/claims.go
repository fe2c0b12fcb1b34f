package cache

import (
	"context"
	"slices"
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
	targets    *Targets
	namespaces ByNamespace[claimIndex]
}

// Claimant is told when a watch shows that its target has a new count.
type Claimant interface{ TargetScaled() }

type claimIndex struct {
	targets map[observe.Key]*claimed
	// byLabel files each target that has a selector under the labels of one anchor.
	byLabel map[observe.Label][]*claimed
	// unread targets are not watched, and nobody has tried to read them yet. allRead is closed when there is none.
	unread  sets.Set[*claimed]
	allRead chan struct{}
	// lastUnread is when the latest of them appeared.
	lastUnread time.Time
}

func (ns claimIndex) Empty() bool { return len(ns.targets) == 0 }

// claimed is a target with the claims on it.
type claimed struct {
	claims []heldClaim
	// found is the target as it was last seen. Only its identity and selector are kept up to date.
	found  observe.Target
	anchor observe.Labels
}

type heldClaim struct {
	claim    *observe.Claim
	claimant Claimant
}

// Add registers a claim, and starts to watch its kind of target if that can be done.
func (x *Claims) Add(claim *observe.Claim, claimant Claimant) {
	x.targets.retain(claim.Target.Kind)
	x.namespaces.Write(claim.Target.Namespace, func(ns *claimIndex) {
		if ns.targets == nil {
			ns.targets, ns.byLabel, ns.unread = map[observe.Key]*claimed{}, map[observe.Label][]*claimed{}, sets.New[*claimed]()
		}
		c := ns.targets[claim.Target]
		if c == nil {
			c = &claimed{}
			ns.targets[claim.Target] = c
			if scale, watched := x.targets.cached(claim.Target); watched {
				ns.describe(c, scale)
			} else {
				ns.addUnread(c)
			}
		}
		c.claims = append(c.claims, heldClaim{claim, claimant})
	})
}

// Remove drops a claim that was added.
func (x *Claims) Remove(claim *observe.Claim) {
	x.change(claim.Target, func(ns *claimIndex, c *claimed) {
		if c.claims = slices.DeleteFunc(c.claims, func(h heldClaim) bool { return h.claim == claim }); len(c.claims) == 0 {
			ns.describe(c, nil)
			delete(ns.targets, claim.Target)
		}
	})
	x.targets.release(claim.Target.Kind)
}

// Rivals returns the claims on the same target, and those whose selectors may match one of the pods.
// With pods, it first waits for the namespace's unread targets, since only their scales tell their selectors.
func (x *Claims) Rivals(ctx context.Context, claim *observe.Claim, pods []*observe.Pod) (rivals []observe.Rival) {
	labels := distinctLabels(pods)
	if len(pods) > 0 {
		x.waitForUnread(ctx, claim.Target.Namespace)
	}
	add := func(c *claimed) {
		for _, h := range c.claims {
			if h.claim.HPA != claim.HPA {
				rivals = append(rivals, observe.Rival{Claim: h.claim, Found: c.found})
			}
		}
	}
	x.namespaces.Read(claim.Target.Namespace, func(ns *claimIndex) {
		own := ns.targets[claim.Target]
		if own != nil {
			add(own)
		}
		added := sets.New(own)
		for label := range labels {
			for _, c := range ns.byLabel[label] {
				if !added.Has(c) {
					added.Insert(c)
					add(c)
				}
			}
		}
	})
	return rivals
}

// distinctLabels returns the labels that the pods have, with AnyLabel if there is a pod.
func distinctLabels(pods []*observe.Pod) sets.Set[observe.Label] {
	if len(pods) == 0 {
		return nil
	}
	seen := sets.New(observe.AnyLabel)
	for _, pod := range pods {
		seen.Insert(pod.Labels...)
	}
	return seen
}

func (x *Claims) waitForUnread(ctx context.Context, namespace string) {
	var allRead <-chan struct{}
	var since time.Time
	x.namespaces.Read(namespace, func(ns *claimIndex) { allRead, since = ns.allRead, ns.lastUnread })
	if allRead != nil {
		select {
		case <-allRead:
		case <-time.After(time.Until(since.Add(unreadTimeout))):
		case <-ctx.Done():
		}
	}
}

// change calls its argument if the target is claimed.
func (x *Claims) change(key observe.Key, change func(*claimIndex, *claimed)) {
	x.namespaces.Write(key.Namespace, func(ns *claimIndex) {
		if c := ns.targets[key]; c != nil {
			change(ns, c)
		}
	})
}

// targetChanged takes an informer's event. Either scale may be nil.
func (x *Claims) targetChanged(key observe.Key, before, after *observe.Scale) {
	redefined := before == nil || after == nil || !sameDefinition(before, after)
	scaled := after != nil && (redefined || before.Replicas != after.Replicas)
	if !redefined && !scaled {
		return
	}
	var toTell []heldClaim
	x.change(key, func(ns *claimIndex, c *claimed) {
		if redefined {
			ns.describe(c, after)
		}
		if scaled {
			toTell = slices.Clone(c.claims)
		}
	})
	for _, h := range toTell {
		h.claimant.TargetScaled()
	}
}

func sameDefinition(a, b *observe.Scale) bool { return a.UID == b.UID && a.Selector == b.Selector }

// targetRead records a scale that a sync has read, and returns it with its selector parsed.
func (x *Claims) targetRead(key observe.Key, scale *observe.Scale) observe.Target {
	var known observe.Target
	x.namespaces.Read(key.Namespace, func(ns *claimIndex) {
		if c := ns.targets[key]; c != nil {
			known = c.found
		}
	})
	if known.Scale != nil && sameDefinition(known.Scale, scale) {
		known.Scale = scale
		return known
	}
	x.change(key, func(ns *claimIndex, c *claimed) { ns.describe(c, scale) })
	return observe.NewTarget(scale)
}

// targetUnreadable records a failed read. What is known of a target stands, unless the error says that it is gone.
func (x *Claims) targetUnreadable(claim *observe.Claim, err error) {
	x.change(claim.Target, func(ns *claimIndex, c *claimed) {
		scale, watched := x.targets.cached(claim.Target)
		gone := c.found.Scale != nil && c.found.Scale.Kind.Spelled(claim.Ref.Kind) && (apierrors.IsNotFound(err) || meta.IsNoMatchError(err))
		if watched || gone || ns.unread.Has(c) {
			ns.describe(c, scale)
		}
	})
}

func (ns *claimIndex) addUnread(c *claimed) {
	ns.unread.Insert(c)
	if ns.lastUnread = time.Now(); ns.allRead == nil {
		ns.allRead = make(chan struct{})
	}
}

// describe files a target under its selector. A nil scale is a target that is gone.
func (ns *claimIndex) describe(c *claimed, scale *observe.Scale) {
	if ns.unread.Has(c) && ns.unread.Delete(c).Len() == 0 {
		close(ns.allRead)
		ns.allRead = nil
	}
	for _, label := range c.anchor {
		if ns.byLabel[label] = slices.DeleteFunc(ns.byLabel[label], func(other *claimed) bool { return other == c }); len(ns.byLabel[label]) == 0 {
			delete(ns.byLabel, label)
		}
	}
	*c = claimed{claims: c.claims}
	if scale == nil {
		return
	}
	if c.found = observe.NewTarget(scale); c.found.Selector == nil {
		return
	}
	c.anchor = c.found.Selector.Narrowest(func(label observe.Label) int { return len(ns.byLabel[label]) })
	for _, label := range c.anchor {
		ns.byLabel[label] = append(ns.byLabel[label], c)
	}
}
