package differential

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// onBoth tells a story to each controller and asserts both outcomes, so that a Kubernetes release which mends one is noticed.
func onBoth[T any](t *testing.T, r rule, name string, stock, ours T, story func(*side) T) {
	t.Helper()
	t.Run(string(r)+"/"+name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			for _, c := range []struct {
				name string
				side *side
				want T
			}{{"stock", newStock(), stock}, {"ours", newOurs(), ours}} {
				got := story(c.side)
				c.side.halt()
				if diff := cmp.Diff(c.want, got); diff != "" {
					t.Errorf("%s (-want +got):\n%s", c.name, diff)
				}
			}
		})
	})
}

// unhindered is a world in which the count follows the metric at once.
func unhindered(statusReplicas int32, metric autoscalingv2.MetricSpec) world {
	w := world{spec: fixture.Spec("web", metric), statusReplicas: statusReplicas}
	w.spec.Behavior = fixture.Unhindered()
	return w
}

// begin starts the controller, and returns the count after its first sync.
func (s *side) begin(w world, replicas int32) int32 {
	s.show(w, replicas)
	s.start(defaultFlags)
	return s.replicas()
}

// after shows a world for some time, and returns the count then.
func (s *side) after(d time.Duration, w world) int32 {
	s.show(w, s.replicas())
	virtual.Advance(d)
	return s.replicas()
}

func phase(p corev1.PodPhase) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Status.Phase = p }
}

func requesting(cpu string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = cpuList(cpu) }
}

func cpuList(cpu string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
}

func memoryList(memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(memory)}
}

func terminating(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.Now()) }
func noRequest(pod *corev1.Pod)   { pod.Spec.Containers[0].Resources.Requests = nil }

// stillRight marks a case that no rule may change.
const stillRight rule = "Still right"

// reading is one sync, in which the count follows the metric at once.
type reading struct {
	rule                          rule
	name                          string
	metric                        autoscalingv2.MetricSpec
	replicas, status, stock, ours int32
	arrange                       func(*world)
}

func checkReadings(t *testing.T, readings []reading) {
	for _, c := range readings {
		onBoth(t, c.rule, c.name, c.stock, c.ours, func(s *side) int32 {
			w := unhindered(c.status, c.metric)
			c.arrange(&w)
			return s.begin(w, c.replicas)
		})
	}
}

func queue(target autoscalingv2.MetricTarget) autoscalingv2.MetricSpec {
	return fixture.External("queue", target)
}

// halfRenamed is a rollout that has renamed the container of two pods in four, with a metric for each name.
func halfRenamed(used string) func(*world) {
	return func(w *world) {
		w.spec.Metrics = append(w.spec.Metrics, fixture.Container("server", corev1.ResourceCPU, fixture.Utilization(50)))
		w.addPods(4, used)
		for i := range 2 {
			w.pods[i].Spec.Containers[0].Name, w.usage[i].Containers[0].Name = "server", "server"
		}
	}
}

func TestWhereStockMisreadsAMetric(t *testing.T) {
	checkReadings(t, []reading{
		{finishedPods, "without a request", fixture.CPU(50), 2, 2, 2, 4, func(w *world) {
			w.addPods(2, "100m")
			w.addPods(1, "", phase(corev1.PodSucceeded), noRequest)
		}},
		{finishedPods, "taken for missing", fixture.CPU(50), 4, 4, 4, 8, func(w *world) {
			w.addPods(4, "90m")
			w.addPods(4, "", phase(corev1.PodSucceeded))
		}},
		{finishedPods, "taken for ready", queue(fixture.Value("60")), 1, 1, 5, 1, func(w *world) {
			w.addPods(1, "")
			w.addPods(9, "", terminating)
			w.set("queue", "30")
		}},
		{direction, "above target", queue(fixture.Value("100")), 10, 10, 4, 10, func(w *world) {
			w.addPods(2, "")
			w.addPods(8, "", phase(corev1.PodPending))
			w.set("queue", "200")
		}},
		{gonePods, "cached samples", fixture.Pods("rps", "10"), 2, 2, 2, 6, func(w *world) {
			w.addPods(2, "")
			w.setPerPod("30", "30", "0", "0", "0", "0", "0", "0", "0", "0")
		}},
		{unknownPods, "the cache of pods lags", fixture.Pods("rps", "10"), 4, 4, 12, 12, func(w *world) {
			w.addPods(4, "")
			w.setPerPod("0", "0", "0", "0", "30", "30", "30", "30")
			w.values["rps"] = w.values["rps"][4:]
		}},
		{unknownPods, "the same for CPU", fixture.Resource(corev1.ResourceCPU, fixture.Average("50m")), 4, 4, 12, 12, func(w *world) {
			w.addPods(4, "")
			w.addPods(4, "150m")
			w.pods = w.pods[:4]
		}},
		{unknownPods, "no scale-down", fixture.Pods("rps", "10"), 8, 8, 4, 8, func(w *world) {
			w.addPods(4, "")
			w.setPerPod("0", "0", "0", "0", "0", "0", "0", "0")
			w.values["rps"] = w.values["rps"][4:]
		}},
		{mostPods, "boosted pods", fixture.CPU(50), 6, 6, 3, 6, func(w *world) { w.addPods(4, "100m"); w.addPods(2, "100m", requesting("1")) }},
		{justReady, "after a scale-up", fixture.CPU(50), 8, 8, 2, 8, func(w *world) { w.addPods(2, "44m"); w.addPods(6, "1m", readyJustNow) }},
		{justReady, "and a fall in load", fixture.CPU(50), 8, 8, 1, 2, func(w *world) { w.addPods(2, "10m"); w.addPods(6, "1m", readyJustNow) }},
		{mostPods, "only half", fixture.CPU(50), 4, 4, 3, 3, func(w *world) { w.addPods(2, "60m"); w.addPods(2, "0") }},
		{renamed, "overload", fixture.Container("app", corev1.ResourceCPU, fixture.Utilization(50)), 4, 4, 4, 12, halfRenamed("150m")},
		{renamed, "on target", fixture.Container("app", corev1.ResourceCPU, fixture.Utilization(50)), 4, 4, 4, 4, halfRenamed("40m")},
		{partialSamples, "beside pods with room to spare", fixture.CPU(50), 4, 4, 3, 7, func(w *world) {
			w.addPods(1, "300m")
			w.usage[0].Containers = append(w.usage[0].Containers, metricsv1beta1.ContainerMetrics{Name: "sidecar"})
			w.addPods(3, "10m")
		}},
		{podTotals, "unnamed", fixture.CPU(50), 4, 4, 8, 4, func(w *world) { w.addPods(4, "50m"); w.addEntry("", "50m") }},
		{podTotals, "POD", fixture.Resource(corev1.ResourceCPU, fixture.Average("50m")), 4, 4, 8, 4, func(w *world) {
			w.addPods(4, "50m")
			w.addEntry("POD", "50m")
		}},
		{podTotals, "the only entry counts", fixture.CPU(50), 4, 4, 8, 8, func(w *world) {
			w.addPods(4, "100m")
			for i := range w.usage {
				w.usage[i].Containers[0].Name = ""
			}
		}},
		{partialSamples, "one pod", fixture.CPU(50), 4, 4, 1, 6, func(w *world) { w.addPods(3, "100m"); w.addPods(1, "-500m") }},
		{partialSamples, "in a container that is not measured", fixture.Container("app", corev1.ResourceCPU, fixture.Utilization(50)), 4, 4, 8, 8, func(w *world) {
			w.addPods(4, "100m")
			w.addEntry("sidecar", "-500m")
		}},
		{stillRight, "a sample only for the sidecar", fixture.Container("app", corev1.ResourceCPU, fixture.Utilization(50)), 10, 10, 4, 4, func(w *world) {
			w.addPods(10, "10m")
			w.usage[9].Containers[0].Name = "sidecar"
		}},
		{stillRight, "one metric has no series", queue(fixture.Average("100")), 10, 10, 10, 10, func(w *world) {
			w.spec.Metrics = append(w.spec.Metrics, fixture.External("absent", fixture.Average("1")))
			w.set("queue", "200")
		}},
		{surge, "tolerance", queue(fixture.Average("100")), 10, 11, 11, 10, func(w *world) { w.set("queue", "1000") }},
		{arithmetic, "rounding", fixture.CPU(50), 25, 25, 15, 14, func(w *world) { w.addPods(25, "28m") }},
		{arithmetic, "count beyond int32", fixture.Object("hits", fixture.Average("100m")), 4, 4, 1, 50, func(w *world) { w.set("hits", "300M") }},
		{arithmetic, "value beyond int64", queue(fixture.Average("10")), 4, 4, 1, 50, func(w *world) { w.set("queue", "1e30") }},
		{arithmetic, "negative value", queue(fixture.Average("10")), 4, 4, 50, 1, func(w *world) { w.set("queue", "-1") }},
		{requestsInForce, "pending resize", fixture.CPU(50), 4, 4, 2, 7, func(w *world) {
			w.addPods(4, "800m", requesting("4"), func(pod *corev1.Pod) {
				pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", Resources: &corev1.ResourceRequirements{Requests: cpuList("1")}}}
			})
		}},
		{requestsInForce, "overhead", fixture.CPU(50), 4, 4, 4, 7, func(w *world) {
			w.addPods(4, "400m", func(pod *corev1.Pod) {
				pod.Spec.Resources, pod.Spec.Overhead = &corev1.ResourceRequirements{Requests: cpuList("500m")}, cpuList("250m")
			})
		}},
		{noPodsNeeded, "no selector", queue(fixture.Average("100")), 1, 1, 1, 4, func(w *world) {
			w.spec.ScaleTargetRef, w.noSelector = widgetRef("widget"), true
			w.set("queue", "400")
		}},
		{notANumber, "taken for zero", queue(fixture.Average("100")), 4, 4, 1, 4, func(w *world) {
			w.values = map[string][]metricsapi.Value{"queue": {{}}}
		}},
	})

	onBoth(t, gonePods, "the only item names no pod", "4 True/ValidMetricFound", "4 False/FailedGetPodsMetric NoSamples", func(s *side) string {
		w := unhindered(4, fixture.Pods("rps", "10"))
		w.addPods(4, "")
		w.set("rps", "30")
		text := fmt.Sprint(s.begin(w, 4), " ", s.outcome().conditions[autoscalingv2.ScalingActive])
		if d := s.hpa().Status.LastScaleDecision; d != nil {
			text += " " + string(d.Metrics[0].Reason)
		}
		return text
	})
	onBoth(t, arithmetic, "value shown with no replica", "-9223372036854775808m", "50", func(s *side) string {
		w := unhindered(0, queue(fixture.Average("100")))
		w.set("queue", "50")
		s.begin(w, 1)
		return s.hpa().Status.CurrentMetrics[0].External.Current.AverageValue.String()
	})
}

// asking is a world whose one metric asks for that many replicas, if that is outside the tolerance.
func asking(w world, replicas string) world {
	w.spec.Metrics, w.values, w.broken = []autoscalingv2.MetricSpec{fixture.External("queue", fixture.Average("1"))}, nil, nil
	w.set("queue", replicas)
	return w
}

func limited(down *autoscalingv2.HPAScalingRules) world {
	w := unhindered(0, autoscalingv2.MetricSpec{})
	w.spec.Behavior.ScaleDown = down
	return w
}

func TestWhereStockMisremembers(t *testing.T) {
	const period = 15 * time.Second
	plain := world{spec: fixture.Spec("web")}
	onePerTenMinutes := limited(fixture.Rules(0, fixture.PodsPer(1, 600)))

	onBoth(t, stabilization, "one spike", []int32{4, 8, 16, 20}, []int32{4, 4, 4, 4}, func(s *side) []int32 {
		calm := asking(plain, "1")
		return []int32{s.begin(asking(plain, "20"), 2), s.after(period, calm), s.after(period, calm), s.after(period, calm)}
	})
	onBoth(t, stabilization, "an apply resets the count", []int32{4, 8, 16, 20, 20}, []int32{4, 8, 16, 20, 20}, func(s *side) (counts []int32) {
		steady := world{spec: fixture.Spec("web", fixture.CPU(50)), statusReplicas: 20}
		steady.addPods(20, "50m")
		s.begin(steady, 20)
		virtual.Advance(10 * time.Minute)
		s.show(steady, 2)
		for range 5 {
			counts = append(counts, s.after(period, steady))
		}
		return counts
	})
	onBoth(t, stabilization, "an apply resets a count that was only written", 8, 8, func(s *side) int32 {
		s.begin(asking(plain, "8"), 4)
		s.show(asking(plain, "4"), 4)
		return s.after(period, asking(plain, "4"))
	})
	onBoth(t, stabilization, "a behavior restores nothing", 2, 2, func(s *side) int32 {
		held := limited(fixture.Rules(300))
		s.begin(asking(held, "20"), 20)
		s.show(asking(held, "2"), 2)
		return s.after(period, asking(held, "2"))
	})
	// The scale-down policy allows a pod a minute, and 16 are left when the window is edited.
	onBoth(t, longerWindow, "scale-down", []int32{16, 12}, []int32{16, 16}, func(s *side) []int32 {
		slow := func(window int32) world { return asking(limited(fixture.Rules(window, fixture.PodsPer(1, 60))), "2") }
		s.begin(asking(slow(60), "20"), 20)
		virtual.Advance(15 * time.Minute)
		return []int32{s.after(4*time.Minute, slow(60)), s.after(4*time.Minute, slow(600))}
	})
	onBoth(t, longerWindow, "scale-up", []int32{6, 10}, []int32{6, 6}, func(s *side) []int32 {
		slow := func(window int32) world {
			w := limited(fixture.Rules(0))
			w.spec.Behavior.ScaleUp = fixture.Rules(window, fixture.PodsPer(1, 60))
			return asking(w, "20")
		}
		s.begin(asking(slow(60), "2"), 2)
		virtual.Advance(15 * time.Minute)
		return []int32{s.after(4*time.Minute, slow(60)), s.after(4*time.Minute, slow(600))}
	})
	onBoth(t, outage, "six minutes", []int32{2, 2, 2}, []int32{20, 20, 2}, func(s *side) []int32 {
		down, calm := asking(plain, "20"), asking(plain, "2")
		s.begin(down, 20)
		down.broken = map[string]bool{"queue": true}
		s.after(6*time.Minute, down)
		return []int32{s.after(period, calm), s.after(5*time.Minute-period, calm), s.after(period, calm)}
	})
	onBoth(t, policies, "two scale-ups in the period", 13, 9, func(s *side) int32 {
		s.begin(asking(onePerTenMinutes, "14"), 10)
		s.after(period, asking(onePerTenMinutes, "14"))
		s.after(period, asking(onePerTenMinutes, "18"))
		return s.after(period, asking(onePerTenMinutes, "1"))
	})
	onBoth(t, policies, "a write that failed but was applied", 8, 9, func(s *side) int32 {
		failing := asking(onePerTenMinutes, "1")
		failing.fault.refused = true
		s.begin(failing, 10)
		s.show(asking(onePerTenMinutes, "1"), 9)
		return s.after(period, asking(onePerTenMinutes, "1"))
	})
	onBoth(t, restart, "three in a minute", []int32{9, 8, 7, 6}, []int32{9, 9, 9, 9}, func(s *side) []int32 {
		counts := []int32{s.begin(asking(onePerTenMinutes, "1"), 10)}
		for range 3 {
			virtual.Advance(20 * time.Second)
			s.start(defaultFlags)
			counts = append(counts, s.replicas())
		}
		return counts
	})
	onBoth(t, restart, "a scale-down that was never recorded", []int32{9, 8, 7}, []int32{9, 9, 9}, func(s *side) []int32 {
		s.begin(asking(onePerTenMinutes, "10"), 10)
		idle := asking(onePerTenMinutes, "1")
		crashing := idle
		crashing.fault.statusLost = true
		counts := []int32{s.after(period, crashing)}
		for range 2 {
			s.halt()
			virtual.Advance(20 * time.Second)
			counts = append(counts, s.begin(idle, s.replicas()))
		}
		return counts
	})
	onBoth(t, restart, "a refused scale-up is no scale-down", 9, 9, func(s *side) int32 {
		busy := asking(onePerTenMinutes, "14")
		busy.fault.refused = true
		s.begin(busy, 10)
		s.halt()
		return s.begin(asking(onePerTenMinutes, "1"), 10)
	})
	onBoth(t, oneTarget, "another target", 20, 2, func(s *side) int32 {
		s.begin(asking(plain, "20"), 20)
		moved := asking(world{spec: fixture.Spec("other")}, "2")
		s.show(moved, 2)
		return s.after(4*period, moved)
	})
}

func TestWhereStockMishandlesZeroOrAConflict(t *testing.T) {
	const period = 15 * time.Second
	sleepy := limited(fixture.Rules(0))
	sleepy.spec.MinReplicas = new(int32(0))

	onBoth(t, direction, "not at zero", []int32{0, 1}, []int32{0, 1}, func(s *side) []int32 {
		w := sleepy
		w.spec.Metrics = []autoscalingv2.MetricSpec{fixture.External("queue", fixture.Value("100"))}
		w.addPods(1, "")
		w.set("queue", "0")
		asleep := s.begin(w, 1)
		w.pods, w.values = nil, nil
		w.set("queue", "50")
		return []int32{asleep, s.after(period, w)}
	})
	onBoth(t, zero, "annotated during the sync", []int32{0, 0}, []int32{0, 3}, func(s *side) []int32 {
		idle := asking(sleepy, "0")
		idle.fault.annotated = true
		return []int32{s.begin(idle, 2), s.after(4*period, asking(sleepy, "3"))}
	})
	onBoth(t, zero, "scaled up and paused by hand", 3, 0, func(s *side) int32 {
		s.begin(asking(sleepy, "0"), 2)
		s.show(asking(sleepy, "3"), 3)
		virtual.Advance(period)
		s.show(asking(sleepy, "3"), 0)
		virtual.Advance(period)
		return s.replicas()
	})
	onBoth(t, conflict, "paused during the sync", 8, 0, func(s *side) int32 {
		busy := asking(sleepy, "8")
		busy.fault.rescaled = new(int32(0))
		s.begin(busy, 2)
		return s.after(2*period, asking(sleepy, "8"))
	})
	onBoth(t, waking, "to a metric that needs pods", 0, 2, func(s *side) int32 {
		s.begin(asking(sleepy, "0"), 2)
		awake := unhindered(0, fixture.CPU(50))
		awake.spec.MinReplicas = new(int32(2))
		return s.after(period, awake)
	})
	onBoth(t, repeatedEvents, "a minute of failures", 5, 1, func(s *side) (sent int) {
		down := asking(sleepy, "1")
		down.broken = map[string]bool{"queue": true}
		s.begin(down, 1)
		for range 5 {
			sent += oneIf(s.outcome().events.Has("FailedGetExternalMetric"))
			virtual.Advance(period)
		}
		return sent
	})
}

func readyJustNow(pod *corev1.Pod) {
	pod.Status.StartTime, pod.Status.Conditions[0].LastTransitionTime = new(metav1.NewTime(time.Now().Add(-time.Minute))), metav1.Now()
}
