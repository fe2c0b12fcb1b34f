package skew_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

func TestOurManagerRunsStockControllersOnHPAs(t *testing.T) {
	clustertest.StartManager(t, shared, localcluster.ManagerOptions{Gates: localcluster.AllGates, Flags: []string{
		"--controllers=resourcequota,garbagecollector,namespace,validatingadmissionpolicy-status-controller",
	}})
	for name, test := range map[string]func(*testing.T, apitest.Client){
		"quota":               testQuota,
		"garbage collection":  testGarbageCollection,
		"foreground deletion": testForegroundDeletion,
		"namespace deletion":  testNamespaceDeletion,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, apitest.New(t, shared.APIServer))
		})
	}
	t.Run("the example policy passes type checking", testExamplePolicyTypeChecks)
}

func awaitOutput(t *testing.T, c apitest.Client, want string, args ...string) {
	t.Helper()
	clustertest.Eventually(t, func() error {
		if got := c.Kubectl("", args...).Stdout; got != want {
			return fmt.Errorf("kubectl %q printed %q, want %q", args, got, want)
		}
		return nil
	})
}

func testQuota(t *testing.T, c apitest.Client) {
	c.Create(apitest.HPA()).Accepted()
	c.Kubectl("", "create", "quota", "one", "--hard=count/horizontalpodautoscalers.autoscaling=1")
	awaitOutput(t, c, "1", "get", "quota", "one", "-o=jsonpath={.status.used.*}")
	second := apitest.HPA()
	second.Name = "second"
	clustertest.Eventually(t, func() error {
		if r := c.DryRunCreate(second); !strings.Contains(fmt.Sprint(r.Err), "exceeded quota") {
			return fmt.Errorf("got %d %s, want the quota to refuse it", r.Code, r.Body)
		}
		return nil
	})
	c.Delete().Accepted()
	awaitOutput(t, c, "0", "get", "quota", "one", "-o=jsonpath={.status.used.*}")
	clustertest.Eventually(t, func() error { return c.Create(second).Err })
}

func createOwned(c apitest.Client) {
	uid := c.Kubectl("", "create", "configmap", "owner", "-o=jsonpath={.metadata.uid}").Stdout
	hpa := apitest.HPA()
	hpa.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "owner", UID: types.UID(uid)}}
	c.Create(hpa).Accepted()
}

func testGarbageCollection(t *testing.T, c apitest.Client) {
	createOwned(c)
	c.Kubectl("", "delete", "configmap", "owner")
	awaitOutput(t, c, "", "get", "hpa", "-o=name")
}

// The hold keeps the HPA in view after the collector has patched its own finalizer away.
func testForegroundDeletion(t *testing.T, c apitest.Client) {
	hpa := apitest.HPA()
	hpa.Finalizers = []string{"kube-hpa.test/hold"}
	c.Create(hpa).Accepted()
	c.Kubectl("", "delete", "hpa", "web", "--cascade=foreground", "--wait=false")
	awaitOutput(t, c, hpa.Finalizers[0], "get", "hpa", "web", "-o=jsonpath={.metadata.finalizers[*]}")
	c.Holds(apitest.SpecFields())
	c.Patch(types.MergePatchType, `{"metadata":{"finalizers":null}}`).Accepted()
	c.Read().Refused(http.StatusNotFound)
}

func testNamespaceDeletion(t *testing.T, c apitest.Client) {
	c.CreateFull()
	c.Kubectl("", "delete", "namespace", c.Namespace, "--wait=false")
	awaitOutput(t, c, "", "get", "namespace", c.Namespace, "--ignore-not-found", "-o=name")
	c.Read().Refused(http.StatusNotFound)
}

// The binding is left out, so the policy affects no other test.
func testExamplePolicyTypeChecks(t *testing.T) {
	c := apitest.New(t, shared.APIServer)
	policy, _, _ := strings.Cut(string(readFile(t, "../../examples/sync-period-floor.yaml")), "\n---\n")
	c.Kubectl(policy, "apply", "-f", "-")
	awaitOutput(t, c, "1 {}", "get", "validatingadmissionpolicy", "hpa-sync-period-floor", "-o=jsonpath={.status.observedGeneration} {.status.typeChecking}")
}
