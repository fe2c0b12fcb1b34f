package podautoscaler_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// scaleByHand sets the count of the Deployment "web".
func (h *harness) scaleByHand(replicas int32) {
	web := h.Deployments.Get(shop, "web")
	web.Spec.Replicas = &replicas
	h.Deployments.Put(web)
	synctest.Wait()
}

// interventions returns those of the HPA "web", with their times in seconds.
func (h *harness) interventions() string {
	var entries []string
	for _, i := range h.HPAs.Get(shop, "web").Status.RecentInterventions {
		entry := fmt.Sprintf("%.0f:%s:%d>%d", i.Time.Sub(h.began).Seconds(), i.Type, i.From, i.To)
		if i.Count != nil {
			entry += fmt.Sprintf("x%d@%.0f", *i.Count, i.FirstTime.Sub(h.began).Seconds())
		}
		entries = append(entries, entry)
	}
	return strings.Join(entries, " ")
}

// steps returns the rescales of the HPA "web", without their times.
func (h *harness) steps() string {
	var steps []string
	for _, r := range h.HPAs.Get(shop, "web").Status.RecentRescales {
		steps = append(steps, fmt.Sprintf("%d>%d", r.From, r.To))
	}
	return strings.Join(steps, " ")
}

// pauseAndScale starts a pause at 10 s, sets 7 replicas within it, and ends it at 40 s.
func (h *harness) pauseAndScale() {
	h.until(10)
	h.annotateWeb(annotations.Paused, "true")
	h.until(20)
	h.scaleByHand(7)
	h.until(40)
	h.annotateWeb(annotations.Paused, "false")
}

func TestAPauseAndAnothersCountAreNoRescales(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", every(1))
		h.start()
		h.pauseAndScale()
		h.until(50)
		h.start()
		h.until(60)
		expect(h, "interventions", h.interventions(), "40:Resumed:7>7 21:ScaledByOther:2>7 10:Paused:2>2")
		expect(h, "rescales", h.steps(), "7>2")
	})
}

func TestAServerThatDropsInterventionsIsNotWrittenToForEver(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.DropInterventions = true
		h.add(shop, "web", every(1))
		h.start()
		h.pauseAndScale()
		h.until(50)
		h.annotateWeb(annotations.Paused, "true")
		h.until(500)
		h.start()
		h.until(1000)
		expect(h, "status writes", h.seconds("write status web"), []int{0, 10, 21, 40, 41, 50})

		h.answerWith(down)
		h.annotateWeb(annotations.Paused, "false", annotations.FallbackReplicas, "6")
		h.until(2000)
		expect(h, "rescales", h.steps(), "2>6 7>2")
		if last := slices.Max(h.seconds("write status web")); last > 1200 {
			h.Errorf("the status was written at %d s, long after the fallback", last)
		}
	})
}

func TestResetsDoNotPushOutTheStory(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", every(1))
		h.start()
		h.pauseAndScale()
		h.until(45)
		h.ask(9)
		h.until(50)
		before := len(h.times("write status web"))
		for second := 100; second <= 3000; second += 100 {
			h.until(second)
			h.scaleByHand(3)
		}
		h.until(3100)
		expect(h, "interventions", h.interventions(), "3001:ScaledByOther:9>3x30@101 40:Resumed:7>7 21:ScaledByOther:2>7 10:Paused:2>2")
		expect(h, "rescales", h.steps(), strings.Repeat("3>9 ", 8)+"2>9 7>2")
		// One tells of the rescale, and one that the count has settled.
		expect(h, "status writes", len(h.times("write status web"))-before, 2*30)

		for i := range 20 {
			h.ask(int64(10 + i))
			h.scaleByHand(3)
			h.until(3110 + 10*i)
		}
		expect(h, "rescales under a changing load", h.steps(), "3>29 3>28 3>27 3>26 3>25 3>24 3>23 3>22 2>9 7>2")

		for i := range 20 {
			h.scaleByHand(int32(4 + i))
			h.until(3310 + 10*i)
		}
		if got := h.interventions(); strings.Count(got, " ") != 9 || !strings.HasSuffix(got, "40:Resumed:7>7 10:Paused:2>2") {
			h.Errorf("after 20 different counts: %s", got)
		}
	})
}

func TestTurnsWithKEDALeaveTheLatestRescales(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", every(1))
		h.ask(20)
		h.start()
		h.until(10)
		h.ask(5)
		for turn := 1; turn <= 12; turn++ {
			h.scaleByHand(0)
			h.until(100 * turn)
			h.scaleByHand(1)
			h.until(100*turn + 50)
		}
		expect(h, "rescales", h.steps()+" ", strings.Repeat("1>5 ", 10))
		expect(h, "interventions", h.interventions(), "1201:ScaledByOther:0>1x12@101 1151:ScaledByOther:5>0x12@11")
	})
}

func TestNoCountIsBlamedOnOthersWithoutProof(t *testing.T) {
	for name, c := range map[string]struct {
		happen func(*harness)
		// answer is what the controller gets for a count that was written.
		answer error
		want   string
	}{
		"a write whose answer was lost": {happen: func(h *harness) { h.ask(5) }, answer: errors.New("connection reset")},
		"a watch that lags": {happen: func(h *harness) {
			h.Deployments.Stall(true)
			h.ask(5)
			h.until(40)
			h.ask(3)
			h.until(70)
			h.Deployments.Stall(false)
		}},
		"a refused write": {happen: func(h *harness) {
			h.on(func(_ context.Context, verb virtual.Verb, name string) error {
				if verb == virtual.WriteScale {
					return apierrors.NewForbidden(schema.GroupResource{}, name, errors.New("frozen"))
				}
				return nil
			})
			h.ask(5)
		}},
		"another target": {happen: func(h *harness) {
			other := h.Deployments.Get(shop, "web")
			other.ObjectMeta, other.Spec.Replicas = meta(shop, "other"), new(int32(6))
			h.Deployments.Put(other)
			h.editWeb(func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.ScaleTargetRef.Name = "other" })
		}},
		"no controller": {want: "10:FoundChanged:2>6", happen: func(h *harness) {
			h.stop()
			h.scaleByHand(6)
			h.stop = h.StartOn(h.server, h.options)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(h *harness) {
				h.AfterWrite = func(_ context.Context, verb virtual.Verb, _ string) error {
					if verb == virtual.WriteScale {
						return c.answer
					}
					return nil
				}
				h.add(shop, "web")
				h.start()
				h.until(10)
				c.happen(h)
				h.until(100)
				expect(h, "interventions", h.interventions(), c.want)
			})
		})
	}
}

func TestAFallbackNamesTheMetricThatFailedFirst(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", func(spec *hpav2.HorizontalPodAutoscalerSpec) {
			spec.Metrics = append(spec.Metrics, fixture.External("lag", fixture.Average("1")))
		})
		h.annotateWeb(annotations.FallbackReplicas, "6")
		h.answerWith(func(ctx context.Context, metric string) (int64, error) {
			if metric == "lag" {
				return down(ctx, metric)
			}
			return 2000, nil
		})
		h.start()
		h.until(100)
		h.answerWith(down)
		h.until(200)
		cause := h.HPAs.Get(shop, "web").Status.RecentRescales[0].InvalidMetric
		expect(h, "cause", []string{cause.Name, string(cause.Reason)}, []string{"lag", "FetchFailed"})
		if message := h.decision("web").Message; !strings.Contains(message, "external metric lag has been invalid for 3m0s") {
			h.Errorf("the message is %q", message)
		}
	})
}

func TestAWriteThatArrivesLateIsNotBlamedOnOthers(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", every(1))
		h.on(failing(errors.New("connection reset"), virtual.WriteScale))
		h.ask(5)
		h.start()
		h.until(1)
		h.ask(2)
		h.until(3)
		h.scaleByHand(5)
		h.ask(5)
		h.until(10)
		h.scaleByHand(7)
		h.ask(7)
		h.until(20)
		expect(h, "interventions", h.interventions(), "11:ScaledByOther:5>7 4:FoundChanged:2>5")
	})
}

func TestAStatusThatWentBackBlamesNobody(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.start()
		h.until(10)
		earlier := h.HPAs.Get(shop, "web").Status
		h.ask(5)
		h.until(40)
		h.changeWeb(func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Status = earlier })
		h.until(100)
		expect(h, "interventions", h.interventions(), "")
	})
}
