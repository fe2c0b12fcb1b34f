package podautoscaler_test

import (
	"errors"
	"fmt"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

var errBusy = apierrors.NewTooManyRequests("storage is initializing", 1)

// faultyWatches is a store of either kind of target.
type faultyWatches interface {
	Stall(bool)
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

func TestTargetIsReadWhileItsWatchIsUnhealthy(t *testing.T) {
	for name, trouble := range map[string]func(store faultyWatches, on bool){
		"stalled": func(store faultyWatches, on bool) { store.Stall(on) },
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
						reads := len(h.times("read scale web"))
						h.until(100)
						expect(h, "reads while healthy", len(h.times("read scale web")), reads)

						trouble(store, true)
						for _, at := range []int{101, 200, 300} {
							h.until(at)
							h.Resize(shop, "web", 9)
							// A stall takes up to 15 s to notice, and then the HPA has to fall due.
							h.until(at + 30)
							expect(h, "replicas", h.replicas("web"), 2)
						}

						trouble(store, false)
						h.until(400)
						reads = len(h.times("read scale web"))
						h.until(500)
						expect(h, "reads afterwards", len(h.times("read scale web")), reads)
					})
				})
			}
		}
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
		expect(h, "reads with it again", readsIn(23, 33), 0)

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
