package podautoscaler_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// sale is a schedule from one second of the test to another.
func (h *harness) sale(from, to int, bounds string) string {
	start := h.began.Add(time.Duration(from) * time.Second).UTC().Format(time.RFC3339)
	return fmt.Sprintf("[{name: sale, from: %q, for: %ds, %s}]", start, to-from, bounds)
}

func (h *harness) expectInMessage(want string) {
	h.Helper()
	if got := h.decision("web").Message; !strings.Contains(got, want) {
		h.Errorf("the message is %q, want %q in it", got, want)
	}
}

func TestEdgesAreMetWhateverThePeriod(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", every(3600))
		h.annotateWeb(annotations.Schedules, `[{name: office, cron: "7 * * * *", for: 100s, minReplicas: 10}]`)
		h.start()
		h.until(421)
		expect(h, "replicas", h.replicas("web"), 10)
		h.expectInMessage("minReplicas is 10 by schedule office")
		h.until(4200)
		expect(h, "scale writes", h.seconds("write scale web"), []int{420, 520, 4020, 4120})
	})
}

func TestAnEntryThatBeganBeforeTheControllerHoldsWithoutMetrics(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.annotateWeb(annotations.Schedules, h.sale(-3600, 100, "minReplicas: 60, maxReplicas: 200"))
		h.answerWith(down)
		h.start()
		h.until(99)
		expect(h, "replicas", h.replicas("web"), 60)
		h.expectInMessage("minReplicas is 60 by schedule sale; maxReplicas is 200 by schedule sale")
		h.until(200)
		expect(h, "replicas afterwards", h.replicas("web"), 50)
	})
}

func TestAHungQueryDoesNotDelayAnEdge(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.annotateWeb(annotations.Schedules, h.sale(40, 1000, "minReplicas: 10"))
		h.start()
		h.until(1)
		h.answerWith(func(ctx context.Context, _ string) (int64, error) { return 2000, wait(ctx, time.Hour) })
		h.until(100)
		expect(h, "scale writes", h.seconds("write scale web"), []int{40})
	})
}

func TestASlowAnswerDoesNotTakeTheCountBelowANewMinimum(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.Resize(shop, "web", 20)
		h.annotateWeb(annotations.Schedules, h.sale(1, 1000, "minReplicas: 10"))
		h.answerWith(func(ctx context.Context, _ string) (int64, error) { return 2000, wait(ctx, 1500*time.Millisecond) })
		h.changeWeb(func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Status.CurrentReplicas = 20 })
		h.start()
		h.until(60)
		expect(h, "replicas", h.replicas("web"), 10)
		expect(h, "scale writes", len(h.times("write scale web")), 1)
	})
}

func TestAPauseWinsOverASchedule(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", every(3600))
		h.annotateWeb(annotations.Schedules, h.sale(10, 1000, "minReplicas: 10"), annotations.Paused, h.began.Add(50*time.Second).UTC().Format(time.RFC3339))
		h.start()
		h.until(49)
		h.expectInMessage("would scale to 10")
		h.until(60)
		expect(h, "scale writes", h.seconds("write scale web"), []int{50})
	})
}

func TestTheScaleDownPolicyAppliesWhenAMinimumEnds(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", func(spec *hpav2.HorizontalPodAutoscalerSpec) {
			spec.Behavior.ScaleDown = fixture.Rules(0, fixture.PodsPer(3, 60))
		})
		h.annotateWeb(annotations.Schedules, h.sale(0, 100, "minReplicas: 10"))
		h.start()
		h.until(159)
		expect(h, "replicas", h.replicas("web"), 7)
	})
}

func TestABadEditLeavesASaleInForce(t *testing.T) {
	inBubble(t, func(h *harness) {
		sale := h.sale(0, 1000, "minReplicas: 60, maxReplicas: 200")
		h.add(shop, "web")
		h.annotateWeb(annotations.Schedules, sale)
		h.start()
		h.until(10)
		h.annotateWeb(annotations.Schedules, strings.TrimSuffix(sale, "]"))
		h.until(20)
		h.annotateWeb(annotations.Schedules, sale, annotations.TimeZone, "Berlin")
		h.until(100)
		expect(h, "replicas", h.replicas("web"), 60)
		h.expectInMessage("the schedules that were last read stay in force")
		h.annotateWeb(annotations.Schedules, "[]")
		h.until(130)
		expect(h, "replicas without an entry", h.replicas("web"), 2)
	})
}

func TestSchedulesAndZero(t *testing.T) {
	for name, c := range map[string]struct {
		edit           edit
		first          int32
		bounds         string
		during, after  int32
		scaleToZeroOff bool
	}{
		"down to zero and back": {edit: every(15), first: 2, bounds: "minReplicas: 0", during: 0, after: 1},
		"not without the gate":  {edit: every(15), first: 2, bounds: "minReplicas: 0", during: 1, after: 1, scaleToZeroOff: true},
		"up from zero and back": {
			edit: func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.MinReplicas = new(int32(0)) }, first: 2, bounds: "minReplicas: 9", during: 9, after: 0,
		},
		"parked, not without the gate": {edit: every(15), first: 2, bounds: "maxReplicas: 0", during: 1, after: 1, scaleToZeroOff: true},
		"stopped before it is parked":  {edit: every(15), first: 0, bounds: "maxReplicas: 0", during: 0, after: 0},
		"parked by hand":               {edit: every(15), first: 0, bounds: "minReplicas: 9", during: 0, after: 0},
	} {
		inBubble(t, func(h *harness) {
			h.options.Features.ScaleToZero = !c.scaleToZeroOff
			h.add(shop, "web", c.edit)
			h.Resize(shop, "web", c.first)
			h.annotateWeb(annotations.Schedules, h.sale(50, 100, c.bounds))
			h.ask(0)
			h.start()
			h.until(51)
			expect(h, name+", during", h.replicas("web"), c.during)
			h.until(101)
			expect(h, name+", after", h.replicas("web"), c.after)
		})
	}
}

func TestABadEditDoesNotCutASaleAtARestart(t *testing.T) {
	inBubble(t, func(h *harness) {
		sale := h.sale(0, 1000, "maxReplicas: 200")
		h.add(shop, "web")
		h.annotateWeb(annotations.Schedules, sale)
		h.ask(120)
		h.start()
		h.until(10)
		h.annotateWeb(annotations.Schedules, strings.TrimSuffix(sale, "]"))
		h.until(20)
		h.start()
		h.until(100)
		expect(h, "replicas", h.replicas("web"), 120)
		h.expectInMessage("the maximum stays at the 120 replicas")
		h.ask(70)
		h.annotateWeb(annotations.Schedules, "sale")
		h.until(200)
		expect(h, "replicas under less load", h.replicas("web"), 70)
		h.annotateWeb(annotations.Schedules, "[]")
		h.until(230)
		expect(h, "replicas without an entry", h.replicas("web"), 50)
	})
}

func TestABadEditKeepsASalesMinimumThroughRestarts(t *testing.T) {
	for _, dropped := range []bool{false, true} {
		inBubble(t, func(h *harness) {
			h.DropDecision = dropped
			sale := h.sale(0, 1000, "minReplicas: 40")
			h.add(shop, "web")
			h.annotateWeb(annotations.Schedules, sale)
			h.start()
			h.until(10)
			h.annotateWeb(annotations.Schedules, strings.TrimSuffix(sale, "]"))
			for _, at := range []int{20, 100} {
				h.until(at)
				h.start()
				h.until(at + 60)
				expect(h, "replicas", h.replicas("web"), 40)
			}
			h.annotateWeb(annotations.Schedules, "[]")
			h.until(200)
			expect(h, "replicas without an entry", h.replicas("web"), 2)
		})
	}
}

func TestSchedulesThatWereNeverReadLeaveTheSpecInForce(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.annotateWeb(annotations.Schedules, "sale")
		h.ask(120)
		h.start()
		h.until(20)
		h.start()
		h.until(40)
		expect(h, "replicas", h.replicas("web"), 50)
		h.editWeb(func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.MaxReplicas = 10 })
		h.until(60)
		expect(h, "replicas under a lower maximum", h.replicas("web"), 10)
	})
}
