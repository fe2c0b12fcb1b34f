package controller

import (
	"fmt"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-base/metrics/testutil"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// watches counts the API server's open watches of a kind.
func (s space) watches(k fixture.Kind) (sum int) {
	metrics := testutil.NewMetrics()
	clustertest.Must(s.T, testutil.ParseMetrics(string(must(s.APIServer.Get(s.Context(), "/metrics"))(s)), &metrics))
	for _, sample := range metrics["apiserver_longrunning_requests"] {
		if l := sample.Metric; string(l["group"]) == k.Group && l["verb"] == "WATCH" {
			sum += int(sample.Value)
		}
	}
	return sum
}

func (s space) expectWatches(k fixture.Kind, want int) {
	s.Helper()
	clustertest.Eventually(s.T, func() error {
		if got := s.watches(k); got != want {
			return fmt.Errorf("%s has %d watches, want %d", k.Kind, got, want)
		}
		return nil
	})
}

func current(d *hpav2.ScaleDecision) int32 { return d.CurrentReplicas }

func TestCustomTargetIsWatchedAndFollowsItsCRD(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	pool := s.install("Pool")
	crd := pool.Resource().GroupResource().String()
	target := s.custom(pool, "web", nil)
	s.pods("own", 2, "50m", target)
	s.autoscale(target, fixture.CPU(50))
	expect(s, "web", settled, 2)
	s.expectWatches(pool, 1)

	t.Log("Its changes show.")
	for _, replicas := range []int32{5, 7} {
		s.kubectl("patch", crd, "web", "--type=merge", "--patch", fmt.Sprintf(`{"spec":{"replicas":%d,"size":9}}`, replicas))
		expect(s, "web", current, replicas)
	}

	t.Log("The CRD moves the count to another field, and then to one that the object lacks.")
	moveTo := func(path string) {
		s.kubectl("patch", "crd", crd, "--type=json", "--patch", `[{"op":"replace","path":"/spec/versions/0/subresources/scale/specReplicasPath","value":"`+path+`"}]`)
	}
	moveTo(".spec.size")
	expect(s, "web", current, 9)
	moveTo(".spec.absent")
	expect(s, "web", reason, hpav2.ReasonTargetUnavailable)

	t.Log("The CRD is removed, and installed again.")
	s.kubectl("delete", "crd", crd)
	s.expectWatches(pool, 0)
	s.custom(s.install("Pool"), "web", nil)
	expect(s, "web", current, 2)
	s.expectWatches(pool, 1)

	t.Log("The watch ends with the kind's last HPA.")
	s.kubectl("delete", kind.shortName, "web")
	s.expectWatches(pool, 0)
}

func TestControllerStartsWithoutKindsThatItCannotList(t *testing.T) {
	t.Parallel()
	s := withoutController(t, "--runtime-config=apps/v1/statefulsets=false")
	roles := s.Client.RbacV1().ClusterRoles()
	role := must(roles.Get(t.Context(), kind.role, metav1.GetOptions{}))(s)
	listsWorkloads := slices.IndexFunc(role.Rules, func(r rbacv1.PolicyRule) bool {
		return slices.Contains(r.Resources, "*") || slices.Contains(r.Resources, "deployments")
	})
	role.Rules[listsWorkloads].APIGroups = []string{"", "autoscaling"}
	must(roles.Update(t.Context(), role, metav1.UpdateOptions{}))(s)

	pool := s.custom(s.install("Pool"), "pool", nil)
	s.Adapter.SetExternal(s.name, "queue", resource.MustParse("4"))
	for _, target := range []owner{s.deployment("web", 2, nil), pool} {
		s.autoscale(target, fixture.External("queue", fixture.Average("1")))
	}
	kind.start(s, "")
	expect(s, "web", settled, 4)
	expect(s, "pool", settled, 4)
}
