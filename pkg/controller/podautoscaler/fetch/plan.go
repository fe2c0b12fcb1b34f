package fetch

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// maxSelectorLength keeps a merged selector, once it is escaped, within the URL lengths that proxies accept.
const maxSelectorLength = 4000

// list is one query for pod usage, whose selector matches at least the pods of all its requests.
type list struct {
	selector string
	requests []*usageRequest
	// pods is how many pods it is meant to cover.
	pods int
	// shared is set if it serves more than one selector.
	shared bool
	sent   time.Time

	// The batch's lock guards waiters, the number of requests that have not been withdrawn.
	waiters int
	cancel  context.CancelFunc
}

// plan returns the list that serves first, and as many other requests as their limits allow. It lists the whole
// namespace if they want half of it, and otherwise merges the selectors that test the same keys.
func plan(first *usageRequest, waiting []*usageRequest, podsInNamespace int) *list {
	whole := func(r *usageRequest) bool { return r.limit >= podsInNamespace }
	if first.limit > 0 && whole(first) {
		l := gather(first, waiting, whole)
		if l.shared && 2*l.pods >= podsInNamespace {
			l.pods = podsInNamespace
			return l
		}
	}

	limit, pods, length := first.limit, first.pods, escapedLength(first.selector)
	l := gather(first, waiting, func(r *usageRequest) bool {
		fits := pods+r.pods <= min(limit, r.limit) && length+escapedLength(r.selector) <= maxSelectorLength
		if !fits || !mergeable(first.selector, r.selector) {
			return false
		}
		limit = min(limit, r.limit)
		pods += r.pods
		length += escapedLength(r.selector)
		return true
	})
	l.selector = first.selector.String()
	if l.shared {
		l.selector = merge(l.requests)
	}
	return l
}

// gather takes the requests that have first's selector, and asks accept once about each other selector that may be shared.
func gather(first *usageRequest, waiting []*usageRequest, accept func(*usageRequest) bool) *list {
	l, own := &list{pods: first.pods}, first.selector.String()
	taken := sets.New(own)
	for _, r := range waiting {
		if text := r.selector.String(); r.limit > 0 && !taken.Has(text) && accept(r) {
			taken.Insert(text)
			l.pods += r.pods
			l.shared = true
		}
	}
	for _, r := range waiting {
		if taken.Has(r.selector.String()) && (r.limit > 0 || !l.shared) {
			l.requests = append(l.requests, r)
		}
	}
	return l
}

// mergeable reports whether both selectors do nothing but list values for the same keys.
func mergeable(a, b *observe.Selector) bool {
	return onlyListsValues(a) && onlyListsValues(b) && slices.EqualFunc(a.Required, b.Required, func(x, y observe.Labels) bool { return key(x) == key(y) })
}

func onlyListsValues(s *observe.Selector) bool {
	requirements, _ := s.Requirements()
	return len(requirements) == len(s.Required)
}

func key(oneOf observe.Labels) string {
	key, _ := observe.Split(oneOf[0])
	return key
}

// escapedLength is what a selector's values add to a merged one: each is followed by an escaped comma.
func escapedLength(s *observe.Selector) (length int) {
	for _, oneOf := range s.Required {
		for _, label := range oneOf {
			_, value := observe.Split(label)
			length += len(value) + len("%2C")
		}
	}
	return length
}

// merge turns "app=a" and "app=b" into "app in (a,b)". Keys and values come from parsed selectors, so they need no quoting.
func merge(requests []*usageRequest) string {
	required := requests[0].selector.Required
	requirements := make([]string, len(required))
	for i := range requirements {
		values := sets.New[string]()
		for _, r := range requests {
			for _, label := range r.selector.Required[i] {
				_, value := observe.Split(label)
				values.Insert(value)
			}
		}
		requirements[i] = key(required[i]) + " in (" + strings.Join(sets.List(values), ",") + ")"
	}
	return strings.Join(requirements, ",")
}
