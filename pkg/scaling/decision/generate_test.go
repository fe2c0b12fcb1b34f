package decision

import (
	"fmt"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/seeded"
)

func TestMain(m *testing.M) {
	seeded.Checks(3000)
	m.Run()
}

var (
	epoch    = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	defaults = &Defaults{
		Tolerance: exact.RatioOf(resource.MustParse("0.1")), DownscaleWindow: 5 * time.Minute,
		CPUInitializationPeriod: 5 * time.Minute, InitialReadinessDelay: 30 * time.Second,
	}
	extremes = []string{"1n", "1e18", "1e30", "1e999999999"}
)

func milli(quantity string) exact.Int { return exact.Milli(resource.MustParse(quantity)) }

func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// drawAmount is mostly near the targets, and sometimes anything that an adapter can send.
func drawAmount(t *rapid.T) exact.Int {
	if oneOf(t, "extreme", false, false, false, false, false, false, false, true) {
		return milli(oneOf(t, "sign", "", "-") + oneOf(t, "amount", extremes...))
	}
	return exact.Of(10 * rapid.IntRange(0, 30).Draw(t, "amount"))
}

func drawMetric(t *rapid.T) autoscalingv2.MetricSpec {
	target := oneOf(t, "target", append([]string{"50m", "50m", "20m", "100m", "100m"}, extremes...)...)
	utilization := fixture.Utilization(oneOf[int32](t, "utilization", 50, 80, 150, 1, 1<<31-1))
	return oneOf(t, "metric",
		fixture.Resource(corev1.ResourceCPU, utilization), fixture.Resource(corev1.ResourceCPU, fixture.Average(target)),
		fixture.Container("app", corev1.ResourceCPU, utilization), fixture.Pods("rps", target),
		fixture.Object("hits", fixture.Value(target)), fixture.Object("hits", fixture.Average(target)),
		fixture.External("queue", fixture.Value(target)), fixture.External("queue", fixture.Average(target)))
}

func drawRules(t *rapid.T) *autoscalingv2.HPAScalingRules {
	policy := rapid.Custom(func(t *rapid.T) autoscalingv2.HPAScalingPolicy {
		return autoscalingv2.HPAScalingPolicy{
			Type:  oneOf(t, "type", autoscalingv2.PodsScalingPolicy, autoscalingv2.PercentScalingPolicy),
			Value: oneOf[int32](t, "value", 1, 4, 50, 100, 1<<31-1), PeriodSeconds: oneOf[int32](t, "period", 15, 60, 1800),
		}
	})
	rules := fixture.Rules(oneOf[int32](t, "window", 60, 0, 20, 300), rapid.SliceOfN(policy, 1, 2).Draw(t, "policies")...)
	rules.SelectPolicy = new(oneOf(t, "select", autoscalingv2.MaxChangePolicySelect, autoscalingv2.MinChangePolicySelect, autoscalingv2.DisabledPolicySelect))
	rules.Tolerance = oneOf(t, "tolerance", nil, nil, new(resource.MustParse("0")), new(resource.MustParse(oneOf(t, "extreme", extremes...))))
	return rules
}

func drawSpec(t *rapid.T) *Spec {
	spec := fixture.Spec("web", rapid.SliceOfN(rapid.Custom(drawMetric), 1, 3).Draw(t, "metrics")...)
	spec.MinReplicas, spec.MaxReplicas = new(oneOf[int32](t, "min", 1, 0, 3, 6)), oneOf[int32](t, "max", 20, 6, 1<<31-1)
	if rapid.Bool().Draw(t, "behavior") {
		spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{ScaleUp: drawRules(t), ScaleDown: drawRules(t)}
	}
	return NewSpec(&spec, oneOf(t, "strategy", hpav2.OwnerReferences, hpav2.LabelSelector), defaults)
}

func readyPod(name string, request exact.Int) Pod {
	return Pod{PodState: &PodState{
		Name: name, Phase: corev1.PodRunning, Ready: corev1.ConditionTrue, Started: epoch.Add(-time.Hour), ReadyChanged: epoch.Add(-time.Hour),
		Containers: []Container{{Name: "app", Requests: Requests{{"cpu", request}}}},
	}}
}

// addPods adds pods in any state, and samples for most of them.
func addPods(t *rapid.T, in *Input, count int, owners ...Ownership) {
	for range count {
		pod := readyPod(fmt.Sprint("pod-", len(in.Pods)), milli(oneOf(t, "request", "100m", "100m", "100m", "250m", "1e30")))
		pod.Ownership, pod.Controller = oneOf(t, "ownership", owners...), oneOf[types.UID](t, "revision", "old", "old", "new")
		state := oneOf(t, "state", "ready", "ready", "ready", "ready", "ready", "ready", "pending", "starting", "unsampled", "finished", "no request", "restarted", "partial")
		switch state {
		case "pending":
			pod.Phase = corev1.PodPending
		case "starting":
			pod.Ready, pod.Started = corev1.ConditionFalse, in.Now
		case "restarted":
			pod.Ready, pod.ReadyChanged = corev1.ConditionFalse, in.Now
			pod.StartDelays = []int32{int32(in.Now.Sub(pod.Started) / time.Second)}
		case "finished":
			pod.Finished = true
		case "no request":
			pod.Containers[0].Requests = nil
		}
		in.Pods = append(in.Pods, pod)
		for i, m := range in.Spec.Metrics {
			if m.PerPod() && state != "unsampled" {
				in.Readings[i].Samples[pod.Name] = Sample{Value: drawAmount(t), Since: in.Now, Partial: state == "partial"}
			}
		}
	}
}

// drawInput has no pods yet.
func drawInput(t *rapid.T, spec *Spec, replicas int32, now time.Time) *Input {
	in := &Input{
		Spec: spec, Began: now, Now: now, Replicas: replicas, StatusReplicas: oneOf(t, "status", replicas, replicas, 0, 30),
		ScaledToZero: oneOf(t, "scaled to zero", true, true, false), Readings: make([]Reading, len(spec.Metrics)),
	}
	for i := range in.Readings {
		in.Readings[i] = Reading{Value: drawAmount(t), Samples: map[string]Sample{}, Error: oneOf(t, "error", "", "", "", "", "", "", "", "down")}
		in.Readings[i].Partial = oneOf(t, "partial", false, false, false, true)
	}
	return in
}

// historyAt returns a history that began at the epoch with that count.
func historyAt(replicas int32) *History {
	h := NewHistory(FromCreation)
	h.begin(&Input{Began: epoch, Replicas: replicas})
	return h
}

// drawSync returns an input with the history of the syncs that led up to it.
func drawSync(t *rapid.T, spec *Spec) (*Input, *History) {
	now, replicas := epoch, rapid.Int32Range(0, 10).Draw(t, "replicas")
	history := historyAt(replicas)
	for left := rapid.IntRange(0, 4).Draw(t, "syncs"); ; left-- {
		now = now.Add(oneOf(t, "interval", 15*time.Second, time.Second, 100*time.Second))
		in := drawInput(t, spec, replicas, now)
		addPods(t, in, rapid.IntRange(0, 6).Draw(t, "pods"), Owned, Owned, Owned, Owned, NotOwned, Unknown)
		if left == 0 {
			return in, history
		}
		r := Assume(Decide(in, history), now)
		history.Advance(in, r)
		replicas = r.Desired
	}
}
