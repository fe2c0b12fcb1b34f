package decision

import (
	"fmt"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

var queue = fixture.External("queue", fixture.Average("1"))

// story is one HPA whose only metric asks for a given count at each sync.
type story struct {
	spec     *Spec
	history  *History
	replicas int32
}

func newStory(replicas int32, edit func(*hpav2.HorizontalPodAutoscalerSpec)) *story {
	spec := fixture.Spec("web", queue)
	edit(&spec)
	return &story{NewSpec(&spec, hpav2.LabelSelector, defaults), historyAt(replicas), replicas}
}

// input fails the metric if it is to ask for a negative count.
func (s *story) input(at time.Duration, asks int) *Input {
	in := &Input{Spec: s.spec, Began: epoch.Add(at), Now: epoch.Add(at), Replicas: s.replicas, ScaledToZero: true, Readings: []Reading{{Value: exact.Of(1000 * asks)}}}
	if asks < 0 {
		in.Readings[0].Error = "down"
	}
	return in
}

// decide remembers a decision without applying it.
func (s *story) decide(at time.Duration, asks int) {
	in := s.input(at, asks)
	s.history.Advance(in, Result{Decision: Decide(in, s.history)})
}

func (s *story) expect(t *testing.T, at time.Duration, asks int, want string) {
	t.Helper()
	in := s.input(at, asks)
	d := Decide(in, s.history)
	s.history.Advance(in, Assume(d, in.Now))
	s.replicas = d.Desired
	if got := summary(d); got != want {
		t.Errorf("at %s: got %q, want %q", at, got, want)
	}
}

func summary(d *Decision) string {
	parts := []string{fmt.Sprintf("%s %d", d.Reason(), d.Desired)}
	for _, c := range d.Constraints {
		parts = append(parts, fmt.Sprintf("%s=%d", c.Type, c.Replicas))
		if c.Type == hpav2.ConstraintStabilization {
			parts = append(parts, "until "+c.Until.Sub(epoch).String())
		}
	}
	return strings.Join(parts, " ")
}

func TestConstraintsApplyInOrder(t *testing.T) {
	s := newStory(4, func(spec *hpav2.HorizontalPodAutoscalerSpec) {
		spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{ScaleUp: fixture.Rules(30, fixture.PodsPer(4, 60)), ScaleDown: fixture.Rules(0)}
	})
	s.expect(t, 15*time.Second, 40, "Stabilized 4 Stabilization=4 until 30s")
	s.expect(t, 30*time.Second, 90, "PolicyLimited 8 Stabilization=40 until 45s ScalingPolicy=8")
	s.expect(t, 45*time.Second, 90, "PolicyLimited 8 MaxReplicas=50 ScalingPolicy=8")
	s.expect(t, 89*time.Second, 9, "PolicyLimited 8 ScalingPolicy=8")
	s.expect(t, 90*time.Second, 9, "MetricRecommendation 9")
	s.expect(t, 91*time.Second, 9, "WithinTolerance 9")
	s.expect(t, 92*time.Second, 0, "MinReplicas 1 MinReplicas=1")
}

func TestFromZeroMinReplicasHasTheLastWord(t *testing.T) {
	for asks, want := range map[int]string{
		20: "MinReplicas 10 ScalingPolicy=4 MinReplicas=10", 2: "MinReplicas 10 MinReplicas=10", -1: "MinReplicas 10 MinReplicas=10",
	} {
		newStory(0, func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.MinReplicas = new(int32(10)) }).expect(t, time.Second, asks, want)
	}
}

// No alert fires on what has not failed.
func TestAMetricOfPodsHasNotFailedAtZero(t *testing.T) {
	s := newStory(0, func(spec *hpav2.HorizontalPodAutoscalerSpec) {
		spec.MinReplicas, spec.Metrics = new(int32(0)), append(spec.Metrics, fixture.Pods("rps", "1"))
	})
	for asks, failing := range map[int]int{0: 0, -1: 1} {
		in := s.input(0, asks)
		in.Readings = append(in.Readings, Reading{})
		if r := Assume(Decide(in, s.history), epoch); len(r.Failing()) != failing || r.Failed() != (failing > 0) {
			t.Errorf("got %d failing metrics, want %d", len(r.Failing()), failing)
		}
	}
}

func TestWindowOfZeroHoldsNothing(t *testing.T) {
	s := newStory(8, func(*hpav2.HorizontalPodAutoscalerSpec) {})
	s.spec.Down.Window = 0
	s.expect(t, 0, 2, "MetricRecommendation 2")
}

func TestOnlyAnUnbrokenOutageOfMoreThanHalfTheWindowRestartsIt(t *testing.T) {
	for failing, want := range map[time.Duration]string{
		150 * time.Second: "Stabilized 20 Stabilization=20 until 6m50s", 151 * time.Second: "Stabilized 20 Stabilization=20 until 9m51s",
	} {
		s := newStory(20, func(*hpav2.HorizontalPodAutoscalerSpec) {})
		s.expect(t, 10*time.Second, -1, "InvalidMetrics 20")
		s.decide(110*time.Second, 20)
		s.decide(140*time.Second, -1)
		s.expect(t, 140*time.Second+failing, 2, want)
	}
}

func TestASecondOutageNeitherLengthensNorShortensAHold(t *testing.T) {
	s := newStory(20, func(*hpav2.HorizontalPodAutoscalerSpec) {})
	s.decide(0, -1)
	s.expect(t, 10*time.Minute, 2, "Stabilized 20 Stabilization=20 until 15m0s")
	s.decide(11*time.Minute, -1)
	s.expect(t, 14*time.Minute, 2, "Stabilized 20 Stabilization=20 until 15m0s")
	s.expect(t, 15*time.Minute, 2, "MetricRecommendation 2")
}

func TestAFailedWriteIsNotTakenForAppliedOnARecreatedTarget(t *testing.T) {
	for uid, want := range map[types.UID]int32{"": 9, "recreated": 8} {
		s := newStory(10, func(spec *hpav2.HorizontalPodAutoscalerSpec) {
			spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{ScaleUp: fixture.Rules(0), ScaleDown: fixture.Rules(0, fixture.PodsPer(1, 600))}
		})
		in := s.input(0, 1)
		s.history.Advance(in, Result{Decide(in, s.history), Outcome{Write: Unconfirmed, At: epoch, Error: "timeout"}})
		in = s.input(15*time.Second, 1)
		in.Replicas, in.TargetUID = 9, uid
		if d := Decide(in, s.history); d.Desired != want || (d.Unrecorded != nil) != (uid == "") {
			t.Errorf("with the UID %q: got %d and the rescale %+v, want %d", uid, d.Desired, d.Unrecorded, want)
		}
	}
}

func TestAStoredFailureCountsOnlyForItsMetricAndNotFromTheFuture(t *testing.T) {
	for name, c := range map[string]struct {
		since   time.Duration
		metrics []autoscalingv2.MetricStatus
		reason  string
		due     time.Duration
	}{
		"this metric":    {-time.Minute, []autoscalingv2.MetricStatus{{}}, "FailedGetExternalMetric", 2 * time.Minute},
		"another metric": {-time.Minute, []autoscalingv2.MetricStatus{{Type: queue.Type}, {}}, "FailedGetExternalMetric", 3 * time.Minute},
		"another cause":  {-time.Minute, nil, "AmbiguousSelector", 3 * time.Minute},
		"a fast clock":   {time.Hour, []autoscalingv2.MetricStatus{{}}, "FailedGetExternalMetric", 3 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(2, func(*hpav2.HorizontalPodAutoscalerSpec) {})
			s.spec.Fallback = Fallback{Replicas: 4, After: 3 * time.Minute}
			s.history = HistoryAfter(&hpav2.HorizontalPodAutoscalerStatus{CurrentMetrics: c.metrics, Conditions: []autoscalingv2.HorizontalPodAutoscalerCondition{
				{Type: autoscalingv2.ScalingActive, Status: "False", Reason: c.reason, LastTransitionTime: metav1.NewTime(epoch.Add(c.since))},
			}})
			s.expect(t, 0, -1, "InvalidMetrics 2")
			s.expect(t, c.due-time.Second, -1, "InvalidMetrics 2")
			s.expect(t, c.due, -1, "Fallback 4 Fallback=4")
			// A later failure has a timer of its own.
			s.decide(c.due+time.Second, 4)
			s.expect(t, c.due+2*time.Second, -1, "InvalidMetrics 4")
		})
	}
}

func TestWriteThatFailedButWasAppliedCountsAgainstAPolicy(t *testing.T) {
	for seen, want := range map[int32]string{9: "PolicyLimited 9 ScalingPolicy=9", 5: "PolicyLimited 4 ScalingPolicy=4"} {
		s := newStory(10, func(spec *hpav2.HorizontalPodAutoscalerSpec) {
			spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{ScaleUp: fixture.Rules(0), ScaleDown: fixture.Rules(0, fixture.PodsPer(1, 600))}
		})
		in := s.input(0, 1)
		s.history.Advance(in, Result{Decide(in, s.history), Outcome{Write: Unconfirmed, At: epoch, Error: "timeout"}})
		s.replicas = seen
		s.expect(t, 15*time.Second, 1, want)
	}
}

func TestWithoutAHistoryNothingIsHeld(t *testing.T) {
	s := newStory(8, func(*hpav2.HorizontalPodAutoscalerSpec) {})
	for asks, want := range map[int]string{2: "MetricRecommendation 2", 40: "PolicyLimited 16 ScalingPolicy=16"} {
		if d := Decide(s.input(0, asks), nil); summary(d) != want || !d.NoHistory {
			t.Errorf("got %q, want %q with NoHistory, which is %t", summary(d), want, d.NoHistory)
		}
	}
}

func TestInvalidSpecs(t *testing.T) {
	badSelector := fixture.Pods("rps", "1")
	badSelector.Pods.Metric.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"a": "b,c=d"}}
	mismatched := fixture.Object("hits", fixture.Value("1"))
	mismatched.Object.Target.Type = autoscalingv2.AverageValueMetricType
	spec := fixture.Spec("web", badSelector, mismatched, autoscalingv2.MetricSpec{Type: "Future"})
	in := &Input{Spec: NewSpec(&spec, hpav2.LabelSelector, defaults), Replicas: 3, Readings: make([]Reading, 3)}
	proposals := Decide(in, nil).Proposals
	if len(proposals) != len(spec.Metrics) {
		t.Fatalf("got %d proposals for %d metrics", len(proposals), len(spec.Metrics))
	}
	for _, p := range proposals {
		if p.Reason != hpav2.MetricInvalidSpec || p.Problem == "" {
			t.Errorf("metric %d: %+v", p.Index, p)
		}
	}
}

// BenchmarkLongWindow is a sync of an HPA with a period of 1 s, a window of 1 h and a falling metric.
func BenchmarkLongWindow(b *testing.B) {
	s := newStory(50, func(spec *hpav2.HorizontalPodAutoscalerSpec) {
		spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{ScaleUp: fixture.Rules(0), ScaleDown: fixture.Rules(3600)}
	})
	for at := time.Duration(0); b.Loop(); at += time.Second {
		s.decide(at, 40-int(at/time.Minute)%40)
	}
}
