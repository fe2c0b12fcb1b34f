package assess

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

const day = 24 * time.Hour

var shared = fixture.External("requests", fixture.Average("1"))

func TestSwings(t *testing.T) {
	for _, c := range []struct {
		name   string
		counts []int32
		want   int
	}{
		{"none", nil, 0},
		{"a rise in steps", []int32{2, 4, 8, 16}, 1},
		{"a rise with setbacks", []int32{20, 30, 28, 40, 37, 50}, 1},
		{"a spike", []int32{2, 4, 8, 5, 2}, 2},
		{"a small count", []int32{2, 3, 2, 3}, 3},
		{"a wiggle", []int32{10, 11, 10, 12, 10, 11}, 0},
		{"a worker that sleeps", []int32{0, 1, 0, 1, 0, 1}, 0},
	} {
		if got := swings(c.counts); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}

func TestADailyLoadDoesNotFlap(t *testing.T) {
	for _, peak := range []float64{3, 8, 40, 300} {
		random, l := rand.New(rand.NewPCG(1, uint64(peak))), newLoop(shared, 1, 1000, nil)
		for l.elapsed() < 3*day {
			load := peak * (0.55 - 0.45*math.Cos(2*math.Pi*float64(l.elapsed())/float64(day)))
			// A job doubles the load for five minutes of each hour.
			if l.elapsed()%time.Hour < 5*time.Minute {
				load *= 2
			}
			l.sync(load * (1 + 0.03*random.NormFloat64()))
			if l.elapsed()%(5*time.Minute) != 0 {
				continue
			}
			for source, h := range l.histories() {
				if cause := h.flaps(l.clock.Now()); cause != "" {
					t.Fatalf("at a peak of %v, after %s, by its %s: %s", peak, l.elapsed(), source, cause)
				}
			}
		}
	}
}

func TestFlapping(t *testing.T) {
	bursts := func(l *loop) {
		if l.elapsed()%(8*time.Minute) < time.Minute {
			l.sync(8)
		} else {
			l.sync(2)
		}
	}
	resets := func(l *loop) {
		if l.elapsed()%(3*time.Minute) == 0 {
			l.replicas = 4
		}
		l.sync(8)
	}
	for want, sync := range map[string]func(*loop){"swings between 2 and 8": bursts, "set to 8 again and again": resets} {
		l := newLoop(shared, 2, 10, nil)
		for l.elapsed() < 40*time.Minute {
			sync(l)
		}
		for source, h := range l.histories() {
			if got := h.flaps(l.clock.Now()); !strings.Contains(got, want) {
				t.Errorf("by its %s: got %q, want %q", source, got, want)
			}
			if got := h.flaps(l.clock.Now().Add(flapWindow)); got != "" {
				t.Errorf("by its %s, once it has stopped: %s", source, got)
			}
		}
	}
}

func TestResetsInTheStatus(t *testing.T) {
	l := newLoop(shared, 8, 10, nil)
	l.sync(8)
	for over, want := range map[time.Duration]string{10 * time.Minute: undone(8), 3 * time.Hour: ""} {
		now := l.clock.Now()
		l.hpa.Status.RecentInterventions = []hpav2.Intervention{{
			Type: hpav2.InterventionScaledByOther, From: 8, To: 2, Count: new(int32(5)), FirstTime: new(metav1.NewTime(now.Add(-over))), Time: metav1.NewTime(now),
		}}
		if got := l.subject().fights(); got != want {
			t.Errorf("five in %s: got %q, want %q", over, got, want)
		}
	}
}

func TestRunaway(t *testing.T) {
	onePod := &hpav2.HorizontalPodAutoscalerBehavior{ScaleUp: fixture.Rules(0, fixture.PodsPer(1, 15))}
	spike := func(total float64) func(*loop) float64 {
		return func(l *loop) float64 { return total / float64(l.replicas) }
	}
	ramp := func(growthPerHour, end float64) func(*loop) float64 {
		return func(l *loop) float64 {
			return min(2*math.Pow(growthPerHour, l.elapsed().Hours()), end) / float64(l.replicas)
		}
	}
	for _, c := range []struct {
		name     string
		behavior *hpav2.HorizontalPodAutoscalerBehavior
		value    func(*loop) float64
		marked   bool
	}{
		{"the same in every pod", nil, func(*loop) float64 { return 1.4 }, true},
		{"a spike beyond the maximum", nil, spike(30), false},
		{"a spike, one pod at a time", onePod, spike(22.5), false},
		{"a steep rise that goes on", nil, ramp(1000, 100), false},
		{"a slow rise that ends just beyond the maximum", nil, ramp(1.6, 22.4), false},
	} {
		l, marked := newLoop(fixture.Resource(corev1.ResourceMemory, fixture.Average("1Gi")), 2, 20, c.behavior), map[string]string{}
		for l.elapsed() < 6*time.Hour {
			l.sync(c.value(l))
			for source, h := range l.histories() {
				if s := l.subject(); s.d.Current == 20 && s.d.Selected.Reason == hpav2.MetricAboveTarget && marked[source] == "" {
					marked[source] = s.ranAway(h, 0)
				}
			}
		}
		if len(marked) != 2 {
			t.Errorf("%s: it was never above its target at its maximum", c.name)
		}
		for source, cause := range marked {
			if (cause != "") != c.marked {
				t.Errorf("%s, by its %s: got %q", c.name, source, cause)
			}
		}
	}
}

func TestAQueueGetsTimeToDrain(t *testing.T) {
	for drainedPerHour, want := range map[float64]string{0: "queue did not fall from 2 pods to 20", 1: ""} {
		l, got := newLoop(fixture.External("queue", fixture.Value("1")), 2, 20, nil), ""
		for l.elapsed() < time.Hour && got == "" {
			l.sync(1.5 - drainedPerHour*l.elapsed().Hours())
			if l.in.Replicas == 20 {
				got = l.subject().morePodsDoNotHelp(t.Context(), l.histories()["status"])
			}
		}
		if got != want {
			t.Errorf("draining at %v: got %q, want %q", drainedPerHour, got, want)
		}
	}
}

func TestKEDAPutsItsTargetToSleep(t *testing.T) {
	l := newLoop(shared, 1, 10, nil)
	l.hpa.OwnerReferences = []metav1.OwnerReference{{APIVersion: "keda.sh/v1alpha1"}}
	l.sync(1)
	now := l.clock.Now()
	for change, want := range map[[2]int32]string{{0, 1}: "", {1, 0}: "", {8, 2}: undone(8)} {
		l.hpa.Status.RecentInterventions = []hpav2.Intervention{{
			Type: hpav2.InterventionScaledByOther, From: change[0], To: change[1],
			Count: new(int32(5)), FirstTime: new(metav1.NewTime(now.Add(-10 * time.Minute))), Time: metav1.NewTime(now),
		}}
		if got := l.subject().flapping(nil); got != want {
			t.Errorf("from %d to %d: got %q, want %q", change[0], change[1], got, want)
		}
	}
	l.hpa.Status.RecentInterventions = nil
	woken := step{at: now, from: 1, to: 4}
	if got := l.subject().flapping(history{woken, woken, woken}); !strings.Contains(got, "KEDA or another tool undoes it") {
		t.Errorf("after three wakes: %q", got)
	}
}

func TestRemarkOnLookAhead(t *testing.T) {
	l := newLoop(shared, 14, 20, nil)
	l.settings.Spec.LookAhead = time.Minute
	l.sync(5)
	if got := l.subject().Remark(); got != "the load calls for 5 replicas now; look-ahead may keep more" {
		t.Errorf("without a decision: %q", got)
	}
	l.hpa.Status.LastScaleDecision = &hpav2.ScaleDecision{Reason: hpav2.ReasonLookAhead}
	if got := l.subject().Remark(); got != "look-ahead expects a rise" {
		t.Errorf("with a decision: %q", got)
	}
}
