package observe

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/kube-hpa/kube-hpa/test/seeded"
)

func TestMain(m *testing.M) {
	seeded.Checks(1000)
	m.Run()
}

func labeledPod(name string, set labels.Set) *Pod {
	return TrimPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}}, true)
}

func TestPodIndexAgreesWithAScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var x PodIndex
		existing := map[string]labels.Set{}
		for _, name := range rapid.SliceOf(rapid.StringMatching("[a-f]")).Draw(t, "changed pods") {
			if rapid.IntRange(0, 3).Draw(t, "change") < 3 {
				existing[name] = seeded.Labels().Draw(t, "labels")
				x.Put(labeledPod(name, existing[name]))
			} else {
				delete(existing, name)
				x.Remove(name)
			}
		}

		selector, err := ParseSelector(seeded.Selectors().Draw(t, "selector"))
		if err != nil {
			t.Fatal(err)
		}
		var got, want []string
		for _, pod := range x.Select(selector) {
			got = append(got, pod.Name)
		}
		for name, set := range existing {
			if selector.Matches(set) {
				want = append(want, name)
			}
			x.Remove(name)
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s selects %v, want %v", selector, got, want)
		}
		if !x.Empty() || len(x.byLabel) > 0 {
			t.Error("an empty index keeps entries")
		}
	})
}

// addClaim claims a Deployment, which has another selector first.
func addClaim(x *ClaimIndex, name, selector string) (*Claim, Target) {
	scale := Scale{Kind: Deployment, Name: name, Selector: "app=a"}
	claim := &Claim{HPA: name, Target: scale.Key()}
	x.Add(claim)
	x.SetScale(claim.Target, new(scale))
	scale.Selector = selector
	return claim, x.SetScale(claim.Target, &scale)
}

func TestRivalsIncludeEachSelectorThatMatchesOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var x ClaimIndex
		own, _ := addClaim(&x, "own", "app")
		var pods []*Pod
		for _, set := range rapid.SliceOfN(seeded.Labels(), 1, 4).Draw(t, "pods") {
			pods = append(pods, labeledPod("", set))
		}
		targets := map[*Claim]Target{}
		for i, selector := range rapid.SliceOf(seeded.Selectors()).Draw(t, "selectors") {
			claim, target := addClaim(&x, fmt.Sprint(i), selector)
			targets[claim] = target
		}

		found := map[*Claim]int{}
		for _, rival := range x.Rivals(own, pods) {
			found[rival.Claim]++
		}
		for claim, target := range targets {
			matches := slices.ContainsFunc(pods, func(pod *Pod) bool { return target.Selector.Matches(&pod.Labels) })
			if found[claim] > 1 || matches && found[claim] == 0 {
				t.Errorf("%q is found %d times", target.Selector, found[claim])
			}
			x.Remove(claim)
		}
		x.Remove(own)
		if !x.Empty() || len(x.byLabel) > 0 {
			t.Error("an empty index keeps entries")
		}
	})
}
