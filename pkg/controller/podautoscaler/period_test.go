package podautoscaler_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

func TestPeriodsAreKeptExactly(t *testing.T) {
	for period, duration := range map[int32]int{1: 100, 4: 200, 20: 400, 3600: 4 * 3600} {
		t.Run(fmt.Sprint(period), func(t *testing.T) {
			inBubble(t, func(h *harness) {
				h.options.Phase = schedule.Phase
				// The count changes at every sync, so every sync writes a status.
				h.answerWith(func(context.Context, string) (int64, error) { return 3000 + 3000*int64(len(h.times("web"))%2), nil })
				h.add(shop, "web", every(period))
				h.start()
				for part := 1; part <= 10; part++ {
					h.until(duration * part / 10)
					h.HPAs.Expire()
					hpa := h.HPAs.Get(shop, "web")
					hpa.Annotations = map[string]string{"touched": fmt.Sprint(part)}
					h.HPAs.Put(hpa)
				}

				times, want := h.times("web"), time.Duration(period)*time.Second
				expect(h, "syncs", len(times), 1+duration/int(period))
				if first := times[1] - times[0]; times[0] != 0 || first > want || first <= want-h.options.SyncPeriod {
					h.Errorf("the first syncs are at %v", times[:2])
				}
				for i := 2; i < len(times); i++ {
					expect(h, fmt.Sprint("interval ", i), times[i]-times[i-1], want)
				}
				expect(h, "status writes", len(h.times("write status web")) >= len(times), true)
			})
		})
	}
}

func TestShortPeriodDoesNotTakeOneSampleForSeveral(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", func(spec *hpav2.HorizontalPodAutoscalerSpec) {
			spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{SyncPeriodSeconds: new(int32(1))}
		})
		h.start()
		h.until(20)
		h.ask(20)
		h.until(34)
		h.ask(1)
		h.until(100)
		expect(h, "replicas", h.replicas("web"), 4)
	})
}

func TestEditedPeriodAppliesAtOnce(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", every(3600))
		h.start()
		h.until(100)
		h.editWeb(every(4))
		h.until(110)
		h.editWeb(every(1))
		h.until(112)
		h.editWeb(every(3600))
		h.until(7400)
		h.editWeb(func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.Behavior = nil })
		h.until(7430)
		expect(h, "syncs", h.seconds("web"), []int{0, 100, 104, 108, 110, 111, 112, 112, 3705, 7305, 7400, 7410, 7425})
	})
}

func TestOverrunIsFollowedByOneSync(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.answerWith(func(ctx context.Context, _ string) (int64, error) {
			if len(h.times("web")) == 2 {
				return 2000, wait(ctx, 13*time.Second)
			}
			return 2000, nil
		})
		h.add(shop, "web", every(4))
		h.start()
		h.until(29)
		expect(h, "syncs", h.seconds("web"), []int{0, 4, 17, 20, 24, 28})
	})
}

func TestEditAndDeletionCancelAWaitingSync(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.answerWith(func(ctx context.Context, _ string) (int64, error) { return 9000, wait(ctx, 30*time.Second) })
		h.add(shop, "web", every(4))
		h.start()
		h.until(10)
		h.editWeb(every(5))
		h.until(20)
		h.HPAs.Delete(shop, "web")
		h.until(200)
		expect(h, "syncs", h.seconds("web"), []int{0, 10})
		expect(h, "replicas", h.replicas("web"), 2)
	})
}

func TestPeriodIsIgnoredWithTheGateOff(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.options.Features.SyncPeriod = false
		h.add(shop, "quick", every(1))
		h.add(shop, "hourly", every(3600))
		h.start()
		h.until(50)
		expect(h, "quick", h.seconds("quick"), []int{0, 15, 30, 45})
		expect(h, "hourly", h.seconds("hourly"), []int{0, 15, 30, 45})
	})
}

func TestFailureIsRetriedAfterTheShorterPeriod(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.answerWith(func(context.Context, string) (int64, error) { return 0, errors.New("down") })
		h.add(shop, "quick", every(10))
		h.add(shop, "hourly", every(3600))
		h.start()
		h.until(20)
		h.ask(5)
		h.on(func(_ context.Context, verb virtual.Verb, name string) error {
			if verb == virtual.WriteScale && len(h.times("write scale "+name)) == 1 {
				return errors.New("refused")
			}
			return nil
		})
		h.until(50)
		expect(h, "quick", h.seconds("quick"), []int{0, 10, 20, 30, 40, 50})
		h.until(3700)
		expect(h, "hourly", h.seconds("hourly"), []int{0, 15, 30, 45, 3645})
	})
}

// Real syncs start a little late, and by varying amounts. That must not cost a policy a whole period.
func TestJitterDoesNotDelayAPolicy(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.answerWith(func(ctx context.Context, _ string) (int64, error) {
			return 50_000, wait(ctx, time.Duration(100-10*len(h.times("web")))*time.Millisecond)
		})
		h.add(shop, "web", func(spec *hpav2.HorizontalPodAutoscalerSpec) {
			spec.Behavior.ScaleUp.Policies[0].Value, spec.Behavior.ScaleUp.Policies[0].PeriodSeconds = 4, 15
		})
		h.start()
		h.until(46)
		expect(h, "replicas", h.replicas("web"), 2+4*4)
	})
}
