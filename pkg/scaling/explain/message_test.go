package explain

import (
	"fmt"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

var queue = fixture.External("queue", fixture.Average("1"))

// inputFor has no pods, and its one metric has that value.
func inputFor(spec hpav2.HorizontalPodAutoscalerSpec, replicas int32, value int) *decision.Input {
	defaults := &decision.Defaults{Tolerance: exact.Ratio{Den: exact.Of(1)}, DownscaleWindow: 5 * time.Minute}
	return &decision.Input{
		Spec: decision.NewSpec(&spec, hpav2.LabelSelector, defaults), Began: time.Unix(1, 0), Now: time.Unix(1, 0),
		Replicas: replicas, StatusReplicas: replicas, Readings: []decision.Reading{{Value: exact.Of(1000 * value), Samples: map[string]decision.Sample{}}},
	}
}

func addPod(in *decision.Input, revision types.UID, value int, containers ...decision.Container) {
	name := fmt.Sprint("web-", len(in.Pods))
	in.Pods = append(in.Pods, decision.Pod{
		Controller: revision, PodState: &decision.PodState{Name: name, Phase: corev1.PodRunning, Ready: corev1.ConditionTrue, Containers: containers},
	})
	in.Readings[0].Samples[name] = decision.Sample{Value: exact.Of(1000 * value)}
}

func expectMessage(t *testing.T, in *decision.Input, history *decision.History, want string) {
	t.Helper()
	if got := Message(decision.Result{Decision: decision.Decide(in, history)}); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestAHoldSaysWhereTheCountWillGo(t *testing.T) {
	const began = ", a hold that began when the target changed"
	spec := fixture.Spec("web", queue)
	spec.MinReplicas, spec.Behavior = new(int32(3)), &hpav2.HorizontalPodAutoscalerBehavior{ScaleUp: fixture.Rules(60), ScaleDown: fixture.Rules(60)}
	for asks, want := range map[int]string{
		4:  "external metric queue asks for 4 replicas; the scale-down stabilization window holds 8" + began,
		1:  "external metric queue asks for 1 replica; the scale-down stabilization window holds 8" + began + "; after it, minReplicas is 3",
		70: "external metric queue asks for 70 replicas; the scale-up stabilization window holds 8" + began + "; after it, maxReplicas is 50",
	} {
		expectMessage(t, inputFor(spec, 8, asks), decision.NewHistory(decision.FromNewTarget), want)
	}
}

func TestNoCountdownToAChangeThatWillNotCome(t *testing.T) {
	for name, c := range map[string]struct {
		replicas int32
		asks     int
		down     autoscalingv2.ScalingPolicySelect
		want     string
	}{
		"at minReplicas":         {3, 1, autoscalingv2.MaxChangePolicySelect, "MinReplicas 3, 0 countdowns, ScaleDownStabilized"},
		"at maxReplicas":         {50, 70, autoscalingv2.MaxChangePolicySelect, "MaxReplicas 50, 0 countdowns, ScaleUpStabilized"},
		"scale-down is disabled": {8, 4, autoscalingv2.DisabledPolicySelect, "PolicyLimited 8, 0 countdowns, ScaleDownStabilized"},
		"above minReplicas":      {4, 1, autoscalingv2.MaxChangePolicySelect, "Stabilized 4, 1 countdowns, ScaleDownStabilized"},
	} {
		spec := fixture.Spec("web", queue)
		spec.MinReplicas, spec.Behavior = new(int32(3)), &hpav2.HorizontalPodAutoscalerBehavior{ScaleUp: fixture.Rules(60), ScaleDown: fixture.Rules(60)}
		spec.Behavior.ScaleDown.SelectPolicy = &c.down
		d := decision.Decide(inputFor(spec, c.replicas, c.asks), decision.NewHistory(decision.FromCreation))
		status := Features{DecisionTrace: true}.Render(&Status{}, Report{Result: decision.Result{Decision: d}, HPASpec: &spec})
		traced, countdowns := status.LastScaleDecision, 0
		for _, constraint := range traced.Constraints {
			if constraint.Until != nil {
				countdowns++
			}
		}
		if got := fmt.Sprintf("%s %d, %d countdowns, %s", traced.Reason, traced.DesiredReplicas, countdowns, status.Conditions[0].Reason); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAMissingRequestNamesTheContainerToMeasure(t *testing.T) {
	requesting := func(name string, milli int) decision.Container {
		return decision.Container{Name: name, Requests: decision.Requests{{Resource: "cpu", Amount: exact.Of(milli)}}}
	}
	const missing = "missing request for cpu in container proxy of Pod web-0"
	proxy := decision.Container{Name: "proxy"}
	for _, c := range []struct {
		metric     autoscalingv2.MetricSpec
		containers []decision.Container
		want       string
	}{
		{fixture.CPU(50), []decision.Container{proxy, requesting("logs", 10), requesting("app", 500)},
			"cpu: " + missing + "; add the request or, if container app does the work, measure only that with a ContainerResource metric"},
		{fixture.CPU(50), []decision.Container{proxy, {Name: "app"}}, "cpu: " + missing},
		{fixture.Container("proxy", corev1.ResourceCPU, fixture.Utilization(50)), []decision.Container{proxy, requesting("app", 500)},
			"cpu of container proxy: " + missing},
	} {
		in := inputFor(fixture.Spec("web", c.metric), 1, 0)
		addPod(in, "", 1, c.containers...)
		expectMessage(t, in, nil, "no metric is valid; "+c.want)
	}
}

func TestATargetAtZeroIsExplained(t *testing.T) {
	for least, want := range map[int32]string{
		1: "someone else scaled the target to zero, as KEDA does while a workload is idle; autoscaling resumes when it has replicas again",
		0: "the target is at zero, but no ScaledToZero condition shows that this HPA put it there, " +
			"as after a restore from a backup or a scale to zero by hand; scale the target to 1 to resume autoscaling",
	} {
		spec := fixture.Spec("web", queue)
		spec.MinReplicas = &least
		expectMessage(t, inputFor(spec, 0, 5), nil, want)
	}
}

func TestDoubtfulSamplesAreExplained(t *testing.T) {
	partial := inputFor(fixture.Spec("web", queue), 5, 2)
	partial.Readings[0].Partial = true
	expectMessage(t, partial, nil, "external metric queue is below target, but the count stays at 5 because some of its series have no number")

	restarted := inputFor(fixture.Spec("web", fixture.Resource(corev1.ResourceCPU, fixture.Average("50"))), 2, 0)
	restarted.Spec.Defaults.CPUInitializationPeriod = time.Minute
	addPod(restarted, "", 1, decision.Container{Name: "app"})
	pod := restarted.Pods[0]
	pod.Started, pod.ReadyChanged = restarted.Now.Add(-time.Hour), restarted.Now
	pod.StartDelays = []int32{3590}
	expectMessage(t, restarted, nil, "cpu is below target, but the count stays at 2 to wait for 1 restarted pod")
}

func TestAScaleUpThatTheAverageDoesNotShowIsExplained(t *testing.T) {
	canary := inputFor(fixture.Spec("web", fixture.Pods("rps", "70")), 1, 0)
	canary.StatusReplicas = 2
	addPod(canary, "stable", 110)
	addPod(canary, "canary", 0)
	expectMessage(t, canary, decision.NewHistory(decision.FromCreation),
		"pods metric rps is below target on average, but above it in one revision of a rollout, and asks for 2 replicas")

	spec, history := fixture.Spec("web", queue), decision.NewHistory(decision.FromCreation)
	steady := inputFor(spec, 20, 20)
	history.Advance(steady, decision.Assume(decision.Decide(steady, history), steady.Now))
	expectMessage(t, inputFor(spec, 2, 2), history, "external metric queue is within tolerance of its target; "+
		"the scale-down stabilization window restores 20, which the target had within it; the default scale-up limit allows 4")
}
