package podautoscaler_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// addMany adds HPAs of 10 replicas, spread over that many namespaces, and returns their names with their namespaces.
func (h *harness) addMany(count, namespaces int) map[string]string {
	added := map[string]string{}
	for i := range count {
		name, namespace := fmt.Sprint("app-", i), fmt.Sprint("team-", i%namespaces)
		h.add(namespace, name)
		h.Resize(namespace, name, 10)
		added[name] = namespace
	}
	return added
}

func TestNoCountIsWrittenFromAStaleSample(t *testing.T) {
	for _, namespaces := range []int{1, 1000} {
		inBubble(t, func(h *harness) {
			h.options.Phase = schedule.Phase
			added := h.addMany(1000, namespaces)
			h.ask(10)
			h.start()
			h.until(100)
			h.ask(5)
			h.until(116)
			h.ask(20)

			var lastCut time.Duration
			h.on(func(_ context.Context, verb virtual.Verb, name string) error {
				if verb != virtual.WriteScale {
					return nil
				}
				now, sampled := time.Since(h.began), slices.Max(h.times(name))
				if now-sampled > 15*time.Second {
					h.Errorf("%s is written at %s, from a sample of %s", name, now, sampled)
				}
				if sampled <= 116*time.Second {
					h.with(func() { lastCut = now })
				}
				return nil
			})
			h.until(185)
			if last := locked(h, &lastCut); last > 131*time.Second {
				h.Errorf("the last cut is at %s", last)
			}
			for name, namespace := range added {
				expect(h, name, h.Scale(namespace, name).Spec.Replicas, 20)
			}
		})
	}
}

func TestStaleCountKeepsItsPlace(t *testing.T) {
	for _, namespaces := range []int{1, 100} {
		inBubble(t, func(h *harness) {
			h.options.Phase, h.options.APIQPS, h.options.APIBurst = schedule.Phase, 1, 1
			added := h.addMany(100, namespaces)
			h.ask(10)
			h.start()
			h.until(30)
			h.ask(5)
			h.until(135)

			// A write may go ahead of one whose HPA is just being decided again, but no further.
			firstAsked := func(name string) time.Duration {
				times := h.times(name)
				return times[slices.IndexFunc(times, func(at time.Duration) bool { return at > 30*time.Second })]
			}
			for name := range added {
				ahead := 0
				for other := range added {
					if firstAsked(other) < firstAsked(name) {
						ahead++
					}
				}
				if written := h.times("write scale " + name); len(written) != 1 || written[0] > time.Duration(30+ahead+3)*time.Second {
					h.Errorf("%s, with %d ahead of it, is written at %v", name, ahead, written)
				}
			}
		})
	}
}

func TestScaleUpGoesBeforeAllScaleDowns(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addMany(1000, 1000)
		h.add(shop, "web", every(1))
		h.answerWith(func(_ context.Context, metric string) (int64, error) {
			if metric == "web" && time.Since(h.began) >= 5*time.Second {
				return 9000, nil
			}
			return 2000, nil
		})
		h.start()
		h.until(6)
		queries := h.times("web")
		risen := queries[slices.IndexFunc(queries, func(at time.Duration) bool { return at >= 5*time.Second })]
		expect(h, "scale writes", h.times("write scale web"), []time.Duration{risen})
	})
}

func TestBusyServerGetsTheCountAgainOnlyWhileItIsFresh(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.ask(5)
		h.on(func(_ context.Context, verb virtual.Verb, _ string) error {
			if verb == virtual.WriteScale && time.Since(h.began) < 20*time.Second {
				return apierrors.NewTooManyRequests("busy", 4)
			}
			return nil
		})
		h.start()
		h.until(14)
		h.ask(3)
		h.until(29)
		expect(h, "scale writes", h.seconds("write scale web"), []int{0, 4, 8, 12, 15, 19, 23})
		expect(h, "replicas", h.replicas("web"), 3)
	})
}
