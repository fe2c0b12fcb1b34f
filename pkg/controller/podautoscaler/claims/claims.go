// Package claims knows which HPAs point at which targets and select which pods, to find those that overlap.
// It is fed by informers rather than by syncs, so its answers do not depend on which HPA is synced first.
package claims

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/ownership"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/pods"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/target"
)

var errNoSelector = errors.New(decision.NoSelector)

// Claim is one HPA's hold on a target and its pods. It is immutable.
type Claim struct {
	HPA        string
	Target     target.Key
	Strategy   hpav2.SelectionStrategy
	CountsPods bool
}

// Lookup returns a target from a cache, and whether targets of its kind are cached at all.
type Lookup func(target.Key) (t *target.Target, watched bool)

// Index holds the claims of all namespaces.
type Index struct {
	lookup Lookup

	mu         sync.RWMutex
	namespaces map[string]*namespace
}

type namespace struct {
	targets map[target.Key]*claimed
	// byLabel files each target that has a selector under the labels of one anchor, or under the zero Label.
	byLabel map[pods.Label][]*claimed
	// unread targets are custom ones that nobody has tried to read yet. settled is closed when there is none.
	unread  sets.Set[*claimed]
	settled chan struct{}
	// lastUnread is when the latest of them appeared.
	lastUnread time.Time
}

// claimed is a target with the claims on it.
type claimed struct {
	claims []*Claim
	owner  ownership.Target
	text   string
	// selector is nil if text is empty or malformed.
	selector *pods.Selector
	anchor   pods.Labels
}

// NewIndex returns an empty index.
func NewIndex(lookup Lookup) *Index {
	return &Index{lookup: lookup, namespaces: map[string]*namespace{}}
}

// Replace swaps one HPA's claim in one step. Either may be nil.
func (x *Index) Replace(before, after *Claim) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if after != nil {
		x.add(after)
	}
	if before != nil {
		x.remove(before)
	}
}

func (x *Index) add(claim *Claim) {
	ns := x.namespaces[claim.Target.Namespace]
	if ns == nil {
		ns = &namespace{targets: map[target.Key]*claimed{}, byLabel: map[pods.Label][]*claimed{}, unread: sets.New[*claimed]()}
		x.namespaces[claim.Target.Namespace] = ns
	}
	c := ns.targets[claim.Target]
	if c == nil {
		c = &claimed{}
		ns.targets[claim.Target] = c
		if t, watched := x.lookup(claim.Target); watched {
			ns.describe(c, t)
		} else {
			ns.addUnread(c)
		}
	}
	c.claims = append(c.claims, claim)
}

func (ns *namespace) addUnread(c *claimed) {
	ns.unread.Insert(c)
	if ns.lastUnread = time.Now(); ns.settled == nil {
		ns.settled = make(chan struct{})
	}
}

func (x *Index) remove(claim *Claim) {
	ns, c := x.find(claim.Target)
	if c.claims = slices.DeleteFunc(c.claims, func(other *Claim) bool { return other == claim }); len(c.claims) > 0 {
		return
	}
	ns.describe(c, nil)
	if delete(ns.targets, claim.Target); len(ns.targets) == 0 {
		delete(x.namespaces, claim.Target.Namespace)
	}
}

func (x *Index) find(key target.Key) (*namespace, *claimed) {
	if ns := x.namespaces[key.Namespace]; ns != nil {
		return ns, ns.targets[key]
	}
	return nil, nil
}

// Observe records what a target looks like. A nil t is a target that is gone.
func (x *Index) Observe(key target.Key, t *target.Target) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if ns, c := x.find(key); c != nil {
		ns.describe(c, t)
	}
}

// Unreadable records a failed read. What is known of a custom target stands, unless it is gone.
func (x *Index) Unreadable(key target.Key, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	ns, c := x.find(key)
	if c == nil || errors.Is(err, context.Canceled) {
		return
	}
	if cached, watched := x.lookup(key); watched || ns.unread.Has(c) || apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		ns.describe(c, cached)
	}
}

// Selector returns t's parsed selector, and observes t if it differs from what is recorded.
func (x *Index) Selector(t *target.Target) (*pods.Selector, error) {
	x.mu.RLock()
	var known *pods.Selector
	if _, c := x.find(t.Key()); c != nil && c.text == t.Selector && c.owner == t.Owner() {
		known = c.selector
	}
	x.mu.RUnlock()
	if known != nil {
		return known, nil
	}
	x.Observe(t.Key(), t)
	return parse(t.Selector)
}

func parse(text string) (*pods.Selector, error) {
	if text == "" {
		return nil, errNoSelector
	}
	selector, err := pods.ParseSelector(text)
	if err != nil {
		return nil, fmt.Errorf("the target's selector is malformed: %w", err)
	}
	if selector.Empty() {
		return nil, errNoSelector
	}
	return selector, nil
}

func (ns *namespace) describe(c *claimed, t *target.Target) {
	if ns.unread.Has(c) && ns.unread.Delete(c).Len() == 0 {
		close(ns.settled)
		ns.settled = nil
	}
	for _, label := range c.anchor {
		if ns.byLabel[label] = slices.DeleteFunc(ns.byLabel[label], func(other *claimed) bool { return other == c }); len(ns.byLabel[label]) == 0 {
			delete(ns.byLabel, label)
		}
	}
	*c = claimed{claims: c.claims}
	if t == nil {
		return
	}
	c.owner, c.text = t.Owner(), t.Selector
	if c.selector, _ = parse(t.Selector); c.selector == nil {
		return
	}
	if c.anchor = c.selector.Narrowest(func(label pods.Label) int { return len(ns.byLabel[label]) }); c.anchor == nil {
		c.anchor = pods.Labels{{}}
	}
	for _, label := range c.anchor {
		ns.byLabel[label] = append(ns.byLabel[label], c)
	}
}
