package main

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

// capacity runs each manager with default flags and all default controllers.
func capacity(b *testbed) {
	const hpas, fastHPAs = 10_000, 200
	slow, quick := b.addAutoscaled(onResources, hpas, 200), b.addAutoscaled(fast, fastHPAs, 20)
	report("size of a stored pod", "%d bytes", len(b.prototypes[onResources][2].value))

	m := b.manager(localcluster.Ours, 3*hpas)
	b.forgetGaps(slow, quick)
	r := b.measure("ours, default flags", m)
	report("ours, syncs within 1 s of their time", "%.2f%%", r.onTime())
	report("ours, longest time between samples", "%.1f s at 15 s, %.1f s at 1 s", b.longestGap(slow).Seconds(), b.longestGap(quick).Seconds())
	ours := b.memory(m)

	b.metrics.with(func() { b.metrics.moving = true })
	b.sleep(2 * period)
	report("ours, statuses waiting", "%.0f", b.scrape(m).sum(subsystem+"status_backlog"))
	report("ours, longest reaction meanwhile", "%.1f s at 15 s, %.1f s at 1 s", b.reaction(slow[:30]).Seconds(), b.reaction(quick[:30]).Seconds())
	m.Kill()

	b.metrics.with(func() { b.metrics.moving = false })
	for _, run := range []struct {
		label string
		flags []string
	}{{"stock, default flags", nil}, {"stock, limit lifted", []string{lifted, burst}}} {
		m = b.manager(localcluster.Stock, hpas, run.flags...)
		r = b.measure(run.label, m)
		report("  real period", "%.0f s", (hpas+fastHPAs)*r.seconds/r.decisions())
		stock := b.memory(m)
		report("  live heap", "%.0f MiB; ours %.0f MiB, %.2f times", stock.live, ours.live, ours.live/stock.live)
		report("  resident", "%.0f MiB; ours %.0f MiB, %.2f times", stock.resident, ours.resident, ours.resident/stock.resident)
		report("  peak resident", "%.0f MiB; ours %.0f MiB, %.2f times", stock.peak, ours.peak, ours.peak/stock.peak)
		m.Kill()
	}
}

func (b *testbed) forgetGaps(groups ...[]workload) {
	b.metrics.each(slices.Concat(groups...), func(s *series) { s.longestGap, s.lastLate = 0, time.Time{} })
}

// longestGap includes the gap that is still open.
func (b *testbed) longestGap(workloads []workload) (longest time.Duration) {
	b.metrics.each(workloads, func(s *series) { longest = max(longest, s.longestGap, time.Since(s.lastAsked)) })
	return longest
}

// reaction doubles the load of the workloads one by one, each just after it was sampled, which is the worst moment.
// It returns the longest time until a watch shows the new count.
func (b *testbed) reaction(workloads []workload) time.Duration {
	took := make(chan time.Duration, len(workloads))
	for _, w := range workloads {
		watch := must(b.Client.AppsV1().Deployments(w.namespace).Watch(b.ctx, metav1.SingleObject(metav1.ObjectMeta{Name: w.name()})))
		defer watch.Stop()
		loaded := make(chan time.Time, 1)
		b.metrics.each([]workload{w}, func(s *series) { s.loadNext = loaded })
		go func() {
			for event := range watch.ResultChan() {
				if d, ok := event.Object.(*appsv1.Deployment); ok && *d.Spec.Replicas > podsPerWorkload {
					took <- time.Since(<-loaded)
					return
				}
			}
		}()
		b.sleep(200 * time.Millisecond)
	}
	b.await(func() bool { return len(took) == len(workloads) })
	var longest time.Duration
	for range workloads {
		longest = max(longest, <-took)
	}
	return longest
}
