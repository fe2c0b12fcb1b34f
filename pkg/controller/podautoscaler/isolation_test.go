package podautoscaler_test

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// The tests in this file give the namespace "noisy" some trouble, and expect the HPA "web" in "shop" not to notice.
const noisy = "noisy"

func (h *harness) setSelector(namespace, name string, selector metav1.LabelSelector) {
	d := h.Deployments.Get(namespace, name)
	d.Spec.Selector = &selector
	h.Deployments.Put(d)
}

func allocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

func TestHPAsThatAllSelectTheSamePodsNeedLittleMemory(t *testing.T) {
	const hpas, pods = 500, 1000
	inBubble(t, func(h *harness) {
		h.addPods(noisy, "all", pods)
		for i := range hpas {
			h.add(noisy, fmt.Sprint("same-", i), onMemory)
			h.setSelector(noisy, fmt.Sprint("same-", i), metav1.LabelSelector{MatchLabels: map[string]string{"app": "all"}})
		}
		h.add(shop, "web")
		h.start()
		h.until(44)
		before := allocated()
		h.until(46)
		// One entry for each pair of a pod and a rival would take 12 MB in every sync.
		if each := (allocated() - before) / hpas; each > 200_000 {
			h.Errorf("a sync allocates %d bytes", each)
		}
		expect(h, "reason", h.HPAs.Get(noisy, "same-7").Status.LastScaleDecision.Reason, hpav2.ReasonAmbiguousSelector)
		expect(h, "syncs of web", h.seconds("web"), []int{0, 15, 30, 45})
	})
}

func TestHungWebhookDelaysOnlyItsNamespace(t *testing.T) {
	for _, hung := range []virtual.Verb{virtual.WriteStatus, virtual.WriteScale} {
		inBubble(t, func(h *harness) {
			for i := range 100 {
				h.add(noisy, fmt.Sprint("hooked-", i))
			}
			h.add(shop, "web")
			h.on(func(ctx context.Context, verb virtual.Verb, name string) error {
				if verb == hung && name != "web" {
					return wait(ctx, time.Hour)
				}
				return nil
			})
			h.start()
			for i, replicas := range []int32{5, 9, 3, 7} {
				h.ask(int64(replicas))
				// All 101 counts change at once, which takes the rate of writes under 4 s.
				h.until(15*(i+1) + 4)
				expect(h, "replicas, with a hung "+string(hung), h.replicas("web"), replicas)
				expect(h, "status, with a hung "+string(hung), h.HPAs.Get(shop, "web").Status.DesiredReplicas, replicas)
			}
		})
	}
}

func TestSlowResourceQueriesDelayOnlyTheirNamespace(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addPods(noisy, "unscaled", 200)
		for i := range 40 {
			name := fmt.Sprint("slow-", i)
			h.addPods(noisy, name, 2)
			h.add(noisy, name, onMemory)
			// No two of these selectors can be merged.
			h.setSelector(noisy, name, metav1.LabelSelector{MatchLabels: map[string]string{"app": name},
				MatchExpressions: []metav1.LabelSelectorRequirement{{Key: name, Operator: metav1.LabelSelectorOpNotIn, Values: []string{"x"}}}})
		}
		h.addPods(shop, "web", 2)
		h.add(shop, "web", onMemory)
		h.listWith(func(ctx context.Context, pods []*corev1.Pod) ([]podMetrics, error) {
			if pods[0].Namespace == noisy {
				return using("50Mi", pods), wait(ctx, 50*time.Second)
			}
			return using("50Mi", pods), nil
		})
		h.options.Phase = schedule.Phase
		h.start()
		h.until(300)
		expect(h, "longest time between samples", h.longestGap("usage app=web", 0, 300), 15*time.Second)
	})
}

func TestSlowAdapterQueriesDelayOnlyTheirNamespace(t *testing.T) {
	inBubble(t, func(h *harness) {
		for i := range 40 {
			h.add(noisy, fmt.Sprint("slow-", i))
		}
		h.add(shop, "web")
		h.answerWith(func(ctx context.Context, metric string) (int64, error) {
			if metric == "web" {
				return 2000, wait(ctx, 3*time.Second)
			}
			return 2000, wait(ctx, 50*time.Second)
		})
		h.options.Phase = schedule.Phase
		h.start()
		h.until(900)
		expect(h, "longest time between samples", h.longestGap("web", 0, 900), 15*time.Second)
	})
}

func TestFlappingHPAsDoNotStarveOtherStatuses(t *testing.T) {
	inBubble(t, func(h *harness) {
		for i := range 30 {
			h.add(noisy, fmt.Sprint("flapping-", i), every(1), func(spec *hpav2.HorizontalPodAutoscalerSpec) {
				spec.Behavior.ScaleUp.SelectPolicy = new(autoscalingv2.DisabledPolicySelect)
			})
		}
		h.add(shop, "web")
		h.answerWith(func(_ context.Context, metric string) (int64, error) {
			if metric == "web" {
				return h.swing(), nil
			}
			return 2000 + 5000*int64(time.Since(h.began)/time.Second%2), nil
		})
		h.start()
		// It waits at most for one write of each of the others.
		for at := 32; at < 120; at += 15 {
			h.until(at)
			expect(h, "web's value", h.HPAs.Get(shop, "web").Status.CurrentMetrics[0].External.Current.AverageValue.MilliValue(), h.swing()/2)
		}
	})
}

func TestHugeAnswerIsRefusedByName(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.server.HandleFunc("GET /apis/external.metrics.k8s.io/v1beta1/namespaces/{namespace}/huge", func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `{"items": [{"value": "9", "metricName": "%s"}]}`, strings.Repeat("x", 17<<20))
		})
		h.add(shop, "huge")
		h.start()
		expect(h, "metric", h.decision("huge").Metrics, []hpav2.MetricDecision{{
			Type: autoscalingv2.ExternalMetricSourceType, Name: "huge", Reason: hpav2.MetricFetchFailed,
			Message: "unable to fetch metrics from external metrics API: the answer is larger than the limit of 16 MiB",
		}})
	})
}

func TestSlowQueryIsNotCanceledWhileNobodyWaits(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.answerWith(func(ctx context.Context, _ string) (int64, error) { return 3000, wait(ctx, 9*time.Second) })
		h.add(shop, "web", func(spec *hpav2.HorizontalPodAutoscalerSpec) {
			spec.Metrics = append(spec.Metrics, fixture.External("other", fixture.Average("1")))
		})
		h.start()
		h.until(40)
		expect(h, "queries", h.seconds("web"), []int{0, 15, 30})
		expect(h, "scale writes", h.seconds("write scale web"), []int{9})
	})
}
