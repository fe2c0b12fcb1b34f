package podautoscaler_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// drift stays within tolerance of two replicas, and never repeats.
func (h *harness) drift(context.Context, string) (int64, error) {
	return 1900 + 2*int64(time.Since(h.began).Seconds()), nil
}

func TestIdleHPACostsNoWrites(t *testing.T) {
	for _, dropped := range []bool{false, true} {
		inBubble(t, func(h *harness) {
			h.DropDecision = dropped
			h.add(shop, "web", every(1))
			h.start()
			h.until(1000)
			expect(h, fmt.Sprint("writes, the decision dropped: ", dropped), h.seconds("write status web"), []int{0})
			expect(h, "scale reads, one in each global period", len(h.times("read scale web")), 1+1000/15)
		})
	}
}

func TestShortPeriodCostsNoMoreWrites(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.answerWith(h.drift)
		h.add(shop, "quick", every(1))
		h.add(shop, "usual")
		h.start()
		h.until(60)
		expect(h, "usual", h.seconds("write status usual"), []int{0, 15, 30, 45, 60})
		expect(h, "quick", h.seconds("write status quick"), []int{0, 1, 16, 31, 46})
		expect(h, "time of the decision", h.decision("quick").LastTransitionTime.Time.Equal(h.began), true)

		h.ask(5)
		h.until(63)
		expect(h, "after a change of count", h.seconds("write status quick")[5:], []int{61, 62})
	})
}

func TestBacklogDelaysNoScaleAndLetsSignificantChangesPass(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.options.Workers = 1
		for i := range 60 {
			h.add(shop, fmt.Sprint("other-", i))
		}
		h.add(shop, "web")
		h.start()
		h.answerWith(h.drift)
		h.on(func(_ context.Context, verb virtual.Verb, _ string) error {
			if verb == virtual.WriteStatus {
				time.Sleep(time.Second)
			}
			return nil
		})
		h.until(20)
		h.answerWith(func(ctx context.Context, metric string) (int64, error) {
			if metric == "web" {
				return 7000, nil
			}
			return h.drift(ctx, metric)
		})
		h.until(32)
		expect(h, "scale writes", len(h.times("write scale web")), 1)
		expect(h, "second of the write", h.times("write scale web")[0]/time.Second, 30)
		expect(h, "stored count", h.decision("web").DesiredReplicas, 7)
	})
}

func TestStaleCachesCauseNoSecondStep(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", every(1), mayRest)
		h.start()
		h.Deployments.Stall(true)
		h.HPAs.Stall(true)
		h.ask(0)
		h.until(5)
		expect(h, "scale writes", h.seconds("write scale web"), []int{1})
		h.ask(3)
		h.until(10)
		expect(h, "replicas after waking", h.replicas("web"), 3)

		h.Deployments.Stall(false)
		h.HPAs.Stall(false)
		h.until(20)
		expect(h, "scale writes", h.seconds("write scale web"), []int{1, 6})
		reads := h.seconds("read scale web")
		expect(h, "the last read for the stalled cache, and the regular one", reads[len(reads)-2:], []int{10, 15})
	})
}

func TestNothingGoesToZeroUnlessThatIsStored(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", mayRest)
		h.start()
		h.ask(0)
		h.on(func(_ context.Context, verb virtual.Verb, _ string) error {
			if verb == virtual.WriteStatus {
				return errors.New("etcd is full")
			}
			return nil
		})
		h.until(50)
		expect(h, "replicas", h.replicas("web"), 2)
		expect(h, "events", h.reasons(), []string{"FailedRescale", "FailedUpdateStatus"})
		h.on(func(context.Context, virtual.Verb, string) error { return nil })
		h.until(60)
		expect(h, "replicas", h.replicas("web"), 0)
	})
}

func TestConflictsOfARolloutAreRetriedAtOnce(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.ask(5)
		h.on(func(_ context.Context, verb virtual.Verb, _ string) error {
			if verb == virtual.WriteScale && len(h.times("write scale web")) <= 3 {
				h.Resize(shop, "web", 2)
			}
			return nil
		})
		h.add(shop, "web")
		h.start()
		expect(h, "scale writes", h.seconds("write scale web"), []int{0, 0, 0, 0})
		expect(h, "syncs", h.seconds("web"), []int{0})
		expect(h, "replicas", h.replicas("web"), 5)
	})
}

func (h *harness) reasons() []string {
	var reasons []string
	for _, e := range h.TakeEvents() {
		reasons = append(reasons, e.Reason)
	}
	slices.Sort(reasons)
	return reasons
}

func TestLastingFailureIsToldEveryFiveMinutes(t *testing.T) {
	inBubble(t, func(h *harness) {
		told := func() int { return len(h.TakeEvents()) / 2 }
		fail := func(message func() string) {
			h.answerWith(func(context.Context, string) (int64, error) { return 0, errors.New(message()) })
		}
		fail(func() string { return "down" })
		h.add(shop, "web", every(1))
		h.start()
		h.until(610)
		expect(h, "in ten minutes", told(), 3)
		fail(func() string { return "forbidden" })
		h.until(611)
		expect(h, "after a change", told(), 1)
		fail(func() string { return fmt.Sprint("request ", time.Now().Unix(), " failed") })
		h.until(1200)
		expect(h, "in ten minutes of changing text", told(), 3)

		h.Deployments.Delete(shop, "web")
		h.until(1201)
		expect(h, "the next cause", h.reasons(), []string{"FailedGetScale"})
	})
}

func TestDecisionIsRemovedWithTheGateOff(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.start()
		expect(h, "reason", h.decision("web").Reason, hpav2.ReasonWithinTolerance)
		h.options.Features.DecisionTrace = false
		h.start()
		expect(h, "decision", h.decision("web"), nil)
	})
}

func TestPanicStaysWithItsHPA(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.answerWith(func(_ context.Context, metric string) (int64, error) {
			if metric == "query" {
				panic("in a query")
			}
			return 5000, nil
		})
		h.on(func(_ context.Context, verb virtual.Verb, name string) error {
			if verb == virtual.WriteScale && name == "scale" || verb == virtual.WriteStatus && name == "status" {
				panic("in a write")
			}
			return nil
		})
		names := []string{"query", "scale", "status", "healthy"}
		for _, name := range names {
			h.add(shop, name)
		}
		h.start()
		expect(h, "healthy", h.replicas("healthy"), 5)

		h.ask(7)
		h.on(func(context.Context, virtual.Verb, string) error { return nil })
		h.until(30)
		for _, name := range names {
			expect(h, name, h.decision(name).CurrentReplicas, 7)
		}
	})
}

func mayRest(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.MinReplicas = new(int32(0)) }

func TestLostAnswerToAWriteOfZeroStrandsNothing(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", mayRest)
		h.start()
		h.Deployments.Stall(true)
		h.ask(0)
		h.on(func(_ context.Context, verb virtual.Verb, _ string) error {
			if verb == virtual.WriteScale && h.replicas("web") > 0 {
				h.Resize(shop, "web", 0)
				return errors.New("connection reset")
			}
			return nil
		})
		h.until(15)
		h.answerWith(func(context.Context, string) (int64, error) { return 0, errors.New("down") })
		h.until(30)
		h.Deployments.Stall(false)
		h.ask(3)
		h.until(45)
		expect(h, "replicas", h.replicas("web"), 3)
	})
}

func TestPauseAfterARefusedWriteOfZeroIsRespected(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.ask(0)
		h.on(func(_ context.Context, verb virtual.Verb, _ string) error {
			if verb == virtual.WriteScale && h.replicas("web") > 0 {
				return apierrors.NewBadRequest("denied by a webhook")
			}
			return nil
		})
		h.add(shop, "web", mayRest)
		h.start()
		expect(h, "reason", h.decision("web").Reason, hpav2.ReasonUpdateFailed)
		h.Resize(shop, "web", 0)
		h.ask(3)
		h.until(30)
		expect(h, "reason", h.decision("web").Reason, hpav2.ReasonScalingDisabled)
	})
}
