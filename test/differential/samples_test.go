package differential

import (
	"fmt"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestNotANumber(t *testing.T) {
	for _, nan := range []string{adapterNaN, kedaNaN} {
		pods := func(values ...string) func(*world) {
			return func(w *world) {
				w.addPods(len(values), "")
				w.setPerPod(values...)
			}
		}
		series := func(values ...string) func(*world) {
			return func(w *world) {
				w.addPods(5, "")
				w.set("queue", values...)
			}
		}
		sidecar := func(appUses string) func(*world) {
			return func(w *world) {
				w.addPods(4, appUses)
				w.addEntry("sidecar", nan)
			}
		}
		checkReadings(t, []reading{
			{notANumber, "one pod of six " + nan, fixture.Pods("rps", "10"), 6, 6, 10, 10, pods("20", "20", "20", "20", "20", nan)},
			{notANumber, "half of the pods " + nan, fixture.Pods("rps", "10"), 4, 4, 2, 4, pods("10", "10", nan, nan)},
			{notANumber, "one series of three " + nan, queue(fixture.Average("10")), 5, 5, 5, 5, series("30", "20", nan)},
			{notANumber, "a partial sum scales up " + nan, queue(fixture.Average("10")), 5, 5, 8, 8, series("60", "20", nan)},
			{notANumber, "a partial sum does not scale down " + nan, queue(fixture.Average("10")), 5, 5, 2, 5, series("20", nan)},
			{notANumber, "a partial Value scales up " + nan, queue(fixture.Value("10")), 5, 5, 10, 10, series("20", nan)},
			{notANumber, "a partial Value does not scale down " + nan, queue(fixture.Value("10")), 5, 5, 2, 5, series("4", nan)},
			{notANumber, "an object " + nan, fixture.Object("queue", fixture.Value("10")), 5, 5, 1, 5, series(nan)},
			{partialSamples, "a sidecar beside a busy container " + nan, fixture.CPU(50), 4, 4, 8, 8, sidecar("100m")},
			{partialSamples, "a sidecar beside an idle container " + nan, fixture.CPU(50), 4, 4, 1, 4, sidecar("10m")},
		})
		onBoth(t, notANumber, "the only series "+nan, "1 True/ValidMetricFound", "5 False/FailedGetExternalMetric", func(s *side) string {
			w := unhindered(5, queue(fixture.Average("10")))
			w.set("queue", nan)
			return fmt.Sprint(s.begin(w, 5), " ", s.outcome().conditions[autoscalingv2.ScalingActive])
		})
	}
}

func TestInitContainers(t *testing.T) {
	listed := func(shape podShape, name, appUses string, usage corev1.ResourceList) func(*world) {
		return func(w *world) {
			w.addPods(4, appUses, func(pod *corev1.Pod) { shape.apply(&pod.Spec) })
			for i := range w.usage {
				w.usage[i].Containers = append(w.usage[i].Containers, metricsv1beta1.ContainerMetrics{Name: name, Usage: usage})
			}
		}
	}
	withInit, withSidecar := podShape{Init: true}, podShape{Sidecar: "init"}
	checkReadings(t, []reading{
		{initContainers, "listed with memory only", fixture.CPU(50), 4, 4, 4, 8, listed(withInit, "setup", "100m", memoryList("1Mi"))},
		{initContainers, "it does not stop a scale-down", fixture.CPU(50), 4, 4, 4, 2, listed(withInit, "setup", "25m", memoryList("1Mi"))},
		{initContainers, "listed with its last usage", fixture.CPU(50), 4, 4, 12, 4, listed(withInit, "setup", "50m", cpuList("100m"))},
		{initContainers, "a sidecar counts", fixture.CPU(50), 4, 4, 10, 10, listed(withSidecar, "sidecar", "50m", cpuList("100m"))},
		{partialSamples, "a sidecar with memory only", fixture.CPU(50), 4, 4, 4, 8, listed(withSidecar, "sidecar", "120m", memoryList("1Mi"))},
	})
}
