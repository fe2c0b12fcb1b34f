package fetch

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
	"github.com/kube-hpa/kube-hpa/test/seeded"
)

func TestMain(m *testing.M) {
	seeded.Checks(3000)
	m.Run()
}

func request(t rapid.TB, text string, pods, limit int) *usageRequest {
	selector, err := observe.ParseSelector(text)
	if err != nil {
		t.Fatal(err)
	}
	return &usageRequest{selector: selector, pods: pods, limit: limit}
}

// planAll plans as a batch does, until no request waits.
func planAll(t rapid.TB, waiting []*usageRequest, podsInNamespace int) (lists []*list) {
	for b := (batch{waiting: waiting}); len(b.waiting) > 0; {
		l := plan(b.waiting[0], b.waiting, podsInNamespace)
		if !slices.Contains(l.requests, b.waiting[0]) {
			t.Fatalf("%q does not serve the first request", l.selector)
		}
		b.start(l, nil)
		lists = append(lists, l)
	}
	return lists
}

func TestListsLoseNoPod(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var waiting []*usageRequest
		for _, text := range rapid.SliceOfN(seeded.Selectors(), 1, 12).Draw(t, "selectors") {
			waiting = append(waiting, request(t, text, 1, rapid.SampledFrom([]int{maxSharedPods, 3, 0}).Draw(t, "limit")))
		}
		pod := labels.Set(seeded.Labels().Draw(t, "pod"))
		for _, l := range planAll(t, waiting, rapid.SampledFrom([]int{100, 8}).Draw(t, "pods")) {
			sent, err := labels.Parse(l.selector)
			if err != nil {
				t.Fatalf("the selector %q: %v", l.selector, err)
			}
			for _, r := range l.requests {
				if r.selector.Matches(pod) && !sent.Matches(pod) {
					t.Errorf("%q loses the pod %v of %q", l.selector, pod, r.selector)
				}
				if own := l.selector == r.selector.String(); !own && (!l.shared || r.limit == 0) {
					t.Errorf("%q, with the limit %d, is served by %q, which is shared: %t", r.selector, r.limit, l.selector, l.shared)
				}
			}
		}
	})
}

func TestListsAreBoundedByPodsAndLength(t *testing.T) {
	for name, c := range map[string]struct{ nameLength, pods, lists int }{
		"by pods": {4, 30, 10}, "by length": {63, 1, 5}, "one HPA past the limit": {4, 2000, 300},
	} {
		var waiting []*usageRequest
		for i := range 300 {
			waiting = append(waiting, request(t, fmt.Sprintf("app=%s%03d", strings.Repeat("x", c.nameLength-3), i), c.pods, maxSharedPods))
		}
		lists := planAll(t, waiting, 30_000)
		if len(lists) != c.lists {
			t.Errorf("%s: %d lists, want %d", name, len(lists), c.lists)
		}
		for _, l := range lists {
			if l.shared && l.pods > maxSharedPods || len(url.QueryEscape(l.selector)) > maxSelectorLength+len("app+in+%28%29") {
				t.Errorf("%s: a list of %d pods has a selector of %d bytes", name, l.pods, len(l.selector))
			}
		}
	}
}
