package incluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
)

const (
	sale       = annotations.Schedules + `=[{name: sale, cron: "* * * * *", for: 1h, minReplicas: 20}]`
	enabled    = served.Label + "=true"
	stocksWord = "recommended size matches current size"
	// severalSyncs is of both controllers.
	severalSyncs = 5 * time.Second
)

var (
	able   = get("hpa/web", `<{.status.conditions[?(@.type=="AbleToScale")].message}>`)
	events = []string{"get", "events", "--output=jsonpath={range .items[*]}{.reason} {.source.component} {.message}; {end}"}
)

// underStock leaves the native HPA web idle at 5 replicas, with annotations that stock ignores.
func (s space) underStock(settings ...string) {
	s.Helper()
	s.web(5, "5")
	s.apply(onQueue(native, atOnce, "minReplicas: 0"))
	if len(settings) > 0 {
		s.kubectl(append([]string{"annotate", "hpa", "web"}, settings...)...)
	}
	s.kubectl("patch", "deployment", "web", "--subresource=status", "--patch", `{"status": {"replicas": 5}}`)
	s.expect(get("hpa/web", "<{.status.currentMetrics[0].external.current.averageValue}>"), "<1>")
	s.expect(able, stocksWord)
}

// onSale has kube-hpa keep 20 replicas where stock wants 5.
func (s space) onSale() {
	s.Helper()
	s.underStock(sale)
	s.kubectl("label", "hpa", "web", enabled)
	s.expect(replicas, "<20>")
	s.expect(able, "<"+served.Signature, "schedule sale")
	s.kubectl("patch", "deployment", "web", "--subresource=status", "--patch", `{"status": {"replicas": 20}}`)
}

// wantNoWrite fails if an object gets a new generation or version while work runs and several syncs pass.
func (s space) wantNoWrite(object, field string, work func()) {
	s.Helper()
	before := s.kubectl(get(object, "{.metadata."+field+"}")...)
	work()
	time.Sleep(severalSyncs)
	if after := s.kubectl(get(object, "{.metadata."+field+"}")...); after != before {
		s.Errorf("the %s of %s went from %s to %s:\n%s", field, object, before, after, s.kubectl("describe", "hpa", "web"))
	}
}

func (s space) wantCountKept(work func()) {
	s.Helper()
	s.wantNoWrite("deployment/web", "generation", work)
}

func (s space) expectSeries(controller *localcluster.Manager, name string, value int) {
	s.Helper()
	want := fmt.Sprintf("_%s{hpa_name=\"web\",namespace=%q} %d\n", name, s.name, value)
	clustertest.Eventually(s.T, func() error {
		if text, err := controller.Get(s.Context(), "/metrics"); err != nil || strings.Contains(string(text), want) {
			return err
		}
		return fmt.Errorf("there is no series %s", want)
	})
}

func TestTheLabelServesAnIdleHPAAndGivesItBack(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.onSale()
	s.expectSeries(s.Controller, "stock_desired_replicas", 5)
	s.expectSeries(s.Controller, "stock_in_charge", 0)
	s.expect(get("hpa/web", "{.status.currentReplicas} {.status.currentMetrics[0].external.current.averageValue}"), "20 250m")
	s.wantCountKept(func() { s.wantNoWrite("hpa/web", "resourceVersion", func() {}) })
	s.expect([]string{"describe", "hpa", "web"}, "external metric queue asks for 5 replicas", "SuccessfulRescale", "kube-hpa-controller")
	if all := s.kubectl(events...); strings.Contains(all, "Failed") {
		t.Errorf("stock has told of its refusals: %s", all)
	}
	wantText(t, s.plugin("", "why", "web"), "Controller:  kube-hpa", "20 to 50 replicas, by schedule sale", "!NotInForce", "!StockInCharge")
	s.expect(get("hpa/web", "<{.metadata.generation} {.spec.minReplicas}>"), "<1 0>")

	s.kubectl("label", "--overwrite", "hpa", "web", served.Label+"=false")
	s.expect(replicas, "<5>")
	s.kubectl("patch", "deployment", "web", "--subresource=status", "--patch", `{"status": {"replicas": 5}}`)
	s.expect(able, "<"+stocksWord)
	s.wantCountKept(func() {})
}

func TestTheLabelOfAnHPAWinsOverThatOfItsNamespace(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.underStock(sale)
	s.kubectl("label", "hpa", "web", served.Label+"=yes")
	wantText(t, s.plugin("", "check"), "NotInForce", "label --overwrite hpa/web "+enabled, "must be true, false or dry-run")
	s.wantCountKept(func() { s.kubectl("label", "namespace", s.name, served.Label+"=True") })
	s.kubectl("label", "hpa", "web", served.Label+"-")
	s.expect(replicas, "<20>")
	s.wantCountKept(func() {})
	s.kubectl("label", "namespace", s.name, served.Label+"-")
	s.expect(replicas, "<5>")
}

func TestAPauseHoldsStockBothWays(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.underStock(annotations.Paused + "=true")
	s.kubectl("label", "hpa", "web", enabled)
	s.expect(able, "<"+served.Signature, "paused")
	s.wantCountKept(func() { s.setQueue("30") })
	s.expectSeries(s.Controller, "stock_desired_replicas", 30)
	s.wantCountKept(func() { s.setQueue("1") })
}

func TestADryRunByLabelWritesNothingAndShowsBothCounts(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.underStock(sale)
	s.wantCountKept(func() {
		s.kubectl("label", "hpa", "web", served.Label+"=dry-run")
		s.wantNoWrite("hpa/web", "resourceVersion", func() { s.expectSeries(s.Controller, "dry_run_replicas", 20) })
	})
	s.expectSeries(s.Controller, "stock_desired_replicas", 5)
	if all := s.kubectl(events...); strings.Contains(all, "kube-hpa") {
		t.Errorf("a dry run has sent events: %s", all)
	}
	for _, command := range []string{"top", "why", "check"} {
		wantText(t, s.plugin("", command), "DryRun", "stock wants 5, and kube-hpa 20", "!NotInForce")
	}
	s.setQueue("30")
	s.expect(replicas, "<30>")
	s.kubectl("patch", "deployment", "web", "--subresource=status", "--patch", `{"status": {"replicas": 30}}`)
	wantText(t, s.plugin("", "check"), "!DryRun")
}

func TestAKeyWithoutAValueIsUnset(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(1, "3")
	s.apply(manifest(custom, "web", webTarget, upToFifty, "metrics:", "behavior:"))
	s.expect(decision, "InvalidMetrics", "cpu")
	s.apply(onQueue(custom, "behavior: {scaleUp: , scaleDown: {policies: }}"))
	s.expect(replicas, "<3>")
}

func TestAHelmUpgradeKeepsALabelThatWasSetByHand(t *testing.T) {
	t.Parallel()
	s, chart := newSpace(t, shared), t.TempDir()
	s.web(5, "5")
	clustertest.Must(t, errors.Join(
		os.Mkdir(filepath.Join(chart, "templates"), 0o700),
		os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: web, version: 1.0.0}"), 0o600),
		os.WriteFile(filepath.Join(chart, "templates", "hpa.yaml"), []byte(onQueue(native, atOnce, "minReplicas: {{ .Values.least }}")), 0o600),
	))
	helm(t, shared, "install", "web", chart, "--namespace="+s.name, "--set=least=1")
	s.kubectl("annotate", "hpa", "web", sale)
	s.kubectl("label", "hpa", "web", enabled)
	s.expect(replicas, "<20>")
	s.wantCountKept(func() { helm(t, shared, "upgrade", "web", chart, "--namespace="+s.name, "--set=least=2") })
	s.expect(get("hpa/web", "<{.spec.minReplicas}>"), "<2>")
	s.expect(able, "<"+served.Signature, "schedule sale")
}
