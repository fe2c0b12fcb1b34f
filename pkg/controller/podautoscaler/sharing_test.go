package podautoscaler_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

func (h *harness) usageQueries() map[string]int {
	counts := map[string]int{}
	for _, request := range slices.Collect(maps.Keys(locked(h, &h.requests))) {
		if selector, ok := strings.CutPrefix(request, "usage "); ok {
			counts[selector] = len(h.times(request))
		}
	}
	return counts
}

func TestHPAsOfANamespaceShareOneList(t *testing.T) {
	for others, want := range map[int]map[string]int{0: {"": 5}, 20: {"app in (a,b,c)": 5}} {
		inBubble(t, func(h *harness) {
			h.options.Phase = schedule.Phase
			h.addPods(shop, "unscaled", others)
			for _, name := range []string{"a", "b", "c"} {
				h.addPods(shop, name, 2)
				h.add(shop, name, onMemory)
			}
			h.start()
			h.until(60)
			expect(h, "queries", h.usageQueries(), want)
			expect(h, "reason", h.decision("b").Reason, hpav2.ReasonWithinTolerance)
		})
	}
}

// addWidget creates a custom target with an HPA on memory.
func (h *harness) addWidget(name, selector string) {
	h.add(shop, name, onMemory, func(spec *hpav2.HorizontalPodAutoscalerSpec) {
		spec.ScaleTargetRef.APIVersion, spec.ScaleTargetRef.Kind = virtual.Widget.ToAPIVersionAndKind()
	})
	h.Deployments.Delete(shop, name)
	h.Widgets.Put(&autoscalingv1.Scale{ObjectMeta: meta(shop, name), Spec: autoscalingv1.ScaleSpec{Replicas: 2}, Status: autoscalingv1.ScaleStatus{Selector: selector}})
}

func (h *harness) slowScaleRead(name string, delay time.Duration) {
	h.on(func(_ context.Context, verb virtual.Verb, read string) error {
		if verb == virtual.ReadScale && read == name {
			time.Sleep(delay)
		}
		return nil
	})
}

func TestSlowTargetGetsASampleOfItsOwn(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addPods(shop, "quick", 2)
		h.addPods(shop, "slow", 2)
		h.add(shop, "quick", onMemory)
		h.addWidget("slow", "app=slow")
		h.start()
		h.slowScaleRead("slow", 5*time.Second)
		h.until(25)
		expect(h, "quick", h.times("usage app=quick"), []time.Duration{15250 * time.Millisecond})
		expect(h, "slow", h.seconds("usage app=slow"), []int{20})
	})
}

func TestAmbiguityDoesNotDependOnWhoIsFirst(t *testing.T) {
	for _, late := range []string{"left", "right"} {
		inBubble(t, func(h *harness) {
			h.addPods(shop, "both", 5)
			h.addWidget("left", "app=both")
			h.addWidget("right", "app")
			h.slowScaleRead(late, 3*time.Second)
			h.start()
			h.until(5)
			for _, name := range []string{"left", "right"} {
				expect(h, name, h.decision(name).Reason, hpav2.ReasonAmbiguousSelector)
				expect(h, "first write of "+name, h.seconds("write status "+name), []int{3})
			}
			h.HPAs.Delete(shop, "left")
			h.until(20)
			expect(h, "alone", h.decision("right").Reason, hpav2.ReasonWithinTolerance)
		})
	}
}

// longestGap is the longest time without a request between two times in seconds.
func (h *harness) longestGap(request string, from, to int) (longest time.Duration) {
	last, end := time.Duration(from)*time.Second, time.Duration(to)*time.Second
	for _, at := range append(h.times(request), end) {
		if at > last && at <= end {
			longest, last = max(longest, at-last), at
		}
	}
	return longest
}

// expectGapsAtMost checks longestGap for that many HPAs, which are numbered after the prefix.
func (h *harness) expectGapsAtMost(limit time.Duration, prefix string, count, from, to int) {
	h.Helper()
	for i := range count {
		name := fmt.Sprint(prefix, "-", i)
		if gap := h.longestGap(name, from, to); gap > limit {
			h.Fatalf("%s waited %s", name, gap)
		}
	}
}

func TestHungQueriesAreConfined(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.options.Phase = schedule.Phase
		for i := range 200 {
			h.add(shop, fmt.Sprint("hung-", i))
		}
		h.addPods(shop, "resource", 2)
		h.add(shop, "resource", onMemory)
		h.add(shop, "healthy")
		h.add(shop, "unhurried")
		h.answerWith(func(ctx context.Context, metric string) (int64, error) {
			switch {
			case metric == "unhurried":
				return 2000, wait(ctx, 3*time.Second)
			case metric == "healthy", time.Since(h.began) < 30*time.Second:
				return 2000, nil
			default:
				return 0, wait(ctx, time.Hour)
			}
		})
		h.start()
		h.until(400)
		expect(h, "resource HPA", h.longestGap("usage app=resource", 30, 400), 15*time.Second)
		expect(h, "healthy HPA, after two minutes", h.longestGap("healthy", 150, 400).Truncate(time.Second), 15*time.Second)
		expect(h, "slow HPA, after two minutes", h.longestGap("unhurried", 150, 400).Truncate(time.Second), 15*time.Second)
		if most := locked(h, &h.most); most > 24 {
			h.Errorf("%d queries were in flight", most)
		}
		expect(h, "a hung HPA", h.decision("hung-7").Metrics[0].Reason, hpav2.MetricFetchFailed)

		h.ask(3)
		h.until(480)
		for i := range 200 {
			expect(h, "after the adapter recovers", h.replicas(fmt.Sprint("hung-", i)), 3)
		}
	})
}

func TestSlowAdapterStillAnswersEveryone(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.options.Phase = schedule.Phase
		h.answerWith(func(ctx context.Context, _ string) (int64, error) { return 3000, wait(ctx, 4*time.Second) })
		for i := range 60 {
			h.add(shop, fmt.Sprint("slow-", i))
		}
		h.start()
		h.until(300)
		expect(h, "events", slices.Compact(h.reasons()), []string{"SuccessfulRescale"})
		for i := range 60 {
			expect(h, "replicas", h.replicas(fmt.Sprint("slow-", i)), 3)
		}
	})
}

func TestOneHPATakesOnlyItsShare(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.answerWith(func(ctx context.Context, metric string) (int64, error) {
			if metric == "last" {
				return 9000, nil
			}
			return 0, wait(ctx, time.Hour)
		})
		h.add(shop, "web", func(spec *hpav2.HorizontalPodAutoscalerSpec) {
			for _, name := range strings.Fields("a b c d e f last") {
				spec.Metrics = append(spec.Metrics, fixture.External(name, fixture.Average("1")))
			}
		})
		h.start()
		h.until(60)
		expect(h, "most in flight", locked(h, &h.most), 4)
		h.until(121)
		expect(h, "replicas, once the hung queries have ended", h.replicas("web"), 9)
	})
}

func TestShortPeriodsAreSlowedFirstAndFairly(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.options.Phase, h.options.MetricsQPS = schedule.Phase, 20
		for i := range 100 {
			h.add("greedy", fmt.Sprint("greedy-", i), every(1))
			h.add(shop, fmt.Sprint("usual-", i))
		}
		h.add("modest", "modest", every(1))
		h.start()
		h.until(120)

		total := 0
		for i := range 100 {
			usual, greedy := fmt.Sprint("usual-", i), fmt.Sprint("greedy-", i)
			if gap := h.longestGap(usual, 30, 120); gap > 15500*time.Millisecond {
				h.Errorf("%s waited %s", usual, gap)
			}
			if gap := h.longestGap(greedy, 30, 120); gap < 2*time.Second || gap > 17*time.Second {
				h.Errorf("%s waited at most %s, want it slowed, but to no worse than the global period", greedy, gap)
			}
			total += len(h.times(usual)) + len(h.times(greedy))
		}
		if alone, among := len(h.times("modest")), len(h.times("greedy-7")); alone < among-2 || alone > among+2 {
			h.Errorf("a quick HPA had %d syncs alone in its namespace, and %d among others", alone, among)
		}
		if total > 20*121 {
			h.Errorf("%d queries in 120 s", total)
		}
	})
}

func TestHungResourceAPIIsReportedToAllAndDelaysNoAdapter(t *testing.T) {
	inBubble(t, func(h *harness) {
		for i := range 100 {
			h.addPods(fmt.Sprint("team-", i), "web", 2)
			h.add(fmt.Sprint("team-", i), "web", onMemory)
		}
		h.add(shop, "external")
		h.listWith(func(ctx context.Context, _ []*corev1.Pod) ([]podMetrics, error) { return nil, wait(ctx, time.Hour) })
		h.start()
		h.until(121)
		for i := range 100 {
			expect(h, "reason", h.HPAs.Get(fmt.Sprint("team-", i), "web").Status.LastScaleDecision.Metrics[0].Reason, hpav2.MetricFetchFailed)
		}
		expect(h, "external HPA", h.longestGap("external", 0, 120), 15*time.Second)
	})
}

func TestUnreadTargetHoldsUpItsNeighborsOnlyBriefly(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addPods(shop, "web", 2)
		h.add(shop, "web", onMemory)
		h.addWidget("stuck", "app=stuck")
		h.slowScaleRead("stuck", 35*time.Second)
		h.start()
		h.until(36)
		expect(h, "first write", h.times("write status web")[0], 5250*time.Millisecond)
	})
}
