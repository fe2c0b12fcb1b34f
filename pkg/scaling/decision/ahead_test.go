package decision

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/forecast"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// burstAfterAnHour is a load that on each of three days went from base to peak an hour after the epoch's time of day.
func burstAfterAnHour(m *Metric, base, peak float64) Load {
	series := &forecast.Series{}
	for at := -3 * forecast.Day; at < 0; at += time.Minute {
		demand := base
		if (at+3*forecast.Day)%forecast.Day/time.Hour == 1 {
			demand = peak
		}
		series.Observe(epoch.Add(at), demand)
	}
	return Load{Key: m.LoadKey(), Series: series}
}

// storyAhead has a queue that is about to go from 4 to a little under 12.
func storyAhead(replicas int32, edit func(*hpav2.HorizontalPodAutoscalerSpec)) *story {
	s := newStory(replicas, func(spec *hpav2.HorizontalPodAutoscalerSpec) {
		spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{
			ScaleUp: fixture.Rules(0, fixture.PodsPer(100, 15)), ScaleDown: fixture.Rules(300, fixture.PodsPer(100, 15)),
		}
		edit(spec)
	})
	s.spec.LookAhead = 2 * time.Minute
	s.history.RestoreLoad(burstAfterAnHour(&s.spec.Metrics[0], 4000, 11500))
	return s
}

func TestLookAheadIsReadyAndWaitsForALateRise(t *testing.T) {
	s := storyAhead(4, func(*hpav2.HorizontalPodAutoscalerSpec) {})
	s.expect(t, 56*time.Minute, 4, "WithinTolerance 4")
	s.expect(t, 57*time.Minute, 4, "LookAhead 12 LookAhead=12")
	s.expect(t, 59*time.Minute, 4, "LookAhead 12 LookAhead=12")
	// The earlier rises may have come at the end of this minute.
	s.expect(t, 60*time.Minute, 4, "LookAhead 12 LookAhead=12")
	s.expect(t, 61*time.Minute, 4, "Stabilized 12 Stabilization=12 until 1h5m0s")
	s.expect(t, 65*time.Minute, 4, "MetricRecommendation 4")
}

func TestPodsThatStartAheadAreNoRecommendation(t *testing.T) {
	in := warmUpInput(fixture.CPU(50), warm(50), warm(50))
	in.Spec.LookAhead, in.Spec.WarmUp, in.Now = 2*time.Minute, 0, epoch.Add(58*time.Minute)
	in.Began = in.Now
	history := NewHistory(FromCreation)
	history.RestoreLoad(burstAfterAnHour(&in.Spec.Metrics[0], 100, 190))
	history.Advance(in, Assume(Decide(in, history), in.Now))
	in.Replicas, in.Now = 4, in.Now.Add(15*time.Second)
	if d := Decide(in, history); d.Selected.Replicas != 4 || d.beyondDoubt() != 2 {
		t.Errorf("the metric keeps %d, of which the window would hold %d; want 4 and 2", d.Selected.Replicas, d.beyondDoubt())
	}
}

func TestLookAheadAmongTheConstraints(t *testing.T) {
	type spec = hpav2.HorizontalPodAutoscalerSpec
	for _, c := range []struct {
		replicas int32
		asks     int
		edit     func(*spec)
		want     string
	}{
		{4, 4, func(s *spec) { s.MaxReplicas = 9 }, "MaxReplicas 9 LookAhead=12 MaxReplicas=9"},
		{4, 4, func(s *spec) { s.Behavior.ScaleUp.Policies[0].Value = 2 }, "PolicyLimited 6 LookAhead=12 ScalingPolicy=6"},
		{4, 4, func(s *spec) { s.Behavior = nil }, "PolicyLimited 8 LookAhead=12 ScalingPolicy=8"},
		{20, 4, func(s *spec) { s.MinReplicas = new(int32(20)) }, "MinReplicas 20 MinReplicas=20"},
		{0, 0, func(s *spec) { s.MinReplicas = new(int32(0)) }, "LookAhead 8 LookAhead=8"},
		{11, 4, func(*spec) {}, "LookAhead 11 LookAhead=11"},
		{4, 30, func(*spec) {}, "MetricRecommendation 30"},
		{4, -1, func(*spec) {}, "InvalidMetrics 4"},
		// The window still holds back the demand that it has not seen for long enough, here 3 replicas of it.
		{2, 5, func(s *spec) { s.Behavior.ScaleUp.StabilizationWindowSeconds = new(int32(3600)) }, "LookAhead 10 Stabilization=2 until 1h0m0s LookAhead=10"},
	} {
		storyAhead(c.replicas, c.edit).expect(t, 58*time.Minute, c.asks, c.want)
	}
}

func TestALoadOutlastsEditsThatKeepItsMetric(t *testing.T) {
	s := storyAhead(4, func(*hpav2.HorizontalPodAutoscalerSpec) {})
	series := s.history.Loads()[0].Series
	s.spec.Metrics[0].Target = exact.Of(500)
	s.expect(t, 58*time.Minute, 4, "LookAhead 24 LookAhead=24")
	s.decide(59*time.Minute, -1)
	if loads := s.history.Loads(); len(loads) != 1 || loads[0].Series != series {
		t.Errorf("after a new target and a failure, the loads are %v", loads)
	}
	s.spec.Metrics[0].Name = "other"
	s.decide(60*time.Minute, 4)
	if loads := s.history.Loads(); len(loads) != 1 || loads[0].Key != "External/other" || loads[0].Series == series {
		t.Errorf("with another metric, the loads are %v", loads)
	}
	s.spec.LookAhead = 0
	s.decide(61*time.Minute, 4)
	if loads := s.history.Loads(); loads != nil {
		t.Errorf("without look-ahead, the loads are %v", loads)
	}
}

func TestOnlyTheFirstMetricsLearn(t *testing.T) {
	metrics := []autoscalingv2.MetricSpec{fixture.External("latency", fixture.Value("1"))}
	for i := range 1000 {
		metrics = append(metrics, fixture.External(fmt.Sprint(i), fixture.Average("1")))
	}
	spec := fixture.Spec("web", metrics...)
	in := &Input{Spec: NewSpec(&spec, hpav2.LabelSelector, defaults), Replicas: 1, Now: epoch, Began: epoch, Readings: make([]Reading, len(metrics))}
	in.Spec.LookAhead = time.Minute
	history := NewHistory(FromCreation)
	history.Advance(in, Assume(Decide(in, history), epoch))
	if loads := history.Loads(); len(loads) != 32 || loads[31].Key != "External/31" {
		t.Errorf("there are %d loads", len(loads))
	}
}

func TestLookAheadSizesByTodaysRequests(t *testing.T) {
	for percent, want := range map[int32]int32{50: 6, 100: 3} {
		in := warmUpInput(fixture.CPU(percent), warm(50), warm(50))
		in.Spec.LookAhead, in.Now = 2*time.Minute, epoch.Add(58*time.Minute)
		in.Loads = []Load{burstAfterAnHour(&in.Spec.Metrics[0], 100, 290)}
		if got := Decide(in, nil).LookAhead.Replicas; got != want {
			t.Errorf("at %d%% of 100m: got %d, want %d", percent, got, want)
		}
		for _, pod := range in.Pods {
			pod.Containers[0].Requests[0].Amount = exact.Of(50)
		}
		if got := Decide(in, nil).LookAhead.Replicas; got != 2*want {
			t.Errorf("at %d%% of 50m: got %d, want %d", percent, got, 2*want)
		}
	}
}

// Keys are stored, so they must not change.
func TestWhichMetricsLearnAndTheirKeys(t *testing.T) {
	selected := fixture.External("queue", fixture.Average("1"))
	selected.External.Metric.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"b": "2", "a": "1"}}
	object := fixture.Object("hits", fixture.Average("1"))
	object.Object.DescribedObject = autoscalingv2.CrossVersionObjectReference{APIVersion: "v1", Kind: "Service", Name: "web"}
	var keys []string
	for _, spec := range []autoscalingv2.MetricSpec{
		fixture.CPU(50), fixture.Container("app", corev1.ResourceCPU, fixture.Average("1")), fixture.Pods("rps", "1"), selected, object,
		fixture.Resource(corev1.ResourceMemory, fixture.Utilization(50)), fixture.External("latency", fixture.Value("1")), fixture.Object("latency", fixture.Value("1")),
	} {
		if m := newMetric(&spec); m.Learns() {
			keys = append(keys, m.LoadKey())
		}
	}
	want := []string{"Resource/cpu", "ContainerResource/cpu of app", "Pods/rps", "External/queue{a=1,b=2}", "Object/hits of Service/web"}
	if !slices.Equal(keys, want) {
		t.Errorf("got %q, want %q", keys, want)
	}
	long := func(end int) string { return (&Metric{Name: fmt.Sprint(strings.Repeat("é", 200), end)}).LoadKey() }
	if len(long(1)) > 253 || long(1) == long(2) {
		t.Errorf("long names have the keys %q and %q", long(1), long(2))
	}
}

func TestLookAheadOnlyRaisesWithinTheLimits(t *testing.T) {
	burst := burstAfterAnHour(&Metric{}, 100, 1000).Series
	raised := false
	rapid.Check(t, func(t *rapid.T) {
		in, history := drawSync(t, drawSpec(t))
		in.Now = epoch.Add(58 * time.Minute)
		plain := Decide(in, history)
		in.Spec.LookAhead = 2 * time.Minute
		for i := range in.Spec.Metrics {
			history.RestoreLoad(Load{Key: in.Spec.Metrics[i].LoadKey(), Series: burst.Clone()})
		}
		ahead := Decide(in, history)
		greedy := draft{Decision: new(*plain), past: *history, now: in.Now}
		greedy.past.catchUp(in)
		greedy.Desired = in.Spec.Max
		limit := max(plain.Desired, in.Spec.Min, greedy.limitStep().Replicas)
		if ahead.Desired < plain.Desired || ahead.Desired > limit {
			t.Errorf("it takes %d to %d, and the limit is %d", plain.Desired, ahead.Desired, limit)
		}
		raised = raised || ahead.Desired > plain.Desired
	})
	if !raised {
		t.Error("it never raised a count")
	}
}
