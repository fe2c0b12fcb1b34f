package apiserver_test

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

const manifestStart = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\n"

func TestStockKubectlAppliesAndRemovesFields(t *testing.T) {
	for _, side := range []string{"--server-side=false", "--server-side=true"} {
		t.Run(side, func(t *testing.T) {
			c := newClient(t)
			for _, step := range []struct {
				config string
				want   apitest.Fields
			}{{v2Config, apitest.SpecFields()}, {plainConfig, apitest.Fields{}}} {
				out := c.Kubectl(manifestStart+step.config, "apply", side, "--validate=strict", "-f", "-")
				apitest.Equal(t, "warnings", "", out.Stderr)
				c.Holds(step.want)
			}
		})
	}
}

func TestStockKubectlReplaceRemovesFields(t *testing.T) {
	for _, manager := range []string{"kubectl-replace", "pipeline"} {
		c := newClient(t)
		c.Create(apitest.HPA()).Accepted()
		apitest.Equal(t, "warnings", "", c.Kubectl(manifestStart+plainConfig, "replace", "--field-manager="+manager, "-f", "-").Stderr)
		c.Holds(apitest.Fields{})
	}
}

func TestStockKubectlEditRemovesFields(t *testing.T) {
	c := newClient(t)
	c.Create(apitest.HPA()).Accepted()
	t.Setenv("KUBE_EDITOR", "sed -i.old -e /selectionStrategy:/d -e /syncPeriodSeconds:/d")
	t.Setenv("TMPDIR", t.TempDir())
	c.Kubectl("", "edit", "hpa", apitest.Name)
	c.Holds(apitest.Fields{})
}

func TestStockKubectlExplainsFields(t *testing.T) {
	c := newClient(t)
	for field, want := range map[string][]string{
		"hpa.spec.selectionStrategy":                     {"HPASelectionStrategy", "LabelSelector", "OwnerReferences"},
		"hpa.spec.behavior.syncPeriodSeconds":            {"HPAConfigurableSyncPeriod", "<integer>"},
		"hpa.status.lastScaleDecision.constraints.until": {"Stabilization"},
	} {
		for _, openAPI := range []string{"--output=plaintext", "--output=plaintext-openapiv2"} {
			apitest.Contains(t, c.Kubectl("", "explain", field, openAPI).Stdout, want...)
		}
	}
}

func TestOurKubectlPrintsRescales(t *testing.T) {
	c := newClient(t)
	c.CreateFull()
	t.Setenv("TZ", "UTC")
	out, err := shared.APIServer.Kubectl(t.Context(), localcluster.Ours, "", "describe", "hpa", "--namespace="+c.Namespace)
	clustertest.Must(t, err)
	apitest.Contains(t, strings.Join(strings.Fields(out.Stdout), " "),
		"2026-12-31 10:00:00 +0000 4 8 PolicyLimited cpu of container app 150% 50% - 2026-12-31 09:00:00 +0000 0 4 Fallback - - -",
		"memory of container app was invalid: no answer 2026-12-31 08:00:00 +0000 6 0 ScaledByOther - - - someone else set the count, 3 times")
}

func TestWideColumns(t *testing.T) {
	full, plain, annotated, overruled := newClient(t), newClient(t), newClient(t), newClient(t)
	hpa := apitest.PlainHPA()
	hpa.Annotations = apitest.Annotations()
	annotated.Create(hpa).Accepted()
	hpa = apitest.HPA()
	hpa.Annotations = map[string]string{annotations.SyncPeriodSeconds: "45", annotations.Paused: "2001-01-01T00:00:00Z"}
	overruled.Create(hpa).Accepted("45 is ignored", "in the past")
	full.CreateFull()
	plain.Create(apitest.PlainHPA()).Accepted()
	const stockHeader = "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE"
	const wideHeader = stockHeader + " SELECTION PERIOD DECISION PAUSED FALLBACK"

	for _, tc := range []struct {
		client         apitest.Client
		args           string
		header, rowEnd string
	}{
		{full, "get hpa", stockHeader, ""},
		{full, "get hpa -o wide", wideHeader, " OwnerReferences 30s PolicyLimited false <none>"},
		{full, "get hpa.v1.autoscaling web -o wide", wideHeader, " OwnerReferences 30s PolicyLimited false <none>"},
		{plain, "get hpa -o wide", wideHeader, " LabelSelector <default> <none> false <none>"},
		{annotated, "get hpa -o wide", wideHeader, " OwnerReferences 45s <none> until 2200-01-01T00:00:00Z 6 after 60s"},
		{overruled, "get hpa -o wide", wideHeader, " OwnerReferences 30s <none> false <none>"},
		// Sorting needs the whole object in each row.
		{full, "get hpa --sort-by=.spec.behavior.syncPeriodSeconds", stockHeader, ""},
	} {
		header, row, _ := strings.Cut(tc.client.Kubectl("", strings.Fields(tc.args)...).Stdout, "\n")
		apitest.Equal(t, "header of "+tc.args, tc.header, strings.Join(strings.Fields(header), " "))
		if row = strings.Join(strings.Fields(row), " "); !strings.HasPrefix(row, "web Deployment/web") || !strings.HasSuffix(row, tc.rowEnd) {
			t.Errorf("%s: got the row %q, want web's, ending in %q", tc.args, row, tc.rowEnd)
		}
	}
}

func TestExamplePolicySetsAFloorOnThePeriod(t *testing.T) {
	const example, message = "../../../examples/sync-period-floor.yaml", "must be at least 5"
	withPeriod := func(seconds int32) any {
		hpa := apitest.HPA()
		hpa.Spec.Behavior.SyncPeriodSeconds = &seconds
		return hpa
	}
	c, older := newClient(t), newClient(t)
	older.Create(withPeriod(1)).Accepted()
	older.Patch(types.MergePatchType, annotate(annotations.SyncPeriodSeconds, "1")).Accepted()

	c.Kubectl("", "apply", "-f", example)
	clustertest.Eventually(t, func() error { return c.DryRunCreate(withPeriod(4)).WantRefusal() })
	defer func() {
		c.Kubectl("", "delete", "-f", example)
		probe := newClient(t)
		clustertest.Eventually(t, func() error { return probe.DryRunCreate(withPeriod(4)).Err })
	}()

	c.Create(withPeriod(4)).Refused(http.StatusUnprocessableEntity, message)
	c.V1().Create(v1With(apitest.PeriodAnnotation, "4")).Refused(http.StatusUnprocessableEntity, message)
	c.V1().Create(v1With(annotations.SyncPeriodSeconds, "4")).Refused(http.StatusUnprocessableEntity, message)
	c.DryRunCreate(apitest.PlainHPA()).Accepted()
	c.Create(withPeriod(5)).Accepted()
	c.Put(withPeriod(4)).Refused(http.StatusUnprocessableEntity, message)

	older.Patch(types.MergePatchType, `{"spec":{"maxReplicas":3}}`).Accepted()
	older.Patch(types.MergePatchType, annotate(annotations.SyncPeriodSeconds, "2")).Refused(http.StatusUnprocessableEntity, message)
	older.Put(withPeriod(2)).Refused(http.StatusUnprocessableEntity, message)
}
