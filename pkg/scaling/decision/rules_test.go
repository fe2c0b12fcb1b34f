package decision

import (
	"fmt"
	"slices"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// fleet is a target whose cache shows some pods, which share one sample of the spec's only metric.
type fleet struct {
	spec     *Spec
	history  *History
	replicas int32
}

func newFleet(metric autoscalingv2.MetricSpec, replicas int32, without ...string) *fleet {
	written := fixture.Spec("web", metric)
	written.MaxReplicas = 100
	f := &fleet{spec: NewSpec(&written, hpav2.LabelSelector, defaults), history: historyAt(replicas), replicas: replicas}
	f.spec.Algorithm = KubeHPA.Without(without...)
	return f
}

// sync gives each of that many pods the value, or the whole metric if it is not of pods.
func (f *fleet) sync(at time.Duration, pods int32, value int64, edits ...func(*Input)) int32 {
	now := epoch.Add(at)
	in := &Input{Spec: f.spec, Began: now, Now: now, Replicas: f.replicas, StatusReplicas: f.replicas}
	reading := Reading{Value: exact.Of(1000 * value), Samples: map[string]Sample{}}
	for i := range pods {
		in.Pods = append(in.Pods, Pod{PodState: &PodState{Name: fmt.Sprint(i), Phase: corev1.PodRunning, Ready: corev1.ConditionTrue}})
		reading.Samples[fmt.Sprint(i)] = Sample{Value: reading.Value}
	}
	in.Readings = []Reading{reading}
	for _, edit := range edits {
		edit(in)
	}
	r := Assume(Decide(in, f.history), now)
	f.history.Advance(in, r)
	f.replicas = r.Desired
	return r.Desired
}

// Each story is told with its rule and without it.
func TestRulesThatNeedAHistory(t *testing.T) {
	for rule, c := range map[string]struct {
		story         func(without ...string) []int32
		with, without []int32
	}{
		"Short period":    {oneSampleThreeTimes, []int32{9, 9, 9, 3}, []int32{9, 6, 4, 2}},
		"Not a number":    {nanForTwoMinutes, []int32{7, 7, 2}, []int32{7, 7, 7}},
		"Replaced target": {podsOfTheOldTarget, []int32{4, 8, 10, 10}, []int32{4, 8, 16, 32}},
	} {
		if got := c.story(); !slices.Equal(got, c.with) {
			t.Errorf("%s: got %v, want %v", rule, got, c.with)
		}
		if got := c.story(rule); !slices.Equal(got, c.without) {
			t.Errorf("without %s: got %v, want %v", rule, got, c.without)
		}
	}
}

func oneSampleThreeTimes(without ...string) []int32 {
	f := newFleet(fixture.Pods("requests", "100"), 15, without...)
	f.spec.Down.Window, f.spec.DoublingPeriod = 0, 15*time.Second
	return []int32{f.sync(5*time.Second, 15, 60), f.sync(10*time.Second, f.replicas, 60), f.sync(15*time.Second, f.replicas, 60), f.sync(20*time.Second, f.replicas, 30)}
}

func nanForTwoMinutes(without ...string) []int32 {
	f := newFleet(fixture.Pods("requests", "100"), 7, without...)
	oneHasANumber := func(in *Input) {
		in.Readings[0] = Reading{Partial: true, Samples: map[string]Sample{"0": in.Readings[0].Samples["0"]}}
	}
	return []int32{f.sync(2*time.Minute, 7, 28, oneHasANumber), f.sync(4*time.Minute, 7, 28, oneHasANumber), f.sync(6*time.Minute, 7, 28)}
}

func podsOfTheOldTarget(without ...string) []int32 {
	f := newFleet(fixture.External("latency", fixture.Value("100")), 10, without...)
	f.replicas = 1
	notOwned := func(in *Input) {
		for i := range in.Pods {
			in.Pods[i].Ownership = NotOwned
		}
	}
	return []int32{f.sync(15*time.Second, 10, 400, notOwned), f.sync(30*time.Second, 1, 400), f.sync(45*time.Second, 1, 400), f.sync(time.Minute, 1, 400)}
}

func TestARestartThatACacheStillShowsKeepsOnlyThosePods(t *testing.T) {
	for known, want := range map[int]int32{20: 20, 7: 7} {
		f := newFleet(fixture.Resource(corev1.ResourceCPU, fixture.Average("1")), 20)
		f.spec.Down.Window = 0
		got := f.sync(time.Hour, 20, 0, func(in *Input) {
			in.Pods = in.Pods[:known]
			for _, pod := range in.Pods {
				pod.Started, pod.Ready, pod.ReadyChanged = epoch, corev1.ConditionFalse, in.Now.Add(-time.Minute)
				pod.Containers, pod.StartDelays = []Container{{Name: "app"}}, []int32{3540}
			}
		})
		if got != want {
			t.Errorf("with %d of 20 pods known: got %d replicas, want %d", known, got, want)
		}
	}
}

func TestAScaleDownOfTheOtherControllerIsNotUndone(t *testing.T) {
	for native, want := range map[string]int32{"web": 5, "": 8} {
		f := newFleet(fixture.External("queue", fixture.Average("1")), 8)
		f.sync(time.Hour, 0, 8)
		f.spec.NativeHPA.Name, f.replicas = native, 5
		f.sync(time.Hour+15*time.Second, 0, 5)
		f.spec.NativeHPA.Name, f.replicas = "", 5
		if got := f.sync(time.Hour+30*time.Second, 0, 5); got != want {
			t.Errorf("with the native HPA %q: got %d replicas, want %d", native, got, want)
		}
	}
}

func TestAScaleUpOfTheOtherControllerIsHeldFromTheTakeover(t *testing.T) {
	f := newFleet(fixture.External("queue", fixture.Average("1")), 2)
	f.sync(time.Hour, 0, 2)
	f.spec.NativeHPA.Name, f.replicas = "web", 6
	inDryRun := f.sync(time.Hour+15*time.Second, 0, 2)
	f.spec.NativeHPA.Name, f.replicas = "", 6
	got := []int32{inDryRun, f.sync(time.Hour+30*time.Second, 0, 2), f.sync(time.Hour+6*time.Minute, 0, 2)}
	if want := []int32{2, 6, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheRescaleWithWhichTheOtherControllerTookOverCountsAgainstThePolicies(t *testing.T) {
	f := newFleet(fixture.External("queue", fixture.Average("1")), 8)
	f.spec.HasBehavior, f.spec.Down.Window, f.spec.Down.Select = true, 0, autoscalingv2.MaxChangePolicySelect
	f.spec.Down.Policies = []autoscalingv2.HPAScalingPolicy{{Type: autoscalingv2.PodsScalingPolicy, Value: 1, PeriodSeconds: 60}}
	f.sync(time.Hour, 0, 8)
	f.spec.NativeHPA.Name, f.replicas = "web", 7
	f.sync(time.Hour+15*time.Second, 0, 2)
	f.spec.NativeHPA.Name, f.replicas = "", 7
	got := []int32{f.sync(time.Hour+30*time.Second, 0, 2), f.sync(time.Hour+90*time.Second, 0, 2)}
	if want := []int32{7, 6}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAScaleDownThatTheOtherControllerWasAllowedIsNotUndone(t *testing.T) {
	for allowed, want := range map[bool]int32{true: 5, false: 8} {
		f := newFleet(fixture.External("queue", fixture.Average("1")), 8)
		f.spec.NativeHPA.ScalesToo = allowed
		f.sync(time.Hour, 0, 8)
		f.replicas = 5
		if got := f.sync(time.Hour+15*time.Second, 0, 5); got != want {
			t.Errorf("allowed is %t: got %d replicas, want %d", allowed, got, want)
		}
	}
}

func TestATargetThatIsRecreatedInADryRunGetsItsCountBack(t *testing.T) {
	f := newFleet(fixture.External("queue", fixture.Average("1")), 8)
	f.sync(time.Hour, 0, 8)
	recreated := func(in *Input) { in.TargetUID = "second" }
	f.spec.NativeHPA.Name, f.replicas = "web", 5
	f.sync(time.Hour+15*time.Second, 0, 5, recreated)
	f.spec.NativeHPA.Name, f.replicas = "", 5
	if got := f.sync(time.Hour+30*time.Second, 0, 5, recreated); got != 8 {
		t.Errorf("got %d replicas, want 8", got)
	}
}
