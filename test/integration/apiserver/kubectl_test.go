package apiserver_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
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

func TestStockKubectlEditRemovesAndReplaceKeeps(t *testing.T) {
	c := newClient(t)
	c.Create(apitest.HPA()).Accepted()
	apitest.Contains(t, c.Kubectl(manifestStart+plainConfig, "replace", "-f", "-").Stderr, keptStrategy, keptPeriod)
	c.Holds(apitest.SpecFields())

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

func TestWideColumns(t *testing.T) {
	full, plain := newClient(t), newClient(t)
	full.CreateFull()
	plain.Create(apitest.PlainHPA()).Accepted()
	const stockHeader = "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE"

	for _, tc := range []struct {
		client         apitest.Client
		args           string
		header, rowEnd string
	}{
		{full, "get hpa", stockHeader, ""},
		{full, "get hpa -o wide", stockHeader + " SELECTION PERIOD DECISION", " OwnerReferences 30s PolicyLimited"},
		{full, "get hpa.v1.autoscaling web -o wide", stockHeader + " SELECTION PERIOD DECISION", " OwnerReferences 30s PolicyLimited"},
		{plain, "get hpa -o wide", stockHeader + " SELECTION PERIOD DECISION", " LabelSelector <default> <none>"},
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

	c.Kubectl("", "apply", "-f", example)
	clustertest.Eventually(t, func() error { return wantRefusal(c.DryRunCreate(withPeriod(4))) })
	defer func() {
		c.Kubectl("", "delete", "-f", example)
		probe := newClient(t)
		clustertest.Eventually(t, func() error { return probe.DryRunCreate(withPeriod(4)).Err })
	}()

	c.Create(withPeriod(4)).Refused(http.StatusUnprocessableEntity, message)
	c.V1().Create(v1With(apitest.PeriodAnnotation, "4")).Refused(http.StatusUnprocessableEntity, message)
	c.DryRunCreate(apitest.PlainHPA()).Accepted()
	c.Create(withPeriod(5)).Accepted()
	c.Put(withPeriod(4)).Refused(http.StatusUnprocessableEntity, message)

	older.Patch(types.MergePatchType, `{"spec":{"maxReplicas":3}}`).Accepted()
	older.Put(withPeriod(2)).Refused(http.StatusUnprocessableEntity, message)
}

func wantRefusal(r apitest.Response) error {
	if r.Err == nil {
		return errors.New("the request is still accepted")
	}
	return nil
}
