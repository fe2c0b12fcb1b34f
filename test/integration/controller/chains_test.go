package controller

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// install gives the kind a group of the test's own, so that tests can run side by side.
func (s space) install(kind string) fixture.Kind {
	s.Helper()
	k := fixture.CustomKind(s.name+".example.com", kind)
	s.allow(k.Group, "*")
	clustertest.Must(s.T, k.Install(s.Context(), s.Config))
	return k
}

func (s space) objects(k fixture.Kind) dynamic.ResourceInterface {
	if k.ClusterScoped {
		return dynamic.NewForConfigOrDie(s.Config).Resource(k.Resource())
	}
	return dynamic.NewForConfigOrDie(s.Config).Resource(k.Resource()).Namespace(s.name)
}

func (s space) custom(k fixture.Kind, name string, owners owner) owner {
	s.Helper()
	object := must(s.objects(k).Create(s.Context(), k.New(name, 2, "app=web", owners...), metav1.CreateOptions{}))(s)
	return controlledBy(object, k.GroupVersion().String(), k.Kind)
}

func (s space) statefulSet(name string, owners owner) owner {
	s.Helper()
	set := must(s.Client.AppsV1().StatefulSets(s.name).Create(s.Context(), &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: owners},
		Spec:       appsv1.StatefulSetSpec{Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: webLabels}, Template: template()},
	}, metav1.CreateOptions{}))(s)
	return controlledBy(set, "apps/v1", "StatefulSet")
}

func notController(o owner) owner {
	ref := o[0]
	ref.Controller = new(false)
	return owner{ref}
}

func TestEachChainCountsOnlyItsOwnPods(t *testing.T) {
	// Each chain builds a target of a given name, and returns it with the direct owner of its pods.
	type chain func(s space) func(name string) (target, parent owner)
	direct := func(create func(space, string) owner) chain {
		return func(s space) func(string) (owner, owner) {
			return func(name string) (owner, owner) { target := create(s, name); return target, target }
		}
	}
	below := func(kind string, descend func(s space, name string, target owner) owner) chain {
		return func(s space) func(string) (owner, owner) {
			k := s.install(kind)
			return func(name string) (owner, owner) {
				target := s.custom(k, name, nil)
				return target, descend(s, name, target)
			}
		}
	}
	for name, c := range map[string]chain{
		"Deployment": func(s space) func(string) (owner, owner) {
			return func(name string) (owner, owner) { d := s.deployment(name, 2, nil); return d, s.replicaSet(name, d) }
		},
		"StatefulSet": direct(func(s space, name string) owner { return s.statefulSet(name, nil) }),
		"ReplicaSet":  direct(func(s space, name string) owner { return s.replicaSet(name, nil) }),
		"ReplicationController": direct(func(s space, name string) owner {
			return controlledBy(must(s.Client.CoreV1().ReplicationControllers(s.name).Create(s.Context(), &corev1.ReplicationController{
				ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.ReplicationControllerSpec{Replicas: new(int32(2)), Template: new(template())},
			}, metav1.CreateOptions{}))(s), "v1", "ReplicationController")
		}),
		"OpenKruise CloneSet": below("CloneSet", func(_ space, _ string, target owner) owner { return target }),
		"Argo Rollout": below("Rollout", func(s space, name string, target owner) owner {
			return s.replicaSet(name, target)
		}),
		"OpenTelemetryCollector": below("OpenTelemetryCollector", func(s space, name string, target owner) owner {
			return s.replicaSet(name, s.deployment(name, 2, target))
		}),
		"Prometheus": below("Prometheus", func(s space, name string, target owner) owner { return s.statefulSet(name, target) }),
		"Strimzi KafkaConnect": func(s space) func(string) (owner, owner) {
			connect, podSet := s.install("KafkaConnect"), s.install("StrimziPodSet")
			return func(name string) (owner, owner) {
				target := s.custom(connect, name, nil)
				return target, s.custom(podSet, name, notController(target))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSpace(t, shared)
			build := c(s)
			target, parent := build("web")
			_, twin := build("twin")
			s.pods("own", 2, "100m", parent)
			s.pod("twin", "900m", twin)
			s.pod("orphan", "900m", nil)
			// This is also what the workloadRef of a Rollout leaves behind.
			s.pod("deployed", "900m", s.replicaSet("referenced", s.deployment("referenced", 1, nil)))
			s.autoscale(target, fixture.CPU(50))
			expect(s, "web", owned, census{Owned: 2, NotOwned: 3})
			expect(s, "web", settled, 4)
		})
	}
}

func TestTargetThatOwnsNoPods(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	machines := s.custom(s.install("MachineDeployment"), "web", nil)
	s.pod("stranger", "900m", nil)
	s.Adapter.SetExternal(s.name, "queue", resource.MustParse("400"))
	s.autoscale(machines, fixture.External("queue", fixture.Average("100")), fixture.CPU(50))
	expect(s, "web", owned, census{NotOwned: 1})
	cpuMetric := expect(s, "web", settled, 4).Metrics[1]
	if cpuMetric.Reason != hpav2.MetricNoPods || !strings.Contains(cpuMetric.Message, "owns none") {
		t.Errorf("the CPU metric is %+v, want NoPods because the target owns none", cpuMetric)
	}
}

func TestStrangersHaveNoInfluenceOnAnyMetric(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	target := s.deployment("web", 2, nil)
	s.pods("own", 2, "100m", s.replicaSet("web", target))
	s.pods("stranger", 3, "900m", nil, func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = nil })
	for pod, value := range map[string]string{"own-0": "30", "own-1": "30", "stranger-0": "5000"} {
		s.Adapter.SetPod(s.name, pod, "rps", resource.MustParse(value))
	}
	s.Adapter.SetObject(s.name, "services", "front", "hits", resource.MustParse("400"))
	s.Adapter.SetExternal(s.name, "queue", resource.MustParse("200"), resource.MustParse("300"))
	s.autoscale(target, fixture.CPU(50), fixture.Container("app", corev1.ResourceCPU, fixture.Average("40m")), fixture.Pods("rps", "10"),
		fixture.Object("hits", fixture.Value("100")), fixture.External("queue", fixture.Value("100")))
	// At 10 replicas the direction rule holds the first four there, so the count is brought back to 2.
	expect(s, "web", settled, 10)
	s.patch("web", `{"spec":{"maxReplicas":2}}`)
	expect(s, "web", proposals, "4 5 6 8 10")
}

func proposals(d *hpav2.ScaleDecision) string {
	var all []string
	for _, m := range d.Metrics {
		if m.ProposedReplicas == nil {
			all = append(all, string(m.Reason))
		} else {
			all = append(all, fmt.Sprint(*m.ProposedReplicas))
		}
	}
	return strings.Join(all, " ")
}

func TestOddReferencesEndAsNotOwned(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	link := s.install("Link")
	target := s.custom(link, "web", nil)

	top := target
	for depth := 2; depth <= 9; depth++ {
		if top = s.custom(link, fmt.Sprint("link-", depth), top); depth >= 8 {
			s.pod(fmt.Sprint("depth-", depth), "50m", top)
		}
	}
	first := s.custom(link, "first", nil)
	second := s.custom(link, "second", first)
	s.setOwners(link.Resource().GroupResource().String(), "first", second)
	s.pod("cycle", "50m", second)

	global := fixture.CustomKind(link.Group, "Global")
	global.ClusterScoped = true
	clustertest.Must(t, global.Install(t.Context(), s.Config))
	s.pod("cluster-scoped", "50m", s.custom(global, "global", target))

	s.pod("no-such-kind", "50m", owner{{APIVersion: "nowhere.example.com/v1", Kind: "Ghost", Name: "x", UID: "1"}})
	s.allow("", "bindings")
	s.pod("cannot-be-listed", "50m", owner{{APIVersion: "v1", Kind: "Binding", Name: "x", UID: "2"}})
	s.pod("selector-in-name", "50m", owner{{APIVersion: link.GroupVersion().String(), Kind: "Link", Name: "x,metadata.name!=y", UID: top[0].UID}})
	namesake := notController(s.custom(link, "namesake", target))
	namesake[0].UID = "3"
	s.pod("other-uid", "50m", namesake)
	// The controller reference alone is followed when there is one.
	s.pod("other-controller", "50m", append(notController(target), first...))
	s.pod("second-of-two", "50m", append(notController(first), notController(target)...))

	s.autoscale(target, fixture.CPU(50))
	expect(s, "web", owned, census{Owned: 2, NotOwned: 8})
}
