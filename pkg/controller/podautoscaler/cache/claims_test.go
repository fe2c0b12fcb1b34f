package cache

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
	"github.com/kube-hpa/kube-hpa/test/seeded"
)

// addClaim claims a Deployment that is not watched, and reads it.
func addClaim(x *Claims, name, selector string) (*observe.Claim, observe.Target) {
	scale := &observe.Scale{Kind: observe.Deployment, Namespace: "shop", Name: name, Selector: selector}
	claim := &observe.Claim{HPA: name, Target: scale.Key()}
	x.Add(claim, nil)
	return claim, x.targetRead(claim.Target, scale)
}

func TestRivalsIncludeEachSelectorThatMatchesOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := &Claims{targets: &Targets{}}
		own, _ := addClaim(x, "own", "app")
		var pods []*observe.Pod
		for _, labels := range rapid.SliceOfN(seeded.Labels(), 1, 4).Draw(t, "pods") {
			pods = append(pods, observe.TrimPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: labels}}, true))
		}
		selectors := rapid.SliceOf(seeded.Selectors()).Draw(t, "selectors")
		claims, matches := make([]*observe.Claim, len(selectors)), make([]bool, len(selectors))
		var adding sync.WaitGroup
		for i, selector := range selectors {
			adding.Go(func() {
				var target observe.Target
				claims[i], target = addClaim(x, fmt.Sprint(i), selector)
				matches[i] = slices.ContainsFunc(pods, func(pod *observe.Pod) bool { return target.Selector.Matches(&pod.Labels) })
			})
		}
		adding.Wait()

		found := map[*observe.Claim]int{}
		for _, rival := range x.Rivals(context.Background(), own, pods) {
			found[rival.Claim]++
		}
		for i, claim := range claims {
			if found[claim] > 1 || matches[i] && found[claim] == 0 {
				t.Errorf("%q is found %d times", selectors[i], found[claim])
			}
			x.Remove(claim)
		}
		if x.Remove(own); len(x.namespaces.entries) > 0 {
			t.Error("an empty namespace is kept")
		}
	})
}

type counter int

func (c counter) Empty() bool { return c == 0 }

func TestOneNamespacesLockBlocksNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b ByNamespace[counter]
		done := make(chan struct{})
		go b.Write("busy", func(*counter) { <-done })
		synctest.Wait()
		b.Write("other", func(c *counter) { *c++ })
		close(done)
		synctest.Wait()
		b.Read("other", func(c *counter) {
			if *c != 1 || len(b.entries) != 1 {
				t.Errorf("the count is %d, and %d namespaces are kept", *c, len(b.entries))
			}
		})
	})
}
