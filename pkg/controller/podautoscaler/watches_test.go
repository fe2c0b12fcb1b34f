package podautoscaler_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

var errBusy = apierrors.NewTooManyRequests("storage is initializing", 1)

// faultyWatches is a store of either kind of target.
type faultyWatches interface {
	Stall(bool)
	Lag(bool)
	RefuseWatches(error)
	RefuseLists(error)
}

// addWatched adds the HPA "web" on an External metric, with a target of a built-in kind or of a watched custom one.
func (h *harness) addWatched(custom bool, edits ...edit) faultyWatches {
	if !custom {
		h.add(shop, "web", edits...)
		return h.Deployments
	}
	h.CRDs.Put(virtual.WidgetCRD())
	h.addWidget("web", "app=web")
	h.editWeb(func(spec *hpav2.HorizontalPodAutoscalerSpec) {
		spec.Metrics = []autoscalingv2.MetricSpec{fixture.External("web", fixture.Average("1"))}
		for _, e := range edits {
			e(spec)
		}
	})
	return h.Widgets
}

func TestCountThatTheCacheMissesIsMendedAtTheNextSync(t *testing.T) {
	for name, trouble := range map[string]func(store faultyWatches, on bool){
		"stalled": func(store faultyWatches, on bool) { store.Stall(on) },
		"lagging": func(store faultyWatches, on bool) { store.Lag(on) },
		"retried in silence": func(store faultyWatches, on bool) {
			var err error
			if on {
				err = errBusy
			}
			store.RefuseLists(err)
			store.RefuseWatches(err)
		},
	} {
		for _, custom := range []bool{false, true} {
			for _, period := range []int32{15, 3600} {
				t.Run(fmt.Sprint(name, ", custom ", custom, ", period ", period), func(t *testing.T) {
					inBubble(t, func(h *harness) {
						store := h.addWatched(custom, every(period))
						h.start()
						h.until(1)
						trouble(store, true)
						for _, sync := range []int{105, 210, 300} {
							h.until(sync - 4)
							h.Resize(shop, "web", 9)
							h.until(sync)
							expect(h, "replicas", h.replicas("web"), 2)
						}
					})
				})
			}
		}
	}
}

// readsBetween lets time pass, and counts the reads of the numbered targets between two times in seconds.
func (h *harness) readsBetween(targets, from, to int) (reads int) {
	h.until(to)
	for i := range targets {
		for _, at := range h.times(fmt.Sprint("read scale app-", i)) {
			if at > time.Duration(from)*time.Second {
				reads++
			}
		}
	}
	return reads
}

func TestTargetsAreReadInTurnAtStocksRate(t *testing.T) {
	for hpas, round := range map[int]time.Duration{300: 15 * time.Second, 1200: time.Minute} {
		inBubble(t, func(h *harness) {
			h.options.Phase, h.options.APIQPS = schedule.Phase, 5000
			h.addNumbered(hpas)
			h.start()
			if reads := h.readsBetween(hpas, 60, 240); reads < 19*180 || reads > 21*180 {
				h.Errorf("%d reads of %d targets in 180 s", reads, hpas)
			}
			for i := range hpas {
				if gap := h.longestGap(fmt.Sprint("read scale app-", i), 60, 240); gap > round+round/4 {
					h.Fatalf("one of %d targets was not read for %s", hpas, gap)
				}
			}
		})
	}
}

func TestOneReadThatTheCacheDoesNotCatchUpWithSetsItAside(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addNumbered(2)
		h.add(shop, "web", every(1))
		h.start()
		h.Deployments.Lag(true)
		h.Resize(shop, "app-0", 9)
		h.until(20)
		h.Resize(shop, "web", 9)
		h.until(21)
		expect(h, "replicas of another target, before its turn", h.replicas("web"), 2)
		h.Deployments.Lag(false)
		h.until(59)
		reads := h.seconds("read scale web")
		expect(h, "reads, once the cache has caught up", reads[len(reads)-3:], []int{21, 30, 45})
	})
}

func TestHPAThatIsReplacedKeepsItsHistoryForAPeriod(t *testing.T) {
	for away, want := range map[int]int32{0: 16, 14: 16, 16: 1} {
		inBubble(t, func(h *harness) {
			h.add(shop, "web", func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.Behavior = nil })
			h.Resize(shop, "web", 16)
			h.ask(16)
			h.start()
			h.until(20)
			hpa, deployment := h.HPAs.Get(shop, "web"), h.Deployments.Get(shop, "web")
			h.HPAs.Delete(shop, "web")
			h.Deployments.Delete(shop, "web")
			h.until(20 + away)
			h.ask(1)
			hpa.UID, hpa.Status = "second", hpav2.HorizontalPodAutoscalerStatus{}
			deployment.UID, deployment.Spec.Replicas = "second", new(int32(1))
			h.Deployments.Put(deployment)
			h.HPAs.Put(hpa)
			// This one goes before its first sync.
			hpa = h.HPAs.Get(shop, "web")
			hpa.UID = "third"
			h.HPAs.Put(hpa)
			h.until(90)
			expect(h, fmt.Sprint("replicas, after ", away, " s without an HPA"), h.replicas("web"), want)
		})
	}
}

func TestCustomKindIsWatchedOnlyWhileItIsClaimedAndServed(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addWatched(true, every(1))
		h.start()
		readsIn := func(from, to int) int {
			h.until(from)
			before := len(h.times("read scale web"))
			h.until(to)
			return len(h.times("read scale web")) - before
		}
		expect(h, "reads", readsIn(1, 11), 0)
		h.CRDs.Delete("", virtual.WidgetCRD().Name)
		expect(h, "reads without the CRD", readsIn(12, 22), 10)
		h.CRDs.Put(virtual.WidgetCRD())
		expect(h, "reads with it again, which leaves the regular one", readsIn(23, 33), 1)

		hpa := h.HPAs.Get(shop, "web")
		h.HPAs.Delete(shop, "web")
		h.until(34)
		h.Resize(shop, "web", 7)
		hpa.UID = "second"
		h.HPAs.Put(hpa)
		expect(h, "reads for a new HPA", readsIn(36, 46), 0)
		expect(h, "replicas", h.replicas("web"), 2)
	})
}

func TestKindThatCannotBeListedStopsOnlyThoseThatNeedIt(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addPods(shop, "pods", 2)
		h.add(shop, "pods", onMemory)
		h.add(shop, "web")
		h.listWith(overloaded)
		h.ask(5)
		h.StatefulSets.HangLists(true)
		h.Pods.RefuseLists(errors.New("a pod cannot be decoded"))
		h.start()
		h.until(4)
		expect(h, "replicas of an HPA that needs no pods", h.replicas("web"), 5)
		expect(h, "decision of one that does", h.decision("pods"), nil)

		h.Pods.RefuseLists(nil)
		h.until(20)
		expect(h, "its replicas, once pods are listed", h.replicas("pods"), 4)
	})
}

func TestScalingAndStatusGoOnAfterEtcdIsRestored(t *testing.T) {
	for _, relist := range []bool{true, false} {
		t.Run(fmt.Sprint("relist ", relist), func(t *testing.T) {
			inBubble(t, func(h *harness) {
				h.add(shop, "web")
				h.start()
				backup := h.Snapshot()
				for i, replicas := range []int64{3, 9, 4, 8, 5, 7} {
					h.ask(replicas)
					h.until(15*(i+1) + 1)
				}
				h.until(130)
				if relist {
					h.HPAs.Expire()
				}
				h.Restore(backup)
				h.until(165)
				expect(h, "replicas", h.replicas("web"), 7)
				expect(h, "status", h.HPAs.Get(shop, "web").Status.CurrentReplicas, 7)
			})
		})
	}
}

func TestPodsAndHPAsThatARestoreTookAwayAreForgotten(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addPods(shop, "web", 2)
		h.add(shop, "web", onMemory)
		h.start()
		backup := h.Snapshot()
		h.addPods(shop, "web", 50)
		h.add(shop, "later")
		h.until(20)
		h.Restore(backup)
		h.until(61)
		expect(h, "pods", h.decision("web").Pods.Matched, 2)
		expect(h, "syncs of the later HPA", h.seconds("later"), []int{0, 15})
	})
}

func TestStatusThatARestoreTookBackIsWrittenAgain(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		backup := h.Snapshot()
		h.start()
		h.until(20)
		h.HPAs.Expire()
		h.Restore(backup)
		h.until(45)
		expect(h, "status", h.HPAs.Get(shop, "web").Status.CurrentReplicas, 2)
	})
}
