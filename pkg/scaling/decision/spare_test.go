package decision

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/forecast"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// service has pods that share its work, and a target of 1000 for each.
type service struct {
	// Each pod uses idle on top of its share, and burn more for its first two minutes.
	idle, burn int
	// startup is how long a pod is pending.
	startup time.Duration
	// noise is the standard deviation of the work, as a share of it.
	noise float64
}

const (
	usualWork, burstWork = 3000, 10000
	burstDays            = 12
)

// run closes the loop. The burst is from 9 to 10 on each of the first burstDays.
// It returns each day's highest count, and its count just before 9.
func (s service) run(days int, lookAhead time.Duration) (most, ready []int32) {
	spec := fixture.Spec("web", fixture.Resource(corev1.ResourceCPU, fixture.Average("1")))
	spec.MaxReplicas = 1000
	spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{
		ScaleUp: fixture.Rules(0, fixture.PodsPer(100, 15)), ScaleDown: fixture.Rules(300, fixture.PodsPer(100, 15)),
	}
	in := &Input{Spec: NewSpec(&spec, hpav2.LabelSelector, defaults), Replicas: 5}
	in.Spec.LookAhead = lookAhead
	history, random := NewHistory(FromCreation), rand.New(rand.NewPCG(1, 2))
	most, ready = make([]int32, days), make([]int32, days)
	for day := range days {
		for at := 510 * time.Minute; at < 630*time.Minute; at += 30 * time.Second {
			work := float64(usualWork)
			if day < burstDays && at/time.Hour == 9 {
				work = burstWork
			}
			in.Now = epoch.Add(time.Duration(day)*forecast.Day + at)
			in.Began = in.Now
			s.serve(in, int(work*(1+s.noise*random.NormFloat64())))
			d := Decide(in, history)
			history.Advance(in, Assume(d, in.Now))
			in.Replicas = d.Desired
			most[day] = max(most[day], d.Desired)
			if at < 9*time.Hour {
				ready[day] = d.Desired
			}
		}
	}
	return most, ready
}

// serve gives the input its pods and their samples. Its first pods have started already.
func (s service) serve(in *Input, work int) {
	started := in.Now.Add(s.startup)
	if len(in.Pods) == 0 {
		started = in.Now.Add(-time.Hour)
	}
	for len(in.Pods) < int(in.Replicas) {
		pod := readyPod(fmt.Sprint(len(in.Pods)), exact.Int{})
		pod.Phase, pod.Started, pod.ReadyChanged = corev1.PodPending, started, started
		in.Pods = append(in.Pods, pod)
	}
	in.Pods, in.StatusReplicas = in.Pods[:in.Replicas], in.Replicas
	running := 0
	for running < len(in.Pods) && !in.Pods[running].Started.After(in.Now) {
		in.Pods[running].Phase = corev1.PodRunning
		running++
	}
	samples := map[string]Sample{}
	for _, pod := range in.Pods[:running] {
		uses := work/running + s.idle
		if in.Now.Sub(pod.Started) < 2*time.Minute {
			uses += s.burn
		}
		samples[pod.Name] = Sample{Value: exact.Of(uses), Since: in.Now}
	}
	in.Readings = []Reading{{Samples: samples}}
}

func TestLookAheadDoesNotFeedItself(t *testing.T) {
	for _, s := range []service{
		{},
		{idle: 250},
		{idle: 600},
		{idle: 800},
		{burn: 600},
		{idle: 200, burn: 300},
		{idle: 250, startup: 2 * time.Minute},
		{idle: 600, startup: 2 * time.Minute},
		{idle: 600, startup: 4 * time.Minute},
		{idle: 600, startup: time.Minute, noise: 0.03},
	} {
		const days = burstDays + 14
		most, ready := s.run(days, 2*time.Minute)
		onTarget := int32(burstWork / (1000 - s.idle))
		if ready[burstDays-1] < onTarget*3/4 {
			t.Errorf("%+v: it is ready with %v, and the burst takes %d", s, ready, onTarget)
		}
		if slices.Max(most[2:]) > onTarget+onTarget/10+2 {
			t.Errorf("%+v: the days' highest counts are %v, and the burst takes %d", s, most, onTarget)
		}
		plain, _ := s.run(days, 0)
		quiet := slices.Max(plain[burstDays:])
		// The daily pattern ends after four days, and the weekly one after seven.
		if slices.Max(most[burstDays+7:]) > quiet {
			t.Errorf("%+v: the days' highest counts are %v, and %d is enough without a burst", s, most, quiet)
		}
	}
}

func TestOnlyTheCostOfSparePodsIsLeftOut(t *testing.T) {
	type sample struct {
		replicas, pods int32
		total, want    float64
	}
	// Four pods use 3600, and look-ahead has just asked for six more. leastUse is the least that a pod used earlier that day.
	for name, c := range map[string]struct {
		leastUse float64
		samples  []sample
	}{
		"they join and leave":         {900, []sample{{10, 4, 3600, 3600}, {10, 7, 4200, 3600}, {10, 10, 4800, 3600}, {6, 6, 4000, 3600}, {4, 4, 3600, 3600}}},
		"the load needs some":         {900, []sample{{10, 10, 4800, 3600}, {10, 10, 8400, 8000}}},
		"the load needs all":          {900, []sample{{10, 10, 4800, 3600}, {10, 10, 10000, 10000}, {10, 10, 4800, 4800}}},
		"the rise comes as they join": {50, []sample{{10, 10, 6000, 5789}}},
		"the others' samples lag":     {900, []sample{{10, 10, 9000, 3600}, {10, 10, 3600, 3600}}},
		"the count was not written":   {900, []sample{{4, 4, 3600, 3600}, {10, 10, 4800, 4800}}},
	} {
		var s spare
		s = s.after(epoch, demand{4 * c.leastUse, 1000, 4}, 4)
		s = s.after(epoch, demand{3600, 1000, 4}, 4)
		s.await(6)
		for i, next := range c.samples {
			s = s.after(epoch, demand{next.total, 1000, next.pods}, next.replicas)
			if got := math.Round(s.demand()); got != next.want {
				t.Errorf("%s: sample %d gives %g, want %g", name, i, got, next.want)
			}
		}
	}
}

func TestALowIsForgottenAfterTheNextDay(t *testing.T) {
	var low dailyLow
	for _, c := range []struct {
		day         int
		value, want float64
	}{{0, 5, 5}, {0, 1, 1}, {0, 3, 1}, {1, 4, 1}, {2, 6, 4}, {4, 7, 7}} {
		low.add(epoch.AddDate(0, 0, c.day), c.value)
		if low.lowest != c.want {
			t.Errorf("%+v: got %g", c, low.lowest)
		}
	}
}
