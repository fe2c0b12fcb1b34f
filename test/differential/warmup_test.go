package differential

import (
	"fmt"
	"testing"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
)

// hotRollout replaces four pods with ones that use four times their target for three minutes after they are ready.
func hotRollout(signal signal, startup time.Duration, surge float64) scenario {
	return scenario{
		Incident: rollingUpdate, Signal: signal, Replicas: 4, Growth: 1, Size: surge,
		Pending: 5 * time.Second, Startup: startup, StartupCPU: 200, Limit: 10000, Burn: 3 * podTarget, BurnFor: 3 * time.Minute,
	}
}

// newWarmedUp has a warm-up that lasts from a container's start to the end of its burn.
func (s scenario) newWarmedUp() *side {
	ours, warmUp := newOurs(), s.Startup+s.BurnFor
	if s.Signal == requestsSignal {
		// A Pods metric does not say what time its value covers.
		warmUp += 2 * scrapeInterval
	}
	ours.editHPA(func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Annotations = map[string]string{annotations.WarmUpSeconds: fmt.Sprint(warmUp.Seconds())}
	})
	return ours
}

func countsOf(course []moment) (lowest, highest int) {
	lowest = course[0].spec
	for _, m := range course {
		lowest, highest = min(lowest, m.spec), max(highest, m.spec)
	}
	return lowest, highest
}

func TestWarmUpKeepsARolloutAtItsCount(t *testing.T) {
	byDefault, recreate := hotRollout(cpuSignal, 30*time.Second, 0.25), hotRollout(cpuSignal, 30*time.Second, 0)
	byDefault.Unavailable, recreate.Unavailable = 0.25, 1
	for _, s := range []scenario{
		byDefault, recreate,
		hotRollout(cpuSignal, 30*time.Second, 0.25), hotRollout(cpuSignal, 10*time.Second, 1), hotRollout(cpuSignal, 90*time.Second, 0.25),
		hotRollout(requestsSignal, 30*time.Second, 0.25),
	} {
		stock, ours := s.run(t, newStock), s.run(t, s.newWarmedUp)
		_, stockPeak := countsOf(stock)
		_, plainPeak := countsOf(s.run(t, newOurs))
		lowest, highest := countsOf(ours)
		t.Logf("%s, ready after %s: stock goes to %d, ours to %d without a warm-up and to %d with one", s.Signal, s.Startup, stockPeak, plainPeak, highest)
		if lowest != 4 || highest != 4 || min(stockPeak, plainPeak) < 12 {
			t.Errorf("%+v\n%s", s, sideBySide(stock, ours))
		}
	}
}

func TestWarmUpDoesNotHideALoadThatDoublesInARollout(t *testing.T) {
	for _, c := range []struct {
		name                     string
		startup, doubles, within time.Duration
	}{
		{"as it begins", 30 * time.Second, 0, 30 * time.Second},
		{"with half of the pods replaced", 30 * time.Second, 75 * time.Second, 30 * time.Second},
		{"with one old pod left", 90 * time.Second, 300 * time.Second, 30 * time.Second},
		// Nothing tells load from burn until the first new pod has warmed up.
		{"with every pod warming up", 10 * time.Second, 90 * time.Second, 150 * time.Second},
	} {
		s := hotRollout(cpuSignal, c.startup, 0.25)
		s.Growth, s.GrowthAt = 2, incidentAt+c.doubles
		course := s.run(t, s.newWarmedUp)
		_, highest := countsOf(course)
		soon, last := course[(s.GrowthAt+c.within)/tick], course[len(course)-1]
		t.Logf("%s: %d replicas after %s, at most %d, and %s over target", c.name, soon.spec, c.within, highest, costOf(course).over)
		if soon.spec < 8 || highest > 9 || last.over() {
			t.Errorf("%s:\n%s", c.name, sideBySide(s.run(t, newStock), course))
		}
	}
}
