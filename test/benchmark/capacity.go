package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

// capacity runs each manager with default flags and all default controllers.
func capacity(b *testbed) {
	const hpas, fastHPAs = 10_000, 200
	slow, quick := b.addAutoscaled(onResources, hpas, 200), b.addAutoscaled(fast, fastHPAs, 20)
	report("size of a stored pod", "%d bytes", len(b.stored(onResources, "pods").value))
	b.metrics.setNoise(usualNoise)

	m := b.takeOver(slow)
	var onTime []float64
	b.forgetGaps(slow, quick)
	for range *repeat {
		onTime = append(onTime, b.measure("ours, default flags", m).onTime())
	}
	report("ours, syncs within 1 s of their time", "%s percent", spread("%.2f", onTime))
	report("ours, longest time between samples", "%.1f s at 15 s, %.1f s at 1 s", b.longestGap(slow).Seconds(), b.longestGap(quick).Seconds())
	ours := b.memory(m)
	report("ours, statuses waiting", "%.0f", b.scrape(m).sum(subsystem+"status_backlog"))
	report("ours, 100 real changes in their statuses after", "%.1f s", b.freshness(slow[100:200]).Seconds())
	report("ours, longest reaction", "%.1f s at 15 s, %.1f s at 1 s", b.reaction(slow[:30]).Seconds(), b.reaction(quick[:30]).Seconds())
	m.Kill()

	m = b.manager(localcluster.Stock, 1)
	r := b.measure("stock, default flags", m)
	report("  real period", "%.0f s", (hpas+fastHPAs)*r.seconds/r.decisions())
	ours.compare(b.memory(m))
	m.Kill()
	b.settledMemory(hpas + fastHPAs)
}

// onAnAdapter gives each HPA a query of its own, on default flags.
func onAnAdapter(b *testbed) {
	all := b.addAutoscaled(onExternal, 10_000, 200)
	m := b.takeOver(all)
	b.keepsPeriod("ours, default flags", m, all)
	m.Kill()
}

// smallPods compares memory where the manager's other controllers need least.
func smallPods(b *testbed) {
	const hpas = 10_000
	b.addAutoscaled(small, hpas, 200)
	report("size of a stored pod", "%d bytes", len(b.stored(small, "pods").value))
	b.metrics.setNoise(usualNoise)
	b.settledMemory(hpas)
}

// settledMemory compares the managers once each has decided every HPA, which takes stock 17 minutes on default flags.
func (b *testbed) settledMemory(hpas int) {
	var footprints [2]footprint
	for _, build := range []localcluster.Build{localcluster.Ours, localcluster.Stock} {
		m := b.manager(build, 1, lifted, burst)
		b.await(func() bool { return b.scrape(m).sum(decisionsMetric) >= 2*float64(hpas) })
		footprints[build] = b.memory(m)
		b.profile(fmt.Sprint(build, ", settled"), m)
		m.Kill()
	}
	report("once each HPA has been decided", "with --kube-api-qps lifted for both")
	footprints[localcluster.Ours].compare(footprints[localcluster.Stock])
}

// largest grows a cluster of small pods towards Kubernetes' limit of 150,000, with default flags and controllers.
func largest(b *testbed) {
	b.metrics.setNoise(usualNoise)
	var all []workload
	for _, hpas := range []int{30_000, 50_000} {
		added := hpas - len(all)
		all = append(all, b.addAutoscaled(small, added, added/50)...)
		m := b.takeOver(all)
		b.keepsPeriod(fmt.Sprintf("%d HPAs, %d pods", hpas, podsPerWorkload*hpas), m, all)
		report("  100 real changes in their statuses after", "%.1f s", b.freshness(all[hpas-100:]).Seconds())
		report("  resident", "manager %.0f MiB, API server %.0f MiB", resident(m.Process), resident(b.APIServer.Process))
		m.Kill()
	}
}

func (b *testbed) keepsPeriod(label string, m *localcluster.Manager, workloads []workload) {
	b.forgetGaps(workloads)
	r := b.measure(label, m)
	report("  syncs within 1 s of their time", "%.2f%%, with at most %.1f s between samples", r.onTime(), b.longestGap(workloads).Seconds())
}

func (b *testbed) forgetGaps(groups ...[]workload) {
	b.metrics.each(slices.Concat(groups...), func(s *series) { s.longestGap, s.lastLate = 0, time.Time{} })
}

// longestGap includes the gap that is still open.
func (b *testbed) longestGap(workloads []workload) (longest time.Duration) {
	b.metrics.each(workloads, func(s *series) { longest = max(longest, s.longestGap, time.Since(s.lastAsked)) })
	return longest
}
