package main

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

// crowded has more real changes of a status than default flags can write, and times how soon the status shows each rescale.
func crowded(b *testbed) {
	const namespaces, burst = 1000, 50
	b.addAutoscaled(onResources, namespaces, namespaces)
	together := b.addAutoscaled(onResources, burst, 1)
	b.metrics.setNoise(0.25)
	for _, build := range []localcluster.Build{localcluster.Ours, localcluster.Stock} {
		m := b.manager(build, 4*namespaces, onlyHPA)
		lags := b.statusLags(together)
		slices.Sort(lags.afterRescale)
		report(build.String()+", a rescale shows in the status after", "%.1f s at most, %.1f s in the median, of %d rescales",
			slices.Max(lags.afterRescale).Seconds(), lags.afterRescale[len(lags.afterRescale)/2].Seconds(), len(lags.afterRescale))
		report("  50 doubled loads of one namespace show after", "%.1f s", lags.afterLoad.Seconds())
		if build == localcluster.Ours {
			report("  statuses waiting", "%.0f", b.scrape(m).sum(subsystem+"status_backlog"))
		}
		m.Kill()
		b.metrics.each(together, func(s *series) { s.loaded = false })
		b.store(together, "deployments", hpaResource)
	}
}

type statusLags struct {
	// afterRescale has, for each count that was written, the time until the HPA's status had it.
	afterRescale []time.Duration
	// afterLoad is the time from doubling the loads until all those HPAs showed a rescale.
	afterLoad time.Duration
}

// sighting is when a watch first showed a workload's count.
type sighting struct {
	replicas int32
	at       time.Time
}

// statusLags doubles the workloads' load, and follows every rescale in the cluster for a window and until those have scaled.
func (b *testbed) statusLags(workloads []workload) (lags statusLags) {
	deployments, hpas := b.Client.AppsV1().Deployments(""), b.hpas.AutoscalingV2().HorizontalPodAutoscalers("")
	fromNow := metav1.ListOptions{ResourceVersion: must(hpas.List(b.ctx, metav1.ListOptions{Limit: 1})).ResourceVersion}
	scaled, reported := must(deployments.Watch(b.ctx, fromNow)), must(hpas.Watch(b.ctx, fromNow))
	defer scaled.Stop()
	defer reported.Stop()

	unscaled := map[string]bool{}
	b.metrics.each(workloads, func(s *series) { s.loaded, unscaled[s.name] = true, true })
	began := time.Now()
	// The two watches race, so either may be the first to show a count.
	unreported, inStatus := map[string]sighting{}, map[string]int32{}
	for time.Since(began) < *window || len(unscaled) > 0 {
		select {
		case event := <-scaled.ResultChan():
			d := objectOf[*appsv1.Deployment](event)
			if _, waits := unreported[d.Name]; !waits {
				unreported[d.Name] = sighting{*d.Spec.Replicas, time.Now()}
			}
			lags.settle(unreported, d.Name, inStatus[d.Name])
		case event := <-reported.ResultChan():
			hpa := objectOf[*hpav2.HorizontalPodAutoscaler](event)
			inStatus[hpa.Name] = hpa.Status.DesiredReplicas
			lags.settle(unreported, hpa.Name, inStatus[hpa.Name])
			if unscaled[hpa.Name] && hpa.Status.DesiredReplicas > podsPerWorkload+1 {
				delete(unscaled, hpa.Name)
				lags.afterLoad = time.Since(began)
			}
		}
	}
	for _, s := range unreported {
		lags.afterRescale = append(lags.afterRescale, time.Since(s.at))
	}
	return lags
}

// settle ends the wait of a rescale if the status has its count or, since counts only rise here, a later one.
func (l *statusLags) settle(unreported map[string]sighting, name string, inStatus int32) {
	if s, waits := unreported[name]; waits && inStatus >= s.replicas {
		l.afterRescale = append(l.afterRescale, time.Since(s.at))
		delete(unreported, name)
	}
}

func objectOf[T runtime.Object](event watch.Event) T {
	object, ok := event.Object.(T)
	if !ok {
		check(fmt.Errorf("a watch ended with %v", event))
	}
	return object
}
