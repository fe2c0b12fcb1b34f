package controller

import (
	"fmt"
	"testing"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/load"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestWithRealWorkloadControllers(t *testing.T) {
	t.Parallel()
	flags := []string{"--horizontal-pod-autoscaler-sync-period=1s", "--horizontal-pod-autoscaler-cpu-initialization-period=0s"}
	options := kind.cluster(flags, "deployment", "replicaset")
	options.Node = true
	c := clustertest.Start(t, options)

	t.Run("two Deployments with one selector, one in a rolling update", func(t *testing.T) {
		s := newSpace(t, c)
		for name, demand := range map[string]string{"first": "150m", "second": "250m"} {
			target := s.deployment(name, 1, nil)
			s.kubectl("annotate", "deployment", name, load.CPU+"="+demand)
			s.autoscale(target, fixture.CPU(50))
		}
		expect(s, "first", owned, census{Owned: 3, NotOwned: 5})
		expect(s, "second", owned, census{Owned: 5, NotOwned: 3})

		// A new pod that never becomes available stops the update halfway.
		s.kubectl("patch", "deployment", "first", "--patch", `{"spec":{"template":{"spec":{"schedulingGates":[{"name":"example.com/wait"}]}}}}`)
		expect(s, "first", owned, census{Owned: 4, NotOwned: 5})
		s.kubectl("patch", "deployment", "first", "--patch", `{"spec":{"template":{"metadata":{"labels":{"v":"2"}},"spec":{"schedulingGates":null}}}}`)
		s.kubectl("rollout", "status", "deployment/first", fmt.Sprint("--timeout=", clustertest.Timeout))
		expect(s, "first", owned, census{Owned: 3, NotOwned: 5})
		expect(s, "first", settled, 3)
		expect(s, "second", settled, 5)
	})

	t.Run("a quota allows 3 pods", func(t *testing.T) {
		s := newSpace(t, c)
		target := s.deployment("web", 3, nil)
		s.kubectl("rollout", "status", "deployment/web", fmt.Sprint("--timeout=", clustertest.Timeout))
		clustertest.FillQuota(t, c, s.name)
		s.kubectl("annotate", "deployment", "web", load.CPU+"=648m")
		s.autoscaleWith(target, func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.Behavior, spec.SelectionStrategy = nil, nil }, fixture.CPU(50))
		expect(s, "web", settled, 13)
		s.golden("quota")
		s.expectMissingSeries("NotCreated 10")
	})
}
