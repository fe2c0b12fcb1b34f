package controller

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func (s space) setOwners(resource, name string, owners owner) {
	s.Helper()
	s.kubectl("patch", resource, name, "--type=merge", "--patch", fmt.Sprintf(`{"metadata":{"ownerReferences":%s}}`, must(json.Marshal(owners))(s)))
}

func TestBuiltInOwnershipIsFollowed(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	target := s.deployment("web", 2, nil)
	set := s.replicaSet("web", target)
	s.pods("own", 2, "50m", set)
	s.pod("stray", "50m", nil)
	s.autoscale(target, fixture.CPU(50))
	expect(s, "web", owned, census{Owned: 2, NotOwned: 1})

	t.Log("The ReplicaSet adopts a pod.")
	s.setOwners("pod", "stray", set)
	expect(s, "web", owned, census{Owned: 3})

	t.Log("The Deployment is recreated under its name, and its namesake's ReplicaSet lingers.")
	s.kubectl("delete", "deployment", "web")
	expect(s, "web", reason, hpav2.ReasonTargetUnavailable)
	target = s.deployment("web", 2, nil)
	expect(s, "web", owned, census{NotOwned: 3})

	t.Log("The new Deployment adopts the ReplicaSet, which then orphans a pod.")
	s.setOwners("replicaset", "web", target)
	expect(s, "web", owned, census{Owned: 3})
	s.setOwners("pod", "stray", nil)
	expect(s, "web", owned, census{Owned: 2, NotOwned: 1})

	t.Log("The HPA moves to another target, whose kind is typed in lower case.")
	s.pod("stateful", "150m", s.statefulSet("db", nil))
	s.patch("web", `{"spec":{"scaleTargetRef":{"kind":"statefulset","name":"db"}}}`)
	expect(s, "web", owned, census{Owned: 1, NotOwned: 3})
	expect(s, "web", settled, 3)
}

// This test waits out the lifetime of a cached owner.
func TestCustomOwnershipIsFollowed(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	pool := fixture.CustomKind(s.name+".example.com", "Pool")
	s.autoscale(owner{{APIVersion: pool.GroupVersion().String(), Kind: pool.Kind, Name: "web"}}, fixture.CPU(50))
	expect(s, "web", reason, hpav2.ReasonTargetUnavailable)

	t.Log("The target's CRD is installed later, and that of the owner between later still.")
	target := s.custom(s.install("Pool"), "web", nil)
	s.pod("direct", "50m", target)
	expect(s, "web", owned, census{Owned: 1})
	podSet := s.install("PodSet")
	s.pods("kept", 2, "50m", s.custom(podSet, "kept", target))
	s.pods("adopted", 4, "50m", s.custom(podSet, "adopted", nil))
	expect(s, "web", owned, census{Owned: 3, NotOwned: 4})

	t.Log("One owner between is orphaned, and another adopted.")
	s.setOwners(podSet.Resource().GroupResource().String(), "kept", nil)
	s.setOwners(podSet.Resource().GroupResource().String(), "adopted", target)
	expect(s, "web", owned, census{Owned: 5, NotOwned: 2})
}

func TestUnreadableOwnerMakesPodsUnknown(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	pool, podSet := s.install("Pool"), s.install("PodSet")
	target := s.custom(pool, "web", nil)
	s.pod("own", "100m", target)
	s.pod("doubtful", "900m", s.custom(podSet, "set", target))

	// The preferred version now needs a conversion webhook, whose Service does not exist.
	crd := podSet.Resource().GroupResource().String()
	version := podSet.Definition().Spec.Versions[0]
	version.Name, version.Storage = "v2", false
	s.kubectl("patch", "crd", crd, "--type=json", "--patch", fmt.Sprintf(`[{"op":"add","path":"/spec/versions/-","value":%s},
		{"op":"add","path":"/spec/conversion","value":{"strategy":"Webhook","webhook":{"conversionReviewVersions":["v1"],
		"clientConfig":{"service":{"namespace":"default","name":"absent"}}}}},{"op":"replace","path":"/spec/versions/0/served","value":false}]`, must(json.Marshal(version))(s)))
	podSet.GroupVersionKind = schema.GroupVersionKind{Group: podSet.Group, Version: "v2", Kind: podSet.Kind}
	clustertest.Eventually(t, func() error {
		if _, err := s.objects(podSet).List(t.Context(), metav1.ListOptions{}); err == nil || !strings.Contains(err.Error(), "conversion webhook") {
			return fmt.Errorf("the list does not fail in the webhook: %w", err)
		}
		return nil
	})

	s.autoscale(target, fixture.CPU(50))
	d := expect(s, "web", owned, census{Owned: 1, Unknown: 1})
	if kind.labelled {
		// Stock has had its way if it found the new kind sooner.
		s.kubectl("scale", pool.Resource().GroupResource().String(), "web", "--replicas=2")
		d = expect(s, "web", func(d *hpav2.ScaleDecision) int32 { return d.CurrentReplicas }, 2)
	}
	if m := d.Metrics[0]; d.DesiredReplicas != 2 || m.Reason != hpav2.MetricDamped || m.MissingPods == nil || d.Pods.Ready != 1 {
		t.Errorf("the unknown pod does not damp as one without a sample: %v", d)
	}
	if strings.Contains(d.String(), "webhook") {
		t.Errorf("the decision tells a tenant about an owner: %s", d.Message)
	}
}

func TestAmbiguityFollowsOwnership(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	first, second := s.deployment("first", 1, nil), s.deployment("second", 1, nil)
	s.pod("first", "150m", s.replicaSet("first", first))
	s.pod("second", "250m", s.replicaSet("second", second))
	s.autoscale(first, fixture.CPU(50))
	s.autoscale(second, fixture.CPU(50))
	expect(s, "first", settled, 3)
	expect(s, "second", settled, 5)

	t.Log("One of them goes back to labels, and so counts the other's pod.")
	s.patch("second", `{"spec":{"selectionStrategy":"LabelSelector"}}`)
	expect(s, "first", reason, hpav2.ReasonAmbiguousSelector)
	expect(s, "second", reason, hpav2.ReasonAmbiguousSelector)
	if message := s.event("StrategyChanged")[0].Message; !strings.Contains(message, "from OwnerReferences to LabelSelector") {
		t.Errorf("the event says %q", message)
	}

	t.Log("It then counts no pods at all.")
	s.patch("second",
		`{"spec":{"metrics":[{"type":"External","external":{"metric":{"name":"none"},"target":{"type":"AverageValue","averageValue":"1"}}}]}}`)
	expect(s, "first", settled, 3)
	expect(s, "second", reason, hpav2.ReasonInvalidMetrics)

	t.Log("It then has the same target.")
	s.patch("second", `{"spec":{"scaleTargetRef":{"name":"first"}}}`)
	expect(s, "first", reason, hpav2.ReasonAmbiguousSelector)
	expect(s, "second", reason, hpav2.ReasonAmbiguousSelector)
}

func TestLabelSelectorWarnsOfStrangersOnce(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	target := s.deployment("web", 2, nil)
	s.pods("own", 2, "50m", s.replicaSet("web", target))
	s.pod("intruder", "50m", nil)
	s.autoscaleWith(target, byLabels, fixture.CPU(50))
	expect(s, "web", owned, census{Owned: 2, NotOwned: 1})

	s.Adapter.SetUsage(s.name, "intruder", "app", cpu("200m"))
	expect(s, "web", settled, 6)
	s.event("SuccessfulRescale")
	events := s.event("UnownedPodsSelected")
	if e := events[0]; len(events) != 1 || e.Count != 1 || !strings.Contains(e.Message, "intruder") || !strings.Contains(e.Message, "OwnerReferences") {
		t.Errorf("want one event that names the pod and the remedy, got %v", events)
	}
}
