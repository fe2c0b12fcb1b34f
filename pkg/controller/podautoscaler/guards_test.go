package podautoscaler_test

import (
	"context"
	"sync"
	"testing"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// Each test in this file changes an object just before a write, and fails without the one check that guards that write.

// beforeFirst makes a change just before the first request of that verb.
func (h *harness) beforeFirst(verb virtual.Verb, change func()) {
	once := sync.OnceFunc(change)
	h.on(func(_ context.Context, requested virtual.Verb, _ string) error {
		if requested == verb {
			once()
		}
		return nil
	})
}

func TestCountIsNotWrittenToATargetThatWasRecreated(t *testing.T) {
	// The new target has the count of the old one, or the one that was about to be written.
	for _, replicas := range []int32{2, 9} {
		inBubble(t, func(h *harness) {
			h.add(shop, "web")
			h.start()
			h.ask(9)
			h.beforeFirst(virtual.WriteScale, func() {
				d := h.Deployments.Get(shop, "web")
				d.UID, d.Spec.Replicas = "second", &replicas
				h.Deployments.Put(d)
				h.ask(int64(replicas))
			})
			h.until(16)
			expect(h, "replicas", h.replicas("web"), replicas)
			expect(h, "writes", h.seconds("write scale web"), []int{15})
			expect(h, "events", h.reasons(), nil)
		})
	}
}

func TestStatusIsNotWrittenToAnHPAThatWasRecreated(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.start()
		h.HPAs.Stall(true)
		h.HPAs.Put(&hpav2.HorizontalPodAutoscaler{ObjectMeta: meta(shop, "web")})
		h.changeWeb(func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.UID = "second" })
		h.ask(5)
		h.until(16)
		expect(h, "replicas", h.replicas("web"), 5)
		expect(h, "the new HPA's decision", h.decision("web"), nil)
	})
}

func TestRecreatedHPATakesThePlaceOfTheOld(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.start()
		// An informer that lists again sees a deletion and a creation as one update.
		h.changeWeb(func(hpa *hpav2.HorizontalPodAutoscaler) {
			hpa.UID = "second"
			hpa.Spec.Metrics[0].External.Metric.Name = "new"
		})
		h.until(31)
		expect(h, "syncs of the old one", h.seconds("web"), []int{0})
		expect(h, "syncs of the new one", h.seconds("new"), []int{0, 15, 30})
	})
}

func TestZeroIsNotWrittenForAnHPAThatWasEditedUnseen(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", mayRest)
		h.start()
		h.HPAs.Stall(true)
		h.editWeb(func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.MinReplicas = new(int32(2)) })
		h.ask(0)
		h.until(60)
		expect(h, "replicas", h.replicas("web"), 2)
	})
}

func TestCountThatBecomesStaleInAConflictIsNotSentAgain(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.start()
		h.ask(9)
		h.beforeFirst(virtual.WriteScale, func() {
			time.Sleep(20 * time.Second)
			h.Resize(shop, "web", 2)
			h.ask(2)
		})
		h.until(36)
		expect(h, "writes", h.seconds("write scale web"), []int{15})
	})
}

func TestCountIsNotWrittenToAnotherTargetWithTheSameVersion(t *testing.T) {
	inBubble(t, func(h *harness) {
		backup := h.Snapshot()
		h.add(shop, "web")
		h.start()
		h.ask(9)
		h.beforeFirst(virtual.WriteScale, func() {
			// A restored etcd hands out its versions a second time.
			d := h.Deployments.Get(shop, "web")
			version := d.ResourceVersion
			h.Restore(backup)
			d.UID = "second"
			h.Deployments.Put(d)
			expect(h, "version", d.ResourceVersion, version)
			h.ask(2)
		})
		h.until(16)
		expect(h, "replicas", h.replicas("web"), 2)
	})
}
