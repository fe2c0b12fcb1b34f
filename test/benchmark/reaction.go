package main

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

// takeOver starts our manager on default flags, with one more workload, which is overloaded. It reports how soon each
// workload is sampled and that one scaled, and returns when all have had three periods.
func (b *testbed) takeOver(workloads []workload) *localcluster.Manager {
	b.metrics.each(workloads, func(s *series) { s.firstAsked = time.Time{} })
	urgent := b.addAutoscaled(workloads[0].kind, 1, 0)
	b.metrics.each(urgent, func(s *series) { s.loaded = true })
	// The new count is written before the status that tells of it.
	scaled := b.whenStatus(urgent, func(s *hpav2.HorizontalPodAutoscalerStatus) bool { return s.DesiredReplicas > podsPerWorkload })

	began := time.Now()
	m := must(b.StartManager(b.ctx, localcluster.ManagerOptions{Gates: localcluster.AllGates}))
	var asked []time.Time
	b.await(func() bool {
		asked = nil
		b.metrics.each(workloads, func(s *series) { asked = append(asked, s.firstAsked) })
		return !slices.ContainsFunc(asked, time.Time.IsZero)
	})
	first := slices.MinFunc(asked, time.Time.Compare)
	report("a new leader", "first sample after %.1f s; from then, the last after %.1f s, a scale-up after %.1f s",
		first.Sub(began).Seconds(), slices.MaxFunc(asked, time.Time.Compare).Sub(first).Seconds(), scaled().Sub(first).Seconds())
	b.sleep(3 * period)
	return m
}

// freshness makes a real change to the workloads, and returns the time until all their statuses show it.
func (b *testbed) freshness(workloads []workload) time.Duration {
	shown := b.whenStatus(workloads, func(s *hpav2.HorizontalPodAutoscalerStatus) bool {
		return *s.CurrentMetrics[1].Resource.Current.AverageUtilization > 52
	})
	began := time.Now()
	b.metrics.each(workloads, func(s *series) { s.grown = true })
	return shown().Sub(began)
}

// whenStatus watches the workloads' HPAs. The function that it returns waits until each has met the condition, and says when the last did.
func (b *testbed) whenStatus(workloads []workload, condition func(*hpav2.HorizontalPodAutoscalerStatus) bool) func() time.Time {
	met := make(chan time.Time, len(workloads))
	for _, w := range workloads {
		options := metav1.SingleObject(metav1.ObjectMeta{Name: w.name(), ResourceVersion: "0"})
		watch := must(b.hpas.AutoscalingV2().HorizontalPodAutoscalers(w.namespace).Watch(b.ctx, options))
		go func() {
			defer watch.Stop()
			for event := range watch.ResultChan() {
				if hpa, ok := event.Object.(*hpav2.HorizontalPodAutoscaler); ok && condition(&hpa.Status) {
					met <- time.Now()
					return
				}
			}
		}()
	}
	return func() (last time.Time) {
		b.await(func() bool { return len(met) == len(workloads) })
		for range workloads {
			last = <-met
		}
		return last
	}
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
