package decision

import (
	"fmt"
	"slices"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// podUsing is a ready pod that requests 100 of everything, with the age of the pod and of its two containers in seconds.
type podUsing struct {
	uses                           int
	age, app, sidecar, previousRun int32
}

func warm(uses int) podUsing      { return podUsing{uses, 3600, 3600, 3600, 0} }
func fresh(uses int) podUsing     { return podUsing{uses, 100, 100, 100, 0} }
func restarted(uses int) podUsing { return podUsing{uses, 3600, 100, 3600, 3400} }
func looping(uses int) podUsing   { return podUsing{uses, 3600, 100, 3600, 120} }

// warmUpInput has a warm-up of 180 s, and resource samples of the last 15 s.
func warmUpInput(metric autoscalingv2.MetricSpec, pods ...podUsing) *Input {
	spec := fixture.Spec("web", metric)
	in := &Input{
		Spec: NewSpec(&spec, hpav2.LabelSelector, defaults), Began: epoch, Now: epoch,
		Replicas: int32(len(pods)), StatusReplicas: int32(len(pods)), Readings: []Reading{{Samples: map[string]Sample{}}},
	}
	in.Spec.WarmUp = 180 * time.Second
	for i, p := range pods {
		pod := readyPod(fmt.Sprint(i), exact.Int{})
		pod.Containers = []Container{{"app", Requests{{"cpu", exact.Of(100)}, {"memory", exact.Of(100)}}}, {"sidecar", Requests{{Resource: "cpu"}, {Resource: "memory"}}}}
		pod.Started, pod.ReadyChanged = epoch.Add(-seconds(p.age)), epoch.Add(-seconds(min(p.app, p.sidecar)))
		pod.StartDelays, pod.PreviousRun = []int32{p.age - p.app, p.age - p.sidecar}, p.previousRun
		in.Pods = append(in.Pods, pod)
		sample := Sample{Value: exact.Of(p.uses)}
		if in.Spec.Metrics[0].IsResource() {
			sample.Since = epoch.Add(-15 * time.Second)
		}
		in.Readings[0].Samples[pod.Name] = sample
	}
	return in
}

var metricsOfPods = []autoscalingv2.MetricSpec{
	fixture.CPU(50), fixture.Resource(corev1.ResourceMemory, fixture.Utilization(50)),
	fixture.Container("app", corev1.ResourceCPU, fixture.Average("50m")), fixture.Pods("rps", "50m"),
}

func TestWarmUp(t *testing.T) {
	crashedOnce := podUsing{400, 190, 170, 190, 10}
	for name, c := range map[string]struct {
		pods []podUsing
		want int32
	}{
		"a start causes no scale-up":           {[]podUsing{warm(50), warm(50), fresh(400), fresh(400)}, 4},
		"nor does a restart":                   {[]podUsing{warm(50), warm(50), warm(50), restarted(400)}, 4},
		"nor a crash loop beside healthy pods": {[]podUsing{warm(50), warm(50), looping(400), looping(400)}, 4},
		"an overload is not hidden":            {[]podUsing{warm(100), fresh(400), fresh(400), fresh(400)}, 8},
		"new pods that take no load yet":       {[]podUsing{warm(100), warm(100), fresh(0), fresh(0)}, 4},
		"low samples cause no scale-down":      {[]podUsing{warm(45), fresh(0), fresh(0), fresh(0)}, 4},
		"the load has moved to the new pods":   {[]podUsing{warm(0), warm(0), warm(0), fresh(200)}, 4},
		"every pod is new and busy":            {[]podUsing{fresh(400), fresh(400)}, 2},
		"every pod is new and idle":            {[]podUsing{fresh(0), fresh(0)}, 2},
		"every pod has restarted once":         {[]podUsing{restarted(400), restarted(300)}, 2},
		"every new pod has crashed once":       {[]podUsing{crashedOnce, crashedOnce}, 2},
		"every pod keeps crashing":             {[]podUsing{looping(100), looping(100)}, 4},
	} {
		for _, metric := range metricsOfPods {
			if p := Decide(warmUpInput(metric, c.pods...), nil).Proposals[0]; !p.Valid() || p.Replicas != c.want {
				t.Errorf("%s, on a %s metric: got %+v, want %d", name, metric.Type, p, c.want)
			}
		}
	}
}

func TestWarmUpDependsOnTheMetric(t *testing.T) {
	for name, c := range map[string]struct {
		pods []podUsing
		// want is for each of metricsOfPods.
		want [4]int32
	}{
		"the sample reaches back into it": {[]podUsing{{200, 190, 190, 190, 0}}, [4]int32{1, 1, 1, 4}},
		"it is over":                      {[]podUsing{{200, 195, 195, 195, 0}}, [4]int32{4, 4, 4, 4}},
		"only the sidecar has restarted":  {[]podUsing{{200, 3600, 3600, 100, 0}}, [4]int32{4, 4, 4, 4}},
		"the others are idle":             {[]podUsing{warm(0), warm(0), warm(0), fresh(0)}, [4]int32{2, 2, 1, 1}},
	} {
		for i, metric := range metricsOfPods {
			if p := Decide(warmUpInput(metric, c.pods...), nil).Proposals[0]; p.Replicas != c.want[i] {
				t.Errorf("%s, on metric %d: got %+v, want %d", name, i, p, c.want[i])
			}
		}
	}
}

func TestPodsThatAreNotReadyYetCauseNoSecondScaleUp(t *testing.T) {
	for name, c := range map[string]struct {
		warm, unready podUsing
		want          int32
	}{
		"they were added for this overload": {warm(100), fresh(400), 4},
		"the load has doubled again":        {warm(200), fresh(400), 8},
		"the overload has crashed them":     {warm(100), restarted(400), 8},
	} {
		for _, metric := range metricsOfPods {
			in := warmUpInput(metric, c.warm, c.warm, c.unready, c.unready)
			in.Pods[2].Ready, in.Pods[3].Ready = corev1.ConditionFalse, corev1.ConditionFalse
			if p := Decide(in, nil).Proposals[0]; p.Replicas != c.want {
				t.Errorf("%s, on a %s metric: got %d, want %d", name, metric.Type, p.Replicas, c.want)
			}
		}
	}
}

func TestOnlyTheContainerThatStartedIsWarmingUp(t *testing.T) {
	for _, c := range []struct{ app, sidecar, want int32 }{{150, 0, 12}, {50, 900, 4}} {
		pod := podUsing{int(c.app + c.sidecar), 36000, 36000, 60, 35000}
		in := warmUpInput(fixture.CPU(50), pod, pod, pod, pod)
		for name, sample := range in.Readings[0].Samples {
			sample.ByContainer = map[string]exact.Int{"app": exact.Of(c.app), "sidecar": exact.Of(c.sidecar)}
			in.Readings[0].Samples[name] = sample
		}
		if got := Decide(in, nil).Proposals[0].Replicas; got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestBoostedRequestsHideNoOverload(t *testing.T) {
	for _, ready := range []corev1.ConditionStatus{corev1.ConditionFalse, corev1.ConditionTrue} {
		in := warmUpInput(fixture.CPU(50), warm(150), warm(150), warm(150), warm(150), fresh(100), fresh(100))
		for _, pod := range in.Pods[4:] {
			pod.Ready, pod.Containers[0].Requests = ready, Requests{{"cpu", exact.Of(1000)}}
		}
		if got := Decide(in, nil).Proposals[0].Replicas; got < 12 || got > 18 {
			t.Errorf("with Ready %s: got %d, want 12 to 18", ready, got)
		}
	}
}

// A restart is doubtful, and counts in full only where the other pods cannot rule out overload. Warming ones cannot.
func TestRestartedPodsCountBesideThoseThatAreAllWarmingUp(t *testing.T) {
	in := warmUpInput(fixture.CPU(50), fresh(10), podUsing{400, 3600, 200, 3600, 3400})
	in.Pods[1].ReadyChanged = epoch
	if got := Decide(in, nil).Proposals[0].Replicas; got != 9 {
		t.Errorf("got %d, want 9", got)
	}
}

func TestWhileAllPodsWarmUpOnlyWhatAStartCannotExplainCounts(t *testing.T) {
	all := func(pod podUsing, count int) []podUsing { return slices.Repeat([]podUsing{pod}, count) }
	for name, c := range map[string]struct {
		metric autoscalingv2.MetricSpec
		syncs  [][]podUsing
		want   int32
	}{
		"the burn goes on":            {metricsOfPods[0], [][]podUsing{all(fresh(200), 4), all(fresh(215), 4)}, 4},
		"the load doubles":            {metricsOfPods[0], [][]podUsing{all(fresh(200), 4), all(fresh(250), 4)}, 8},
		"it does so little by little": {metricsOfPods[0], [][]podUsing{all(fresh(200), 4), all(fresh(215), 4), all(fresh(250), 4)}, 8},
		"a cache fills":               {metricsOfPods[1], [][]podUsing{all(fresh(200), 4), all(fresh(250), 4)}, 4},
		"a deploy has cut the count":  {metricsOfPods[0], [][]podUsing{all(warm(50), 6), all(fresh(900), 1)}, 6},
	} {
		history := NewHistory(FromCreation)
		var got int32
		for _, pods := range c.syncs {
			in := warmUpInput(c.metric, pods...)
			d := Decide(in, history)
			history.Advance(in, Result{Decision: d})
			got = d.Proposals[0].Replicas
		}
		if got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestAStartIsNoOutage(t *testing.T) {
	for name, c := range map[string]struct {
		pod  podUsing
		want int32
	}{"starting": {fresh(0), 1}, "crashed": {restarted(0), 4}} {
		in := warmUpInput(fixture.Pods("rps", "50m"), c.pod)
		in.Spec.WarmUp, in.Spec.Fallback = 0, Fallback{Replicas: 4}
		in.Pods[0].Ready, in.Readings[0] = corev1.ConditionFalse, Reading{Absent: "no metrics"}
		r := Assume(Decide(in, NewHistory(FromCreation)), epoch)
		if r.Desired != c.want || len(r.Failing()) > 0 != r.FallsBack {
			t.Errorf("%s: got %s, with %d failing", name, summary(r.Decision), len(r.Failing()))
		}
	}
}

func TestWarmUpStartsNoFallback(t *testing.T) {
	in := warmUpInput(fixture.CPU(50), fresh(400), fresh(400))
	in.Spec.Fallback = Fallback{Replicas: 10}
	if d := Decide(in, NewHistory(FromCreation)); d.FallsBack || d.Desired != 2 {
		t.Errorf("got %s", summary(d))
	}
}

func TestOnlyWarmPodsMoveTheCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		metric, uses := rapid.SampledFrom(metricsOfPods).Draw(t, "metric"), rapid.IntRange(0, 200).Draw(t, "warm pods use")
		var pods []podUsing
		for range rapid.IntRange(1, 5).Draw(t, "warm pods") {
			pods = append(pods, warm(uses))
		}
		for _, burn := range rapid.SliceOfN(rapid.IntRange(0, 900), 1, 5).Draw(t, "new pods use") {
			pods = append(pods, fresh(burn))
		}
		in := warmUpInput(metric, pods...)
		got := Decide(in, nil).Proposals[0].Replicas
		allAlike := int32(len(pods)*uses+49) / 50
		if got > max(in.Replicas, allAlike) || got < min(in.Replicas, allAlike) {
			t.Errorf("%d is not between the count and the %d that pods like the warm ones would need", got, allAlike)
		}
	})
}
