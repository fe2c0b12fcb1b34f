package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/loadhistory"
	"github.com/kube-hpa/kube-hpa/test/pastload"
)

var lookAheadHPAs = flag.Int("look-ahead-hpas", 10_000, "the number of HPAs in the scenario look-ahead")

const (
	lookAheadResource = "horizontalpodautoscalers that look ahead"
	historyResource   = "autoscaling.kube-hpa.io/loadhistories"
)

// lookAheadWindow is the mean time between two of the API server's checks of its caches against etcd, which read every history.
// The first comes within 7.5 minutes of its start, so this window holds one of each kind. It also holds a compaction of etcd.
const lookAheadWindow = 375 * time.Second

// lookAhead measures two clusters of the same HPAs at once. Those of b have the annotation and full histories, which are saved hourly.
// The load doubles in the middle of the window, as it has each day. So each HPA scales up: those of b before the load comes.
func lookAhead(b *testbed) {
	hpas := *lookAheadHPAs
	plain := &testbed{ctx: b.ctx}
	defer plain.close()
	plain.start()
	check(b.InstallLoadHistory(b.ctx))
	// This leaves time to fill both clusters.
	doubles := time.Now().Add(lookAheadWindow/2 + 90*time.Second + time.Duration(hpas)*30*time.Millisecond)
	metrics := b.makeLookAheadPrototype(doubles)
	workloads := b.addAutoscaled(onResources, hpas, max(1, hpas/50))
	b.store(workloads, lookAheadResource, historyResource)
	plainWorkloads := plain.addAutoscaled(onResources, hpas, max(1, hpas/50))
	requests := func(verb string) float64 {
		return b.scrape(b.APIServer).sum("apiserver_request_total", "resource=loadhistories", "code=200", "verb="+verb)
	}

	reads := requests("GET")
	start := func(b *testbed) *localcluster.Manager {
		b.metrics.setNoise(usualNoise)
		return b.manager(localcluster.Ours, hpas, onlyHPA, lifted, burst)
	}
	plainManager, manager := start(plain), start(b)
	b.await(func() bool { return requests("GET") >= reads+float64(hpas) })
	b.sleep(max(3*period, time.Until(doubles)-lookAheadWindow/2))

	saves := requests("PUT")
	endPlain, endAhead := plain.beginMeasuring("without looking ahead", plainManager), b.beginMeasuring("looking ahead", manager)
	ends := time.Now().Add(lookAheadWindow)
	b.sleep(time.Until(doubles))
	report("  rescales by looking ahead", "%.0f", b.scrape(manager).sum(subsystem+"decisions_total", "reason=LookAhead", "direction=Up"))
	b.metrics.each(workloads, func(s *series) { s.loaded = true })
	plain.metrics.each(plainWorkloads, func(s *series) { s.loaded = true })
	b.sleep(time.Until(ends))
	without, with := endPlain(), endAhead()
	report("  rescales", "%.0f, and %.0f without looking ahead",
		with.delta(decisionsMetric)-with.delta(decisionsMetric, "action=none"), without.delta(decisionsMetric)-without.delta(decisionsMetric, "action=none"))
	report("  saves", "%.2f an hour for each HPA", (requests("PUT")-saves)/lookAheadWindow.Hours()/float64(hpas))
	report("  more CPU", "%.0f%%, and %.0f%% in the manager alone", 100*(with.cost()/without.cost()-1), 100*(with.each(with.manager)/without.each(without.manager)-1))
	memory, plainMemory := b.memory(manager), plain.memory(plainManager)
	each := 1024 / float64(hpas*metrics)
	report("  more memory for each metric", "%.1f KiB live, %.1f KiB resident", each*(memory.live-plainMemory.live), each*(memory.resident-plainMemory.resident))
}

// makeLookAheadPrototype adds an HPA that looks ahead and its history, as the manager leaves them, to the records of onResources.
// It returns how many of its metrics have a history.
func (b *testbed) makeLookAheadPrototype(doubles time.Time) int {
	w := workload{onResources, namespaceName(0), 0}
	b.store([]workload{w}, append(workloadResources, hpaResource)...)
	hpas := b.hpas.AutoscalingV2().HorizontalPodAutoscalers(w.namespace)
	var hpa *hpav2.HorizontalPodAutoscaler
	b.await(func() bool {
		var err error
		hpa, err = hpas.Get(b.ctx, w.name(), metav1.GetOptions{})
		return err == nil
	})
	metav1.SetMetaDataAnnotation(&hpa.ObjectMeta, annotations.LookAheadSeconds, "60")
	must(hpas.Update(b.ctx, hpa, metav1.UpdateOptions{}))

	// The pods use half of their requests. The past is a little below that, so that only the daily burst is a rise.
	// Its noise makes a history as large as that of the noisiest real load in docs/performance.md.
	const usual = 500 * podsPerWorkload
	daily := pastload.DailyBurst(usual, 2*usual, time.Until(doubles))
	loads := pastload.Of(hpa, 30*pastload.Day, func(at time.Time) float64 { return daily(at) * (0.68 + 0.22*rand.Float64()) })
	subject := loadhistory.SubjectOf(hpa)
	must(must(loadhistory.NewClient(b.Config)).Save(b.ctx, subject.Encode(loads)))
	b.manager(localcluster.Ours, 4, onlyHPA, "--horizontal-pod-autoscaler-sync-period=1s").Kill()

	history := b.takeRecord(historyResource, fmt.Sprintf("/registry/%s/%s/%s", historyResource, w.namespace, subject.ObjectName()))
	annotated := b.takeRecord(lookAheadResource, b.stored(w.kind, hpaResource).key)
	b.remove([]workload{w})
	b.prototypes[w.kind] = append(b.prototypes[w.kind], history, annotated)
	report("size of a stored history", "%d bytes", len(history.value))
	return len(loads)
}
