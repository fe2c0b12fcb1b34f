package observe

import (
	"context"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// rival is an HPA on a StatefulSet, whose UID is its name.
func rival(hpa, target, selector string, edits ...func(*Claim)) Rival {
	ref := autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "StatefulSet", Name: target}
	claim := &Claim{HPA: hpa, Ref: &ref, Target: KeyOf("shop", ref), Strategy: hpav2.LabelSelector, CountsPods: true}
	for _, edit := range edits {
		edit(claim)
	}
	return Rival{claim, NewTarget(&Scale{Kind: StatefulSet, UID: types.UID(target), Replicas: 1, Selector: selector})}
}

func atZero(r Rival) Rival {
	r.Found.Scale.Replicas = 0
	return r
}

func byOwner(c *Claim)     { c.Strategy = hpav2.OwnerReferences }
func paused(c *Claim)      { c.Paused = true }
func withoutPods(c *Claim) { c.CountsPods = false }

func spelled(kind string) func(*Claim) { return func(c *Claim) { c.Ref.Kind = kind } }

func podOf(owner, tier string) *Pod {
	return TrimPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Labels:          map[string]string{"app": "web", "tier": tier},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", UID: types.UID(owner), Controller: new(true)}},
	}}, true)
}

func TestOverlap(t *testing.T) {
	pods := []*Pod{podOf("own", "front"), podOf("own", "back"), podOf("other", "front")}
	for name, c := range map[string]struct {
		own          func(*Claim)
		rivals       []Rival
		target, pods string
	}{
		"itself":                      {rivals: []Rival{rival("mine", "own", "app=web")}},
		"the same target":             {rivals: []Rival{rival("b", "own", "app=web"), rival("a", "own", "app=web", withoutPods)}, target: "a"},
		"in lower case":               {rivals: []Rival{rival("a", "own", "app=web", spelled("statefulset"))}, target: "a"},
		"misspelt":                    {rivals: []Rival{rival("a", "own", "app=web", spelled("Statefulset")), rival("b", "other", "app=web", spelled("Statefulset"))}},
		"one pod in common":           {rivals: []Rival{rival("c", "x", "app=web"), rival("b", "y", "tier=back"), rival("a", "z", "tier=none")}, pods: "b"},
		"a rival that counts no pods": {rivals: []Rival{rival("a", "other", "app=web", withoutPods)}},
		"a rival at zero":             {rivals: []Rival{atZero(rival("a", "other", "app=web"))}},
		"the same target at zero":     {rivals: []Rival{atZero(rival("a", "own", "app=web"))}, target: "a"},
		"a rival without a selector":  {rivals: []Rival{rival("a", "other", "")}},
		"a rival that owns one":       {rivals: []Rival{rival("a", "other", "app=web", byOwner)}, pods: "a"},
		"a rival that owns none":      {rivals: []Rival{rival("a", "x", "app=web", byOwner)}},
		"owns one and selects others": {rivals: []Rival{rival("a", "other", "tier=back", byOwner)}},
		"paused rivals":               {rivals: []Rival{rival("a", "own", "app=web", paused), rival("b", "other", "app=web", paused)}},
		"paused itself":               {own: paused, rivals: []Rival{rival("a", "own", "app=web"), rival("b", "other", "app=web")}},
	} {
		own := rival("mine", "own", "app=web").Claim
		if c.own != nil {
			c.own(own)
		}
		if got := sameTarget(own, &Scale{Kind: StatefulSet}, c.rivals); got != c.target {
			t.Errorf("%s: the rival for the target is %q, want %q", name, got, c.target)
		}
		if got := samePods(context.Background(), own, pods, c.rivals, Walker{Deadline: time.Now()}); got != c.pods {
			t.Errorf("%s: the rival for the pods is %q, want %q", name, got, c.pods)
		}
	}
}
