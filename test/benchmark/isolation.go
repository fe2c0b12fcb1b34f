package main

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

// isolation hangs the queries of 200 HPAs, and watches the others and the Deployment controller.
func isolation(b *testbed) {
	const duration = 150 * time.Second
	resources, healthy, hung := b.addAutoscaled(onResources, 1000, 20), b.addAutoscaled(onExternal, 100, 20), b.addAutoscaled(onExternal, 200, 20)
	bystander := b.addWorkloads(onResources, 1, 0)[0]
	for _, build := range []localcluster.Build{localcluster.Ours, localcluster.Stock} {
		flags := []string{localcluster.WorkloadControllers}
		if build == localcluster.Stock {
			// With its default limit stock could not keep the period in the first place.
			flags = append(flags, lifted, burst)
		}
		m := b.manager(build, 3*1300, flags...)
		calm := b.slowestDeploymentSync(bystander, period)

		b.forgetGaps(resources, healthy)
		b.metrics.each(hung, func(s *series) { s.hung, b.metrics.mostHanging = true, 0 })
		began := time.Now()
		troubled := b.slowestDeploymentSync(bystander, duration)

		report(build.String()+", resource HPAs", "at most %.1f s between samples", b.longestGap(resources).Seconds())
		report(build.String()+", healthy HPAs on the same API", "at most %.1f s between samples; %s", b.longestGap(healthy).Seconds(), b.recovery(healthy, began))
		report(build.String()+", Deployment controller", "slowest sync %d ms, before %d ms", troubled.Milliseconds(), calm.Milliseconds())
		b.metrics.with(func() { report(build.String()+", hung queries in flight", "at most %d", b.metrics.mostHanging) })
		m.Kill()
		b.metrics.each(hung, func(s *series) { s.hung = false })
	}
}

// overlap gives one namespace 500 HPAs whose targets all select the same 1,000 pods.
func overlap(b *testbed) {
	neighbors := b.addAutoscaled(small, 20, 20)
	crowded := namespaceName(0)
	template := small.deployment("all", 0).Spec.Template
	for range 1000 {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "all-", Labels: template.Labels}, Spec: template.Spec}
		must(b.Client.CoreV1().Pods(crowded).Create(b.ctx, pod, metav1.CreateOptions{}))
	}
	for i := range 500 {
		d := small.deployment("all", 2)
		d.Name = fmt.Sprint("same-", i)
		must(b.Client.AppsV1().Deployments(crowded).Create(b.ctx, d, metav1.CreateOptions{}))
		must(b.hpas.AutoscalingV2().HorizontalPodAutoscalers(crowded).Create(b.ctx, small.hpa(d.Name), metav1.CreateOptions{}))
	}
	var footprints [2]footprint
	for _, build := range []localcluster.Build{localcluster.Ours, localcluster.Stock} {
		m := b.manager(build, 100, onlyHPA)
		b.forgetGaps(neighbors)
		b.sleep(*window)
		report(build.String()+", other namespaces", "at most %.1f s between samples", b.longestGap(neighbors).Seconds())
		footprints[build] = b.memory(m)
		m.Kill()
	}
	footprints[localcluster.Ours].compare(footprints[localcluster.Stock])
}

func (b *testbed) recovery(workloads []workload, began time.Time) string {
	var last time.Duration
	stillLate := false
	b.metrics.each(workloads, func(s *series) {
		last, stillLate = max(last, s.lastLate.Sub(began)), stillLate || time.Since(s.lastAsked) > period+time.Second
	})
	switch {
	case stillLate:
		return fmt.Sprintf("still late after %.0f s", time.Since(began).Seconds())
	case last == 0:
		return "never late"
	default:
		return fmt.Sprintf("back on period after %.0f s", last.Seconds())
	}
}

// slowestDeploymentSync edits a Deployment every second, and times how long its controller takes to observe that.
func (b *testbed) slowestDeploymentSync(w workload, duration time.Duration) (slowest time.Duration) {
	deployments := b.Client.AppsV1().Deployments(w.namespace)
	watch := must(deployments.Watch(b.ctx, metav1.SingleObject(metav1.ObjectMeta{Name: w.name()})))
	defer watch.Stop()
	for end := time.Now().Add(duration); time.Now().Before(end); b.sleep(time.Second) {
		began := time.Now()
		patch := fmt.Appendf(nil, `{"spec":{"progressDeadlineSeconds":%d}}`, 600+began.Unix()%100_000)
		edited := must(deployments.Patch(b.ctx, w.name(), types.MergePatchType, patch, metav1.PatchOptions{}))
		for event := range watch.ResultChan() {
			if d, ok := event.Object.(*appsv1.Deployment); ok && d.Status.ObservedGeneration >= edited.Generation {
				break
			}
		}
		slowest = max(slowest, time.Since(began))
	}
	return slowest
}
