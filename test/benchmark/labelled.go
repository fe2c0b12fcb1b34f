package main

import (
	"flag"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
)

const admissionMetric = "apiserver_admission_webhook_admission_duration_seconds"

var labelledHPAs = flag.Int("labelled-hpas", 5000, "the number of HPAs in the scenario labelled")

// labelled runs two replicas of kube-hpa-controller on native HPAs, beside stock's manager on its default flags.
func labelled(b *testbed) {
	check(b.InstallChart(b.ctx))
	namespaces := max(10, *labelledHPAs/50)
	workloads := b.addAutoscaled(onResources, *labelledHPAs, namespaces)
	b.metrics.setNoise(usualNoise)
	stock := b.manager(localcluster.Stock, 1, onlyHPA)
	b.sleep(period)
	b.reportStocksPace("stock, before any label", stock)

	// A takeover needs one or two of stock's rounds, and on default flags each takes a second for ten HPAs.
	stock.Kill()
	stock = b.manager(localcluster.Stock, 1, onlyHPA, "--kube-api-qps=100")
	leader := must(b.StartController(b.ctx, localcluster.ControllerOptions{}))
	standby := must(b.StartController(b.ctx, localcluster.ControllerOptions{}))
	began := time.Now()
	b.labelNamespaces(1, namespaces, served.On)
	b.await(func() bool {
		series := b.scrape(standby)
		return len(series[subsystem+"stock_in_charge"]) == len(workloads) && series.sum(subsystem+"stock_in_charge") == 0
	})
	report("all are taken over", "within %.0f s, with stock at 100 queries a second until then", time.Since(began).Seconds())
	stock.Kill()
	stock = b.manager(localcluster.Stock, 1, onlyHPA)
	b.sleep(2 * period)

	before := b.scrape(b.APIServer)
	b.Webhook.Answers.Store(0)
	b.Webhook.SlowAnswers.Store(0)
	var onTime []float64
	for range *repeat {
		onTime = append(onTime, b.measure("kube-hpa-controller", leader).onTime())
	}
	answers, slow := float64(b.Webhook.Answers.Load()), float64(b.Webhook.SlowAnswers.Load())
	calls := measurement{before: before, after: b.scrape(b.APIServer)}
	within := func(seconds string) float64 {
		return 100 * calls.delta(admissionMetric+"_bucket", "le="+seconds) / calls.delta(admissionMetric+"_count")
	}
	report("  syncs within 1 s of their time", "%s percent; stock has %.0f of the HPAs", spread("%.2f", onTime), b.scrape(standby).sum(subsystem+"stock_in_charge"))
	report("  the webhook, as the API server times it", "%.0f calls, %.1f%% within 5 ms and %.1f%% within 25 ms", calls.delta(admissionMetric+"_count"), within("0.005"), within("0.025"))
	report("  the webhook, on its connections", "%.0f answers, %.1f%% within %s", answers, 100*(1-slow/answers), localcluster.QuickAnswer)
	memory := b.memory(leader)
	report("  memory", "%.0f MiB resident, %.0f at its peak, %.0f live; the standby %.0f resident", memory.resident, memory.peak, memory.live, resident(standby.Process))
	b.reportStocksPace("stock, beside it", stock)

	leader.Kill()
	standby.Kill()
	b.reportStocksPace("stock, with the webhook down", stock)
	b.Webhook.Block(true)
	b.reportStocksPace("stock, with the webhook hung", stock)
	b.labelNamespaces(1+namespaces/10, namespaces, served.Off)
	b.reportStocksPace("  and a tenth of the HPAs labelled", stock)
}

func (b *testbed) labelNamespaces(first, last int, mode served.Mode) {
	patch := fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}}`, served.Label, mode)
	for i := first; i <= last; i++ {
		must(b.Client.CoreV1().Namespaces().Patch(b.ctx, namespaceName(i), types.MergePatchType, patch, metav1.PatchOptions{}))
	}
}

func (b *testbed) reportStocksPace(label string, stock *localcluster.Manager) {
	before := b.scrape(stock).sum(decisionsMetric)
	b.sleep(*window)
	report(label, "%.1f decisions/s", (b.scrape(stock).sum(decisionsMetric)-before)/window.Seconds())
}
