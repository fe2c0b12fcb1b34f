package metrics

import (
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/pods"
	"github.com/kube-hpa/kube-hpa/test/seeded"
)

func TestMain(m *testing.M) {
	seeded.Checks(3000)
	m.Run()
}

func TestMergedSelectorsLoseNoPod(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var queries []*usageQuery
		for _, text := range rapid.SliceOfN(seeded.Selectors(), 1, 12).Draw(t, "selectors") {
			selector, err := pods.ParseSelector(text)
			if err != nil {
				t.Fatal(err)
			}
			queries = append(queries, &usageQuery{selector: selector, pods: 1})
		}
		pod, served := labels.Set(seeded.Labels().Draw(t, "pod")), 0
		for _, b := range plan(queries, 100) {
			sent, err := labels.Parse(b.selector)
			if err != nil || sent.Empty() {
				t.Fatalf("the selector %q: %v", b.selector, err)
			}
			for _, q := range b.queries {
				if served++; q.selector.Matches(pod) && !sent.Matches(pod) {
					t.Errorf("%q loses the pod %v of %q", b.selector, pod, q.selector)
				}
			}
		}
		if served != len(queries) {
			t.Errorf("%d of %d queries are served", served, len(queries))
		}
	})
}
