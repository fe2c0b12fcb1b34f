package podautoscaler_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

func atMost(replicas int32) edit {
	return func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.MaxReplicas = replicas }
}

func TestHPAThatIsEditedFasterThanItsAdapterAnswersStillScales(t *testing.T) {
	for name, nth := range map[string]func(int) edit{
		"bounds": func(i int) edit { return atMost(int32(40 - i)) },
		"bounds and metric": func(i int) edit {
			return func(spec *hpav2.HorizontalPodAutoscalerSpec) {
				spec.MaxReplicas, spec.Metrics[0] = int32(40-i), fixture.External(fmt.Sprint("queue-", i), fixture.Average("1"))
			}
		},
	} {
		inBubble(t, func(h *harness) {
			h.answerWith(func(ctx context.Context, _ string) (int64, error) { return 100_000, wait(ctx, 2500*time.Millisecond) })
			h.add(shop, "web")
			h.start()
			for i := 1; i <= 3; i++ {
				h.until(i)
				h.editWeb(nth(i))
			}
			virtual.Advance(600 * time.Millisecond)
			expect(h, "replicas, with edits of the "+name, h.replicas("web"), 37)
		})
	}
}

func TestCountThatWaitsIsNotWrittenPastNewBounds(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.options.APIQPS, h.options.APIBurst = 0.2, 1
		h.add(shop, "web", every(1))
		h.ask(5)
		h.start()
		h.ask(30)
		// The second edit comes too soon to cancel a sync.
		for _, bound := range []int32{25, 20, 8} {
			virtual.Advance(1600 * time.Millisecond)
			h.editWeb(atMost(bound))
		}
		for range 100 {
			if virtual.Advance(100 * time.Millisecond); h.replicas("web") > 8 {
				h.Fatalf("%d replicas", h.replicas("web"))
			}
		}
		expect(h, "replicas", h.replicas("web"), 8)
	})
}

func TestEditsCauseFewListsAndDelayNoNeighbor(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addPods(shop, "unscaled", 20)
		for _, name := range []string{"web", "neighbor"} {
			h.addPods(shop, name, 2)
			h.add(shop, name, onMemory)
		}
		var sampled []time.Duration
		h.listWith(func(ctx context.Context, pods []*corev1.Pod) ([]podMetrics, error) {
			if includes(pods, "neighbor-0") {
				h.with(func() { sampled = append(sampled, time.Since(h.began)) })
			}
			return using("50Mi", pods), wait(ctx, 700*time.Millisecond)
		})
		h.start()
		for i := range 60 * 30 {
			h.editWeb(atMost(int32(10 + i%2)))
			virtual.Advance(time.Second / 30)
		}
		lists := 0
		for _, count := range h.usageQueries() {
			lists += count
		}
		if most := locked(h, &h.most); lists > 80 || most > 2 {
			h.Errorf("%d lists in a minute, %d of them at once", lists, most)
		}
		expect(h, "the neighbor's samples", locked(h, &sampled), []time.Duration{0, 15 * time.Second, 30 * time.Second, 45 * time.Second})
	})
}

func TestListEndsWithItsLastWaiter(t *testing.T) {
	inBubble(t, func(h *harness) {
		for _, name := range []string{"a", "b"} {
			h.addPods(shop, name, 2)
			h.add(shop, name, onMemory)
		}
		h.listWith(func(ctx context.Context, _ []*corev1.Pod) ([]podMetrics, error) { return nil, wait(ctx, time.Hour) })
		h.start()
		for i, name := range []string{"a", "b"} {
			h.HPAs.Delete(shop, name)
			h.until(1 + i)
			expect(h, "lists in flight", locked(h, &h.inFlight), 1-i)
		}
	})
}

func atLeastThree(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.MinReplicas = new(int32(3)) }

func TestTargetThatIsScaledByHandIsSyncedWithinAGlobalPeriod(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", every(3600), atLeastThree)
		h.ask(3)
		h.start()
		for _, at := range []int{100, 101, 102, 200} {
			h.until(at)
			h.Resize(shop, "web", 1)
		}
		h.until(1000)
		expect(h, "scale writes", h.seconds("write scale web"), []int{0, 105, 210})
		expect(h, "queries, which its own writes do not cause", h.seconds("web"), []int{})
	})
}

func TestTargetThatCannotBeWatchedIsCheckedEveryGlobalPeriod(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addPods(shop, "web", 3)
		h.addWidget("web", "app=web")
		h.Resize(shop, "web", 0)
		h.editWeb(func(spec *hpav2.HorizontalPodAutoscalerSpec) { every(3600)(spec); atLeastThree(spec) })
		h.start()
		h.until(100)
		h.Resize(shop, "web", 1)
		h.until(200)
		expect(h, "scale writes", h.seconds("write scale web"), []int{105})
		expect(h, "status writes", h.seconds("write status web"), []int{0, 105})
	})
}
