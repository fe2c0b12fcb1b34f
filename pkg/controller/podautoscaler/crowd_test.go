package podautoscaler_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// The tests in this file have more work than the limits allow, and say who goes first.

// addTenants adds namespaces with one HPA each, whose names start with "tenant".
func (h *harness) addTenants(count int, edits ...edit) {
	for i := range count {
		h.add(fmt.Sprint("tenant-", i), fmt.Sprint("tenant-", i), edits...)
	}
}

// swing stays within tolerance of two replicas, and makes a real change in every period.
func (h *harness) swing() int64 { return 1900 + 200*int64(time.Since(h.began)/(15*time.Second)%2) }

func TestSlowAPIMakesHPAsLateAndNoneFail(t *testing.T) {
	const hpas, latency = 300, 3 * time.Second
	// Each of stock's workers has one query in flight.
	stockCycle := hpas * latency / time.Duration(virtual.Options().Workers)
	for name, c := range map[string]struct {
		add     func(h *harness, name string)
		request string
	}{
		"an adapter": {func(h *harness, name string) { h.add(shop, name) }, ""},
		"resource usage that no list can share": {func(h *harness, name string) {
			h.addPods(shop, name, 2)
			h.add(shop, name, onMemory)
		}, "usage app="},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(h *harness) {
				h.options.Phase = schedule.Phase
				h.options.Features.SelectionStrategy = false
				h.answerWith(func(ctx context.Context, _ string) (int64, error) { return 4000, wait(ctx, latency) })
				h.listWith(func(ctx context.Context, pods []*corev1.Pod) ([]podMetrics, error) {
					if len(pods) > 2 {
						return nil, nil
					}
					return using("100Mi", pods), wait(ctx, latency)
				})
				for i := range hpas {
					c.add(h, fmt.Sprint("app-", i))
				}
				h.start()
				h.until(int(stockCycle.Seconds()))
				for i := range hpas {
					expect(h, "replicas", h.replicas(fmt.Sprint("app-", i)), 4)
				}
				h.until(600)
				expect(h, "events", slices.Compact(h.reasons()), []string{"SuccessfulRescale"})
				for i := range hpas {
					if gap := h.longestGap(fmt.Sprint(c.request, "app-", i), 150, 600); gap > stockCycle {
						h.Fatalf("app-%d waited %s", i, gap)
					}
				}
			})
		})
	}
}

func TestSyncsThatHangDelayTheNextWaveOnlyBriefly(t *testing.T) {
	inBubble(t, func(h *harness) {
		for i := range 1000 {
			h.add(noisy, fmt.Sprint("hung-", i))
		}
		h.add(shop, "web")
		h.answerWith(func(ctx context.Context, metric string) (int64, error) {
			if metric == "web" {
				return 5000, nil
			}
			return 0, wait(ctx, time.Hour)
		})
		h.start()
		h.until(1)
		expect(h, "queries", h.times("web"), []time.Duration{250 * time.Millisecond})
	})
}

func TestLateListsCauseNoFloodOfOwnQueries(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.options.Phase = func(namespace string) time.Duration { return schedule.Phase(namespace) % time.Second }
		for i := range 64 * 5 {
			namespace, name := fmt.Sprint("team-", i/5), fmt.Sprint("app-", i)
			h.addPods(namespace, name, 2)
			h.add(namespace, name, onMemory)
		}
		h.start()
		h.until(14)
		h.listWith(func(ctx context.Context, pods []*corev1.Pod) ([]podMetrics, error) {
			return using("50Mi", pods), wait(ctx, 3*time.Second)
		})
		// Stock's five workers would take 39 s even for these 64 lists.
		h.until(14 + 39)
		queries := h.usageQueries()
		expect(h, "all shared lists were sent", queries[""] >= 2*64, true)
		delete(queries, "")
		if len(queries) > 64 {
			h.Errorf("%d HPAs sent a query of their own", len(queries))
		}
	})
}

func TestQueryThatFailsUnsentIsSentInTheEnd(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addTenants(60)
		h.answerWith(func(ctx context.Context, _ string) (int64, error) { return 0, wait(ctx, time.Hour) })
		h.start()
		h.until(130)
		for i := range 60 {
			name := fmt.Sprint("tenant-", i)
			expect(h, "reason", h.HPAs.Get(name, name).Status.LastScaleDecision.Reason, hpav2.ReasonInvalidMetrics)
		}
		const stockRound = 60 * time.Minute / 5
		h.until(2400)
		for i := range 60 {
			if gap := h.longestGap(fmt.Sprint("tenant-", i), 0, 2400); gap > stockRound {
				h.Errorf("tenant-%d was not asked about for %s", i, gap)
			}
		}
	})
}

func TestCountThatWaitsBehindAHungWebhookSaysSo(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addNumbered(100)
		h.start()
		h.on(func(ctx context.Context, verb virtual.Verb, _ string) error {
			if verb == virtual.WriteScale {
				return wait(ctx, time.Hour)
			}
			return nil
		})
		h.ask(5)
		h.until(55)
		for i := range 100 {
			status := h.HPAs.Get(shop, fmt.Sprint("app-", i)).Status
			expect(h, "reason", status.LastScaleDecision.Reason, hpav2.ReasonUpdateFailed)
			expect(h, "counts", []int32{status.CurrentReplicas, status.DesiredReplicas}, []int32{2, 5})
			able := status.Conditions[0]
			expect(h, "condition", []string{string(able.Type), able.Reason}, []string{string(autoscalingv2.AbleToScale), "FailedUpdateScale"})
		}
		h.on(func(context.Context, virtual.Verb, string) error { return nil })
		h.until(110)
		for i := range 100 {
			expect(h, "reason afterwards", h.decision(fmt.Sprint("app-", i)).Reason, hpav2.ReasonWithinTolerance)
		}
	})
}

func TestZeroAndRescalesGoBeforeOtherNamespacesValues(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.options.Phase = schedule.Phase
		h.addTenants(600)
		h.addNumbered(50)
		h.add("idle", "idle", mayRest)
		h.answerWith(func(_ context.Context, metric string) (int64, error) {
			switch changed := time.Since(h.began) > 120*time.Second; {
			case changed && metric == "idle":
				return 0, nil
			case changed && strings.HasPrefix(metric, "app-"):
				return 6000, nil
			default:
				return h.swing(), nil
			}
		})
		h.start()
		h.until(136)
		expect(h, "the idle target", h.Scale("idle", "idle").Spec.Replicas, 0)
		for i := range 50 {
			expect(h, "the status of a rescale", h.HPAs.Get(shop, fmt.Sprint("app-", i)).Status.DesiredReplicas, 6)
		}
	})
}

func TestEndlessRescalesLeaveRoomForOtherStatuses(t *testing.T) {
	for name, c := range map[string]struct {
		refused bool
		// replicas is what the other HPAs ask for in each second.
		replicas func(second int64) int64
	}{
		"HPAs that flap":            {false, func(second int64) int64 { return 3 + 5*(second%2) }},
		"statuses that are refused": {true, func(int64) int64 { return 5 }},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(h *harness) {
				h.options.APIQPS, h.options.APIBurst = 2, 3
				h.addTenants(10, every(1))
				h.add(shop, "web")
				h.answerWith(func(_ context.Context, metric string) (int64, error) {
					if metric == "web" {
						return 2000, nil
					}
					return 1000 * c.replicas(int64(time.Since(h.began).Seconds())), nil
				})
				h.on(func(_ context.Context, verb virtual.Verb, name string) error {
					if c.refused && verb == virtual.WriteStatus && name != "web" {
						return apierrors.NewBadRequest("denied by a policy")
					}
					return nil
				})
				h.start()
				h.until(300)
				h.editWeb(atMost(7))
				h.until(315)
				expect(h, "generation", h.decision("web").ObservedGeneration, 2)
			})
		})
	}
}

func TestStatusesThatHangDoNotHideANeighborsRescale(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addNumbered(10)
		h.add(shop, "web")
		h.start()
		h.on(func(ctx context.Context, verb virtual.Verb, name string) error {
			if verb == virtual.WriteStatus && name != "web" {
				return wait(ctx, 30*time.Second)
			}
			return nil
		})
		h.answerWith(func(ctx context.Context, metric string) (int64, error) {
			if metric == "web" {
				return 5000, wait(ctx, time.Second)
			}
			return 5000, nil
		})
		h.until(21)
		expect(h, "web's status", h.HPAs.Get(shop, "web").Status.DesiredReplicas, 5)
		h.until(90)
		for i := range 10 {
			expect(h, "a slow status", h.HPAs.Get(shop, fmt.Sprint("app-", i)).Status.DesiredReplicas, 5)
		}
	})
}

func TestExtraSyncsGetWhatRegularOnesLeave(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.options.Phase = schedule.Phase
		h.addTenants(120, every(1))
		h.addNumbered(100)
		h.answerWith(func(ctx context.Context, _ string) (int64, error) { return 2000, wait(ctx, 200*time.Millisecond) })
		h.start()
		h.until(90)
		h.expectGapsAtMost(15500*time.Millisecond, "app", 100, 15, 90)
		h.expectGapsAtMost(2*time.Second, "tenant", 120, 15, 90)
	})
}

func TestSmallChangesGoOldestFirstWhateverTheirNamespace(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.options.Phase = schedule.Phase
		h.addTenants(300)
		h.addNumbered(300)
		h.answerWith(h.creep)
		h.start()
		h.until(300)
		for i := range 300 {
			for _, name := range []string{fmt.Sprint("app-", i), fmt.Sprint("tenant-", i)} {
				// The budget takes a minute for all 600. A change first waits up to a period for its sync, and then for a slot.
				if gap := h.longestGap("write status "+name, 100, 300); gap > 90*time.Second {
					h.Fatalf("%s was not written for %s", name, gap)
				}
			}
		}
	})
}
