package podautoscaler_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

type listing = func(context.Context, []*corev1.Pod) ([]podMetrics, error)

func includes(pods []*corev1.Pod, name string) bool {
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == name })
}

// overloaded is an answer that asks for 4 of 2 replicas.
func overloaded(_ context.Context, pods []*corev1.Pod) ([]podMetrics, error) {
	return using("100Mi", pods), nil
}

func failingWith(name string) listing {
	return func(ctx context.Context, pods []*corev1.Pod) ([]podMetrics, error) {
		if includes(pods, name) {
			return nil, errors.New("no metrics for " + name)
		}
		return overloaded(ctx, pods)
	}
}

func reporting(name, memory string) listing {
	return func(_ context.Context, pods []*corev1.Pod) ([]podMetrics, error) {
		items := using("100Mi", pods)
		for _, item := range items {
			if item.Metadata.Name == name {
				item.Containers[0].Usage["memory"] = memory
			}
		}
		return items, nil
	}
}

func pastThirtyPods(large listing) listing {
	return func(ctx context.Context, pods []*corev1.Pod) ([]podMetrics, error) {
		if len(pods) > 30 {
			return large(ctx, pods)
		}
		return overloaded(ctx, pods)
	}
}

func (h *harness) addFifty() {
	h.addPods(shop, "unscaled", 1)
	for i := range 50 {
		h.addPods(shop, fmt.Sprint("app-", i), 2)
		h.add(shop, fmt.Sprint("app-", i), onMemory)
	}
}

func (h *harness) scaledOfFifty() (scaled int) {
	for i := range 50 {
		if h.replicas(fmt.Sprint("app-", i)) == 4 {
			scaled++
		}
	}
	return scaled
}

// listsBetween lets time pass, and counts the lists that are sent between two times in seconds.
func (h *harness) listsBetween(from, to int) (lists int) {
	h.until(from)
	for _, count := range h.usageQueries() {
		lists -= count
	}
	h.until(to)
	for _, count := range h.usageQueries() {
		lists += count
	}
	return lists
}

func TestHPAWorksWheneverItsOwnQueryWould(t *testing.T) {
	for name, c := range map[string]struct {
		list listing
		// by is in seconds. Fifty scale writes take one.
		scaled, by int
	}{
		"one HPA's pod fails a list":     {failingWith("app-7-0"), 49, 2},
		"an unselected pod fails a list": {failingWith("unscaled-0"), 50, 2},
		"an unselected pod has NaN":      {reporting("unscaled-0", "NaN"), 50, 2},
		"a large list is refused": {pastThirtyPods(func(context.Context, []*corev1.Pod) ([]podMetrics, error) {
			return nil, errors.New("too many pods")
		}), 50, 2},
		"a large list is empty": {pastThirtyPods(func(context.Context, []*corev1.Pod) ([]podMetrics, error) { return nil, nil }), 50, 2},
		"a large list hangs": {pastThirtyPods(func(ctx context.Context, _ []*corev1.Pod) ([]podMetrics, error) {
			return nil, wait(ctx, time.Hour)
		}), 50, 7},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(h *harness) {
				h.addFifty()
				h.listWith(c.list)
				h.start()
				h.until(c.by)
				expect(h, "HPAs that scaled", h.scaledOfFifty(), c.scaled)
				// Each HPA's own query in each of these 40 periods would make 2,000.
				if lists := h.listsBetween(59, 659); lists > 600 {
					h.Errorf("%d lists in ten minutes", lists)
				}
				h.listWith(overloaded)
				expect(h, "lists in a period, after the API has recovered", h.listsBetween(1199, 1214), 1)
			})
		})
	}
}

func TestListPastTheSizeLimitIsSplit(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addFifty()
		h.listWith(pastThirtyPods(func(_ context.Context, pods []*corev1.Pod) ([]podMetrics, error) {
			items := using("100Mi", pods)
			items[0].Metadata.GenerateName = strings.Repeat("x", 17<<20)
			return items, nil
		}))
		h.start()
		h.until(2)
		expect(h, "HPAs that scaled", h.scaledOfFifty(), 50)
		expect(h, "lists of one HPA", len(h.times("usage app=app-7")), 1)
	})
}

func TestLongNamesMakeNoOverlongURL(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addPods(shop, "unscaled", 1000)
		for i := range 200 {
			name := fmt.Sprintf("%s-%03d", strings.Repeat("x", 55), i)
			h.addPods(shop, name, 2)
			h.add(shop, name, onMemory)
		}
		h.start()
		expect(h, "lists in a period", h.listsBetween(14, 29), 4)
	})
}

func TestEndlessNumberIsNoSample(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addPods(shop, "web", 2)
		h.add(shop, "web", onMemory)
		h.listWith(reporting("web-0", "1e-999999999"))
		h.start()
		expect(h, "pods without a sample", h.decision("web").Metrics[0].MissingPods, new(int32(1)))
	})
}

func TestSharingOutlastsAListThatOverrunsThePeriod(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addFifty()
		// The count changes at each sync, so the wait for a scale write sets the syncs apart.
		h.listWith(func(ctx context.Context, pods []*corev1.Pod) ([]podMetrics, error) {
			return using([]string{"100Mi", "25Mi"}[time.Since(h.began)/(20*time.Second)%2], pods), wait(ctx, 20*time.Second)
		})
		h.start()
		// A list for each sync would make 750. The few slots that the shared list leaves are used for own queries meanwhile.
		if lists := h.listsBetween(60, 360); lists > 300 {
			h.Errorf("%d lists in five minutes", lists)
		}
		expect(h, "a late HPA's metric", h.decision("app-49").Metrics[0].Reason != hpav2.MetricFetchFailed, true)
		h.listWith(overloaded)
		// The limit on sharing may have fallen to one pod, and then takes 14 minutes to grow back to the namespace.
		expect(h, "lists in a period, once they are quick", h.listsBetween(1499, 1514), 1)
	})
}

func TestRunWaitsForItsRequests(t *testing.T) {
	inBubble(t, func(h *harness) {
		for _, name := range []string{"a", "b"} {
			h.addPods(shop, name, 2)
			h.add(shop, name, onMemory)
		}
		h.listWith(func(context.Context, []*corev1.Pod) ([]podMetrics, error) {
			time.Sleep(3 * time.Second)
			return nil, nil
		})
		h.start()
		h.stop()
		expect(h, "lists in flight", locked(h, &h.inFlight), 0)
	})
}

func TestPanicInASharedListStopsNoHPA(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addFifty()
		h.listWith(pastThirtyPods(func(context.Context, []*corev1.Pod) ([]podMetrics, error) { panic("in a list") }))
		h.start()
		h.until(2)
		expect(h, "HPAs that scaled", h.scaledOfFifty(), 50)
	})
}
