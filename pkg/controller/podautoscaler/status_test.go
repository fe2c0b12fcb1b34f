package podautoscaler_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/component-base/metrics/legacyregistry"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// shown returns the stored value of an External metric, in thousandths for each of two replicas.
func (h *harness) shown(name string) int64 {
	return h.HPAs.Get(shop, name).Status.CurrentMetrics[0].External.Current.AverageValue.MilliValue()
}

// creep rises by 0.1% of the target in every period.
func (h *harness) creep(context.Context, string) (int64, error) {
	return 2000 + 2*int64(time.Since(h.began)/(15*time.Second)), nil
}

func (h *harness) addNumbered(count int) {
	for i := range count {
		h.add(shop, fmt.Sprint("app-", i))
	}
}

func TestSmallClusterShowsEverySmallMove(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addNumbered(150)
		h.answerWith(h.creep)
		h.start()
		for at := 31; at < 200; at += 15 {
			h.until(at)
			want, _ := h.creep(h.Context(), "")
			for i := range 150 {
				expect(h, "value", h.shown(fmt.Sprint("app-", i)), want/2)
			}
		}
	})
}

func TestRealMovesGoFirstAndSmallOnesShareABudget(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.addNumbered(600)
		h.answerWith(h.creep)
		h.options.MetricsQPS = 10_000
		h.start()
		writes := func() (count int) {
			for i := range 600 {
				written := h.times(fmt.Sprint("write status app-", i))
				count += len(written)
				if age := time.Since(h.began) - slices.Max(written); age > 75*time.Second {
					h.Errorf("app-%d was last written %s ago", i, age)
				}
			}
			return count
		}
		h.until(100)
		before := writes()
		h.until(200)
		if got := writes() - before; got < 990 || got > 1010 {
			h.Errorf("%d writes in 100 s, want 10 a second", got)
		}

		// The first hundred move by 6% of their target.
		h.answerWith(func(ctx context.Context, metric string) (int64, error) {
			var i int64
			if _, err := fmt.Sscanf(metric, "app-%d", &i); err == nil && i < 100 {
				return 1880, nil
			}
			return h.creep(ctx, metric)
		})
		h.until(214)
		for i := range 100 {
			expect(h, "value", h.shown(fmt.Sprint("app-", i)), 940)
		}
	})
}

func TestRescalesSurviveCoalescedWritesAndARestart(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web", every(1))
		h.answerWith(func(context.Context, string) (int64, error) {
			return 1000 * (3 + 5*int64(min(time.Since(h.began)/time.Second, 40)%2)), nil
		})
		h.on(func(ctx context.Context, verb virtual.Verb, _ string) error {
			if verb == virtual.WriteStatus {
				return wait(ctx, 4500*time.Millisecond)
			}
			return nil
		})
		h.start()
		h.until(60)
		events := h.TakeEvents()
		if last := events[len(events)-1].Message; !strings.HasPrefix(last, "New size: 3; ") || !strings.HasSuffix(last, "; value: 375m; target: 1") {
			h.Errorf("the last event is %q", last)
		}
		h.ask(13)
		h.start()
		h.until(70)

		rescales := h.HPAs.Get(shop, "web").Status.RecentRescales
		var got []string
		for _, r := range rescales {
			got = append(got, fmt.Sprintf("%.0f:%d>%d", r.Time.Sub(h.began).Seconds(), r.From, r.To))
		}
		expect(h, "rescales", strings.Join(got, " "), "60:3>13 40:8>3 39:3>8 38:8>3 37:3>8 36:8>3 35:3>8 34:8>3 33:3>8 32:8>3")
		m := rescales[0].Metric
		expect(h, "the newest", []string{string(rescales[0].Reason), m.Name, m.Current.AverageValue.String(), m.Target.AverageValue.String()},
			[]string{string(hpav2.ReasonMetricRecommendation), "web", "4334m", "1"})
	})
}

// seriesOf returns the series that name the HPA, each as its name without the prefix, any reason, and its value.
func (h *harness) seriesOf(name string) (series []string) {
	families, err := legacyregistry.DefaultGatherer.Gather()
	if err != nil {
		h.Fatal(err)
	}
	for _, family := range families {
		for _, m := range family.Metric {
			labels := map[string]string{}
			for _, label := range m.Label {
				labels[label.GetName()] = label.GetValue()
			}
			if labels["hpa_name"] == name {
				short := strings.TrimPrefix(family.GetName(), "horizontal_pod_autoscaler_controller_")
				series = append(series, fmt.Sprintf("%s{%s} %.0f", short, labels["reason"], m.Gauge.GetValue()))
			}
		}
	}
	return series
}

func TestSeriesOfAnHPAEndWithIt(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.start()
		h.answerWith(down)
		h.until(30)
		expect(h, "series", h.seriesOf("web"), []string{
			"decision_reason{InvalidMetrics} 1", "desired_replicas{} 2", "invalid_metrics{} 1",
			fmt.Sprint("last_success_timestamp_seconds{} ", h.began.Unix()), "unowned_pods{} 0",
		})
		h.HPAs.Delete(shop, "web")
		h.until(31)
		expect(h, "series after deletion", h.seriesOf("web"), nil)
	})
}
