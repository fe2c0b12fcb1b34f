package skew_test

import (
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

// storedByStock has stock's server create an HPA that ours would refuse, and returns a client of ours.
func storedByStock(t *testing.T, hpa *hpav2.HorizontalPodAutoscaler) apitest.Client {
	t.Helper()
	c := apitest.New(t, shared.APIServer)
	c.Create(hpa).Refused(http.StatusUnprocessableEntity)
	c.Via(stockServer(t)).Create(hpa).Accepted()
	return c
}

func TestStoredHugeTargetCanBeEditedAndDeleted(t *testing.T) {
	hpa := apitest.PlainHPA()
	hpa.Finalizers = []string{"kube-hpa.test/hold"}
	hpa.Spec.Metrics[0].External.Target.AverageValue = new(resource.MustParse("1e999999999"))

	c := storedByStock(t, hpa)
	apitest.Contains(t, c.Kubectl("", "get", "hpa", "-o=wide").Stdout, "1e999999999")
	c.Patch(types.MergePatchType, `{"spec":{"behavior":{"syncPeriodSeconds":5}}}`).Accepted()
	c.V1().Put(c.GetV1()).Accepted()
	c.Status().Patch(types.MergePatchType, `{"status":{"desiredReplicas":1}}`).Accepted()
	const edit = `[{"op":"replace","path":"/spec/metrics/0/external/target/averageValue","value":`
	c.Patch(types.JSONPatchType, edit+`"1e499999999"}]`).Refused(http.StatusUnprocessableEntity, "less than 1e100")
	c.Delete().Accepted()
	c.Patch(types.MergePatchType, `{"metadata":{"finalizers":null}}`).Accepted()
	c.Read().Refused(http.StatusNotFound)

	hpa.Finalizers = nil
	c = storedByStock(t, hpa)
	c.Patch(types.JSONPatchType, edit+`"10"}]`).Accepted()
	apitest.Equal(t, "metrics", apitest.PlainHPA().Spec.Metrics, c.Get().Spec.Metrics)
	c.Delete().Accepted()
}

func TestStoredBadAnnotationBlocksNoOtherChange(t *testing.T) {
	hpa := apitest.PlainHPA()
	hpa.Annotations = map[string]string{annotations.Paused: "yes"}
	c := storedByStock(t, hpa)
	apitest.Contains(t, c.Kubectl("", "get", "hpa", "-o=wide").Stdout, " true ")
	c.Patch(types.MergePatchType, `{"spec":{"maxReplicas":3}}`).Accepted("cannot be read, so the HPA is paused")
	c.Status().Put(c.Get()).Accepted()
	c.Patch(types.MergePatchType, `{"metadata":{"annotations":{"kube-hpa.io/paused":"no"}}}`).Refused(http.StatusUnprocessableEntity, annotations.Paused)
	c.Patch(types.MergePatchType, `{"metadata":{"annotations":null}}`).Accepted()
	c.Delete().Accepted()
}

func TestOurKubectlDescribesAnnotationsOnEitherServer(t *testing.T) {
	for _, server := range []*localcluster.APIServer{stockServer(t), shared.APIServer} {
		c := apitest.New(t, server)
		hpa := apitest.PlainHPA()
		hpa.Annotations = apitest.Annotations()
		c.Create(hpa).Accepted()
		out, err := server.Kubectl(t.Context(), localcluster.Ours, "", "describe", "hpa", "--namespace="+c.Namespace)
		clustertest.Must(t, err)
		apitest.Contains(t, out.Stdout, "OwnerReferences (by annotation)", "45s (by annotation)", "yes, for another", "at least 6, once a metric has been invalid for 60s")
		c.Delete().Accepted()
	}
}

func TestExamplePolicyGuardsTheAnnotationOnStock(t *testing.T) {
	const example = "../../examples/sync-period-floor.yaml"
	server := clustertest.Start(t, localcluster.Options{APIServer: localcluster.APIServerOptions{Build: localcluster.Stock}}).APIServer
	c := apitest.New(t, server)
	withPeriod := func(text string) *hpav2.HorizontalPodAutoscaler {
		hpa := apitest.PlainHPA()
		hpa.Annotations = map[string]string{annotations.SyncPeriodSeconds: text}
		return hpa
	}
	c.Kubectl("", "apply", "-f", example)
	clustertest.Eventually(t, func() error { return c.DryRunCreate(withPeriod("4")).WantRefusal() })
	for _, short := range []string{"4", " 4\n", "\u00a04", "+4", "000000000000000000000004"} {
		c.Create(withPeriod(short)).Refused(http.StatusUnprocessableEntity, annotations.SyncPeriodSeconds+" must be at least 5")
	}
	for _, other := range []string{"5", "3600", "soon", "99999999999999999999"} {
		c.DryRunCreate(withPeriod(other)).Accepted()
	}
	c.Create(apitest.PlainHPA()).Accepted()
}
