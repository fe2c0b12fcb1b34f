package podautoscaler_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// annotateWeb replaces the annotations by the given keys and values.
func (h *harness) annotateWeb(pairs ...string) {
	h.changeWeb(func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Annotations = map[string]string{}
		for i := 0; i < len(pairs); i += 2 {
			hpa.Annotations[pairs[i]] = pairs[i+1]
		}
	})
}

func (h *harness) condition(name string, kind autoscalingv2.HorizontalPodAutoscalerConditionType) string {
	for _, c := range h.HPAs.Get(shop, name).Status.Conditions {
		if c.Type == kind {
			return string(c.Status) + "/" + c.Reason
		}
	}
	return ""
}

func noBehavior(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.Behavior = nil }

func down(context.Context, string) (int64, error) { return 0, errors.New("down") }

func TestShortPeriodDoesNotMakeTheCountGrowFaster(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", noBehavior)
		h.start()
		h.until(3)
		h.ask(50)
		h.annotateWeb(annotations.SyncPeriodSeconds, "1")
		h.until(19)
		expect(h, "syncs", len(h.times("web")), 1+17)
		expect(h, "scale writes", h.seconds("write scale web"), []int{3, 18})
	})
}

func TestAnnotationThatIsNotAppliedIsReported(t *testing.T) {
	for want, c := range map[string]struct {
		key, value string
		gateOff    bool
	}{
		"must be a whole number from 1 to 3600":  {annotations.SyncPeriodSeconds, "5s", false},
		"spec.behavior.syncPeriodSeconds is set": {annotations.SyncPeriodSeconds, "5", false},
		"HPAConfigurableSyncPeriod feature gate": {annotations.SyncPeriodSeconds, "5", true},
		"HPASelectionStrategy feature gate":      {annotations.SelectionStrategy, "OwnerReferences", true},
		"kube-hpa.io/pause is ignored":           {annotations.Prefix + "pause", "true", false},
	} {
		inBubble(t, func(h *harness) {
			h.options.Features.SyncPeriod, h.options.Features.SelectionStrategy = !c.gateOff, !c.gateOff
			h.add(shop, "web", every(15))
			h.annotateWeb(c.key, c.value)
			h.start()
			h.until(30)
			events := h.TakeEvents()
			if len(events) != 1 || events[0].Reason != "InvalidAnnotation" || !strings.Contains(events[0].Message, want) || !strings.Contains(h.decision("web").Message, want) {
				h.Errorf("got the events %q and the message %q, want %q in both", events, h.decision("web").Message, want)
			}
			expect(h, "syncs", h.seconds("web"), []int{0, 15, 30})
		})
	}
}

func TestPausedHPADecidesButWritesNoCount(t *testing.T) {
	for _, value := range []string{"true", "yes please"} {
		inBubble(t, func(h *harness) {
			h.add(shop, "web", atLeastThree)
			h.annotateWeb(annotations.Paused, value)
			h.ask(8)
			h.start()
			h.until(100)
			d := h.decision("web")
			expect(h, "scale writes", h.seconds("write scale web"), []int{})
			expect(h, "decision", []any{d.Reason, *d.RecommendedReplicas, d.DesiredReplicas, d.Direction}, []any{hpav2.ReasonPaused, int32(8), int32(2), hpav2.ScaleNone})
			expect(h, "message", strings.HasPrefix(d.Message, "paused, and would scale to 3; "), true)
			expect(h, "ScalingActive", h.condition("web", autoscalingv2.ScalingActive), "False/ScalingDisabled")

			h.annotateWeb(annotations.Paused, "false")
			expect(h, "replicas, resumed", h.replicas("web"), 3)
			expect(h, "ScalingActive, resumed", h.condition("web", autoscalingv2.ScalingActive), "")
		})
	}
}

func TestPauseEndsOnTimeAndHoldsTheCountForAWindow(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", every(60), func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.Behavior.ScaleDown = fixture.Rules(300) })
		h.start()
		end := h.began.Add(1000 * time.Second).UTC().Format(time.RFC3339)
		h.annotateWeb(annotations.Paused, end)
		h.Resize(shop, "web", 20)
		h.until(999)
		expect(h, "message", strings.HasPrefix(h.decision("web").Message, "paused until "+end+", and would scale to 2; "), true)
		h.until(1000)
		expect(h, "reason", h.decision("web").Reason, hpav2.ReasonStabilized)
		h.until(1400)
		expect(h, "scale writes", h.seconds("write scale web"), []int{1350})
	})
}

func TestPauseStopsAWriteThatWaits(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.options.APIQPS, h.options.APIBurst = 0.1, 1
		h.add(shop, "web")
		h.ask(5)
		h.start()
		h.ask(9)
		h.until(1)
		h.editWeb(atMost(40))
		h.until(2)
		h.annotateWeb(annotations.Paused, "true")
		h.until(100)
		expect(h, "replicas", h.replicas("web"), 5)
	})
}

func TestPausedHPAIsADryRunBesideALiveOne(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addPods(shop, "live", 2)
		h.add(shop, "live", onMemory)
		h.add(shop, "web", func(spec *hpav2.HorizontalPodAutoscalerSpec) {
			spec.ScaleTargetRef.Name, spec.Metrics[0] = "live", fixture.Resource("memory", fixture.Utilization(20))
		})
		h.annotateWeb(annotations.Paused, "true")
		h.listWith(overloaded)
		h.start()
		expect(h, "replicas", h.replicas("live"), 4)
		expect(h, "the dry run's recommendation", h.decision("web").RecommendedReplicas, new(int32(10)))

		h.annotateWeb()
		h.until(15)
		expect(h, "reason, with both live", h.decision("live").Reason, hpav2.ReasonAmbiguousSelector)
	})
}

func TestFallbackFollowsThePoliciesAndNeverLowers(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", atMost(9), func(spec *hpav2.HorizontalPodAutoscalerSpec) {
			spec.Behavior.ScaleUp = fixture.Rules(600, fixture.PodsPer(4, 60))
		})
		h.annotateWeb(annotations.FallbackReplicas, "12")
		h.answerWith(down)
		h.start()
		h.until(100)
		h.ask(2)
		h.until(110)
		h.answerWith(down)
		h.until(400)
		expect(h, "scale writes", h.seconds("write scale web"), []int{300, 360})
		expect(h, "replicas", h.replicas("web"), 9)
		expect(h, "reason", h.decision("web").Reason, hpav2.ReasonFallback)
		expect(h, "values", h.HPAs.Get(shop, "web").Status.CurrentMetrics, []autoscalingv2.MetricStatus{{}})
		expect(h, "an event", strings.Contains(strings.Join(h.reasons(), " "), "Fallback"), true)

		h.annotateWeb(annotations.FallbackReplicas, "3")
		expect(h, "replicas, with a lower fallback", h.replicas("web"), 9)
		expect(h, "reason, with a lower fallback", h.decision("web").Reason, hpav2.ReasonInvalidMetrics)
	})
}

func TestFallbackWakesOnlyWhatTheHPATookToZero(t *testing.T) {
	for byHand, want := range map[bool]int32{false: 3, true: 0} {
		inBubble(t, func(h *harness) {
			h.add(shop, "web", mayRest)
			h.annotateWeb(annotations.FallbackReplicas, "3", annotations.FallbackAfterSeconds, "0")
			if h.ask(0); byHand {
				h.Resize(shop, "web", 0)
			}
			h.start()
			h.answerWith(down)
			h.until(15)
			expect(h, "replicas", h.replicas("web"), want)
		})
	}
}
