package cache

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
	"github.com/kube-hpa/kube-hpa/test/seeded"
)

func TestMain(m *testing.M) {
	seeded.Checks(1000)
	m.Run()
}

func TestIndexAgreesWithAScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, existing := newPods(nil, true), map[string]labels.Set{}
		trimmed := func(name string) *observe.Pod {
			return observe.TrimPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: existing[name]}}, true)
		}
		for _, name := range rapid.SliceOf(rapid.StringMatching("[a-f]")).Draw(t, "changed pods") {
			if existing[name] = seeded.Labels().Draw(t, "labels"); rapid.IntRange(0, 3).Draw(t, "change") < 3 {
				c.replace(nil, trimmed(name))
			} else {
				c.replace(trimmed(name), nil)
				delete(existing, name)
			}
		}

		selector, err := observe.ParseSelector(seeded.Selectors().Draw(t, "selector"))
		if err != nil {
			t.Fatal(err)
		}
		var got, want []string
		for _, pod := range c.Select("shop", selector) {
			got = append(got, pod.Name)
		}
		for name, set := range existing {
			if selector.Matches(set) {
				want = append(want, name)
			}
			c.replace(trimmed(name), nil)
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%s selects %v, want %v", selector, got, want)
		}
		if len(c.namespaces.entries) > 0 {
			t.Error("an empty namespace is kept")
		}
	})
}
