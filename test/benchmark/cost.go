package main

import (
	"fmt"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

// cost compares the CPU of a decision, with only the HPA controller running.
func cost(b *testbed) {
	const hpas = 2000
	workloads := b.addAutoscaled(onResources, hpas, 40)
	for _, c := range []struct {
		noise  float64
		repeat int
	}{{0, 1}, {usualNoise, *repeat}, {0.25, 1}} {
		b.metrics.setNoise(c.noise)
		var ratios []float64
		for range c.repeat {
			var costs [2]float64
			for _, build := range []localcluster.Build{localcluster.Ours, localcluster.Stock} {
				// Each manager starts from the same counts and statuses.
				b.store(workloads, "deployments", hpaResource)
				m := b.manager(build, 2*hpas, onlyHPA, lifted, burst)
				costs[build] = b.measure(fmt.Sprintf("%s, noise of %.0f%%", build, 100*c.noise), m).cost()
				m.Kill()
			}
			ratios = append(ratios, costs[localcluster.Stock]/costs[localcluster.Ours])
		}
		report("  stock's CPU over ours", "%s times", spread("%.1f", ratios))
	}
}

// atEqualRate measures our manager at the decisions a second of 10,000 HPAs, by shortening the period.
// The control plane's idle CPU then weighs the same at every size, and cannot hide a growing cost.
func (b *testbed) atEqualRate(label string, hpas int) float64 {
	scaled := period * time.Duration(hpas) / 10_000
	// A window that keeps its length in periods keeps its number of recommendations.
	m := b.manager(localcluster.Ours, 2*hpas, onlyHPA, fmt.Sprintf("--horizontal-pod-autoscaler-sync-period=%s", scaled),
		fmt.Sprintf("--horizontal-pod-autoscaler-downscale-stabilization=%s", 20*scaled))
	defer m.Kill()
	return b.measure(label, m).cost()
}

func growthInHPAs(b *testbed) {
	b.addAutoscaled(onResources, 1000, 20)
	small := b.atEqualRate("1,000 HPAs in 20 namespaces", 1000)
	b.addAutoscaled(onResources, 9000, 180)
	report("growth", "%.2f times", b.atEqualRate("10,000 HPAs in 200 namespaces", 10_000)/small)
}

func growthInOneNamespace(b *testbed) {
	b.addAutoscaled(onResources, 100, 1)
	small := b.atEqualRate("300 pods, 100 HPAs", 100)
	others := b.addWorkloads(onResources, 9900, 0)
	crowded := b.atEqualRate("30,000 pods, 100 HPAs", 100)
	b.store(others, hpaResource)
	report("growth", "%.2f times with the same HPAs, %.2f times with one for every workload",
		crowded/small, b.atEqualRate("30,000 pods, 10,000 HPAs", 10_000)/small)
}

// churn replaces as many workloads and HPAs as one a second would in an hour, several times over.
func churn(b *testbed) {
	const perHour = 3600
	var previous []workload
	var m *localcluster.Manager
	for hour := range 5 {
		b.remove(previous)
		previous = b.addAutoscaled(onResources, perHour, 72)
		if m == nil {
			m = b.manager(localcluster.Ours, perHour, onlyHPA, lifted, burst)
		}
		b.sleep(2 * period)
		after := b.scrape(m)
		report(fmt.Sprintf("after %d HPAs were replaced", hour*perHour), "%.1f MiB live, %.0f goroutines, %.0f HPAs",
			b.memory(m).live, after.sum("go_goroutines"), after.sum(subsystem+"num_horizontal_pod_autoscalers"))
	}
}
