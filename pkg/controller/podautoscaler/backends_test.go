package podautoscaler_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
)

// The tests in this file have an adapter that can bear only so much.

var errBackend = errors.New("the backend did not answer")

// runCrowd lets that many HPAs ask for 4 replicas through the backend. It returns the share of the queries that failed.
func (h *harness) runCrowd(hpas, namespaces, scaledBy int, backend func(ctx context.Context, metric string) error) (failedShare float64) {
	var queries, failed atomic.Int64
	h.options.Phase = schedule.Phase
	added := h.addMany(hpas, namespaces)
	h.answerWith(func(ctx context.Context, metric string) (int64, error) {
		queries.Add(1)
		err := backend(ctx, metric)
		if err != nil {
			failed.Add(1)
		}
		return 4000, err
	})
	h.start()
	h.until(scaledBy)
	for name, namespace := range added {
		if h.Scale(namespace, name).Spec.Replicas != 4 {
			h.Fatalf("%s has not scaled after %d s", name, scaledBy)
		}
	}
	h.until(scaledBy + 240)
	return float64(failed.Load()) / float64(queries.Load())
}

func TestBackendThatSlowsWithEachQueryFailsNone(t *testing.T) {
	for _, cost := range []time.Duration{50 * time.Millisecond, 150 * time.Millisecond, 400 * time.Millisecond} {
		for _, namespaces := range []int{1, 300} {
			// The others are answered from a cache, which makes the backend look larger than it is.
			for suffix, mayFail := range map[string]float64{"": 0, "7": 0.005} {
				inBubble(t, func(h *harness) {
					var inFlight atomic.Int64
					failed := h.runCrowd(300, namespaces, 16+int(300*cost/time.Second), func(ctx context.Context, metric string) error {
						if !strings.HasSuffix(metric, suffix) {
							return nil
						}
						defer inFlight.Add(-1)
						takes := cost * time.Duration(inFlight.Add(1))
						if err := wait(ctx, min(takes, 3*time.Second)); err != nil || takes > 3*time.Second {
							return errBackend
						}
						return nil
					})
					if failed > mayFail {
						h.Errorf("%.2f%% failed at %s each, in %d namespaces, for names that end in %q", 100*failed, cost, namespaces, suffix)
					}
				})
			}
		}
	}
}

func withQuota(perSecond int) func(context.Context, string) error {
	quota := rate.NewLimiter(rate.Limit(perSecond), perSecond)
	return func(ctx context.Context, _ string) error {
		if !quota.Allow() {
			return errBackend
		}
		return wait(ctx, 20*time.Millisecond)
	}
}

func TestBackendWithAQuotaFailsNextToNone(t *testing.T) {
	inBubble(t, func(h *harness) {
		if failed := h.runCrowd(600, 20, 67, withQuota(25)); failed > 0.01 {
			h.Errorf("%.1f%% of the queries failed", 100*failed)
		}
	})
}

func TestQuotaBelowStocksRateHasNoLastingLosers(t *testing.T) {
	inBubble(t, func(h *harness) { h.runCrowd(200, 20, 300, withQuota(10)) })
}

func TestQuickBackendKeepsThePeriodThoughSomeQueriesAlwaysFail(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.options.Phase = schedule.Phase
		h.addMany(1500, 15)
		h.answerWith(func(ctx context.Context, metric string) (int64, error) {
			if strings.HasSuffix(metric, "7") {
				return 0, errBackend
			}
			return 10_000, wait(ctx, 100*time.Millisecond)
		})
		h.start()
		// The first failure of each could be one of overload.
		h.until(240)
		h.expectGapsAtMost(16*time.Second, "app", 1500, 180, 240)
	})
}

func TestHealthyHPAsBesideHungOnesAreAtMostAPeriodLate(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.options.Phase = schedule.Phase
		h.addMany(100, 5)
		h.addTenants(200)
		h.answerWith(func(ctx context.Context, metric string) (int64, error) {
			if strings.HasPrefix(metric, "tenant") && time.Since(h.began) > 40*time.Second {
				return 0, wait(ctx, time.Hour)
			}
			return 2000, wait(ctx, 5*time.Millisecond)
		})
		h.start()
		h.until(400)
		h.expectGapsAtMost(30*time.Second, "app", 100, 30, 400)
	})
}
