package main

import (
	"flag"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
)

const customResource = customkind.Group + "/" + customkind.Plural

var inClusterHPAs = flag.Int("in-cluster-hpas", 10_000, "the number of HPAs in the scenario in-cluster")

// inCluster runs two replicas of kube-hpa-controller on the chart's default values, and then stock's HPA controller
// on the same workloads.
func inCluster(b *testbed) {
	check(b.InstallChart(b.ctx))
	b.makeCustomPrototype()
	workloads := b.addWorkloads(onResources, *inClusterHPAs, max(1, *inClusterHPAs/50))
	b.store(workloads, customResource)
	b.metrics.setNoise(usualNoise)

	start := func() *localcluster.Manager { return must(b.StartController(b.ctx, localcluster.ControllerOptions{})) }
	leader := b.timeLeader("a first start", workloads, start)
	standby := start()
	b.sleep(3 * period)
	var costs, onTime []float64
	b.forgetGaps(workloads)
	for range *repeat {
		r := b.measure("kube-hpa-controller", leader)
		costs, onTime = append(costs, r.cost()), append(onTime, r.onTime())
	}
	report("  syncs within 1 s of their time", "%s percent, with at most %.1f s between samples", spread("%.2f", onTime), b.longestGap(workloads).Seconds())
	memory := b.memory(leader)
	report("  memory", "%.0f MiB resident, %.0f at its peak, %.0f live; the standby %.0f resident", memory.resident, memory.peak, memory.live, resident(standby.Process))

	check(leader.Stop())
	leader = b.timeLeader("the leader is stopped", workloads, func() *localcluster.Manager { return standby })
	standby = start()
	leader.Kill()
	b.timeLeader("the leader is killed", workloads, func() *localcluster.Manager { return standby }).Kill()

	b.store(workloads, hpaResource)
	m := b.manager(localcluster.Stock, 1, onlyHPA, lifted, burst)
	// Stock's first pass rewrites every status.
	b.await(func() bool { return b.scrape(m).sum(decisionsMetric) >= float64(len(workloads)) })
	stock := b.measure("stock", m).cost()
	m.Kill()
	for i := range costs {
		costs[i] = stock / costs[i]
	}
	report("  stock's CPU over ours", "%s times", spread("%.1f", costs))
}

// timeLeader reports how long from now the controller that next returns needs to decide for every workload.
func (b *testbed) timeLeader(label string, workloads []workload, next func() *localcluster.Manager) *localcluster.Manager {
	b.metrics.each(workloads, func(s *series) { s.firstAsked = time.Time{} })
	began := time.Now()
	m := next()
	// Scraping all the while would slow it down.
	var asked []time.Time
	b.await(func() bool {
		asked = nil
		b.metrics.each(workloads, func(s *series) { asked = append(asked, s.firstAsked) })
		return !slices.ContainsFunc(asked, time.Time.IsZero)
	})
	var decided time.Duration
	b.await(func() bool {
		decided = time.Since(began)
		return b.scrape(m).sum(subsystem+"decision_reason") >= float64(len(workloads))
	})
	report(label, "the last sample after %.1f s, and all are decided within %.1f s", slices.MaxFunc(asked, time.Time.Compare).Sub(began).Seconds(), decided.Seconds())
	return m
}

// makeCustomPrototype adds an HPA of the custom kind, as its controller leaves it, to the records of onResources.
func (b *testbed) makeCustomPrototype() {
	w := workload{onResources, namespaceName(0), 0}
	b.store([]workload{w}, workloadResources...)
	hpas := must(customkind.NewClient(b.Config)).HorizontalPodAutoscalers(w.namespace)
	must(hpas.Create(b.ctx, w.kind.hpa(w.name()), metav1.CreateOptions{}))
	m := must(b.StartController(b.ctx, localcluster.ControllerOptions{}))
	b.await(func() bool {
		d := must(hpas.Get(b.ctx, w.name(), metav1.GetOptions{})).Status.LastScaleDecision
		return d != nil && d.Reason == hpav2.ReasonWithinTolerance
	})
	check(m.Stop())

	custom := b.takeRecord(customResource, fmt.Sprintf("/registry/%s/%s/%s", customResource, w.namespace, w.name()))
	b.remove([]workload{w})
	b.prototypes[w.kind] = append(b.prototypes[w.kind], custom)
}
