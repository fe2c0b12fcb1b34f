package differential

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func unreadySince(ago time.Duration) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Status.Conditions[0].Status, pod.Status.Conditions[0].LastTransitionTime = corev1.ConditionFalse, metav1.NewTime(time.Now().Add(-ago))
	}
}

func TestRollouts(t *testing.T) {
	stable, next, pending := ofRevision(oldRevision), ofRevision(newRevision), phase(corev1.PodPending)
	canary := func(stableUses, canaryUses string) func(*world) {
		return func(w *world) {
			w.addPods(10, stableUses, stable)
			w.addPods(10, canaryUses, next)
		}
	}
	checkReadings(t, []reading{
		{revisions, "an idle canary hides an overload", fixture.CPU(70), 10, 20, 16, 16, canary("110m", "0")},
		{revisions, "an idle canary and a container", fixture.Container("app", corev1.ResourceCPU, fixture.Average("70m")), 10, 20, 16, 16, canary("110m", "0")},
		{revisions, "an idle canary and a Pods metric", fixture.Pods("rps", "70"), 10, 20, 16, 16, func(w *world) {
			canary("", "")(w)
			w.setPerPod(append(slices.Repeat([]string{"110"}, 10), slices.Repeat([]string{"0"}, 10)...)...)
		}},
		{revisions, "an idle canary and memory", fixture.Resource(corev1.ResourceMemory, fixture.Average("70")), 10, 20, 16, 16, func(w *world) {
			canary("110", "0")(w)
			for _, u := range w.usage {
				u.Containers[0].Usage[corev1.ResourceMemory] = u.Containers[0].Usage[corev1.ResourceCPU]
			}
		}},
		{direction, "a Value below target in a rollout", queue(fixture.Value("70")), 10, 20, 13, 10, func(w *world) { canary("", "")(w); w.set("queue", "43") }},
		{direction, "the busy revision needs fewer than stock asks for", fixture.CPU(70), 10, 20, 18, 12, canary("80m", "40m")},
		{direction, "stock asks for fewer than one hot pod needs", fixture.CPU(70), 10, 20, 13, 13, func(w *world) {
			w.addPods(19, "35m", stable)
			w.addPods(1, "200m", next)
		}},
		{revisions, "the average is within tolerance", fixture.CPU(50), 4, 8, 4, 8, func(w *world) { w.addPods(4, "95m", stable); w.addPods(4, "0", next) }},
		{revisions, "the same with less load", fixture.CPU(50), 4, 8, 7, 7, func(w *world) { w.addPods(4, "85m", stable); w.addPods(4, "0", next) }},
		{revisions, "a canary without samples", fixture.CPU(70), 4, 6, 4, 7, func(w *world) { w.addPods(4, "110m", stable); w.addPods(2, "", next) }},
		{direction, "a revision within tolerance", fixture.CPU(70), 10, 20, 11, 10, canary("76m", "0")},
		{direction, "every revision below target", fixture.CPU(70), 10, 20, 13, 10, canary("43m", "43m")},
		{direction, "not outside a rollout", fixture.CPU(70), 10, 10, 13, 13, canary("43m", "43m")},
		{stillRight, "memory in a rollout", fixture.Resource(corev1.ResourceMemory, fixture.Utilization(50)), 3, 4, 4, 3, func(w *world) {
			w.addPods(4, "0", func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = amounts(100) })
			for i := range w.usage {
				w.usage[i].Containers[0].Usage[corev1.ResourceMemory] = resource.MustParse("42Mi")
			}
		}},

		{surgePods, "that never start", fixture.CPU(70), 4, 6, 4, 7, func(w *world) { w.addPods(4, "110m", stable); w.addPods(2, "", next, pending) }},
		{surgePods, "that crash", fixture.Pods("rps", "70"), 4, 6, 4, 7, func(w *world) {
			w.addPods(4, "", stable)
			w.addPods(2, "", next, unreadySince(time.Hour))
			w.setPerPod("110", "110", "110", "110")
		}},
		{surgePods, "those within the count still damp", fixture.CPU(70), 7, 9, 7, 7, func(w *world) {
			w.addPods(4, "110m", stable)
			w.addPods(5, "", next, pending)
		}},
		{surgePods, "they still damp a scale-down", fixture.CPU(70), 4, 6, 4, 4, func(w *world) {
			w.addPods(4, "20m", stable)
			w.addPods(2, "", next, unreadySince(time.Hour))
		}},
	})
}

func TestContainerRestarts(t *testing.T) {
	withSidecar := func(pod *corev1.Pod) { podShape{Sidecar: "init"}.apply(&pod.Spec) }
	restarted := func(container string, ago, unreadyFor time.Duration) func(*world) {
		return func(w *world) {
			w.addPods(3, "50m")
			w.addPods(1, "900m", func(pod *corev1.Pod) {
				if container != "app" {
					withSidecar(pod)
				}
			}, startedAt(container, time.Now().Add(-ago)), unreadySince(unreadyFor))
		}
	}
	justRestarted := func(pod *corev1.Pod) {
		startedAt("app", time.Now().Add(-40*time.Second))(pod)
		unreadySince(40 * time.Second)(pod)
	}
	crashLooping := func(pod *corev1.Pod) {
		unreadySince(15 * time.Minute)(pod)
		pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{
			Name: "sidecar", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{StartedAt: metav1.NewTime(time.Now().Add(-time.Minute))}},
		}}
	}
	app := fixture.Container("app", corev1.ResourceCPU, fixture.Utilization(50))
	checkReadings(t, []reading{
		{containerStarts, "warming up", fixture.CPU(50), 4, 4, 21, 4, restarted("app", 10*time.Second, 10*time.Second)},
		{containerStarts, "the measured container", app, 4, 4, 21, 4, restarted("app", 10*time.Second, 10*time.Second)},
		{containerStarts, "a sidecar", fixture.CPU(50), 4, 4, 20, 4, restarted("sidecar", 10*time.Second, 10*time.Second)},
		{containerStarts, "a container that is not measured", app, 4, 4, 21, 21, restarted("sidecar", 10*time.Second, 10*time.Second)},
		{containerStarts, "ready in between, and overloaded", fixture.CPU(50), 4, 4, 21, 21, restarted("app", 2*time.Minute, 10*time.Second)},
		{containerStarts, "ready, with a sample of its start", fixture.CPU(50), 4, 4, 21, 4, func(w *world) {
			restarted("app", 20*time.Second, 5*time.Second)(w)
			w.pods[3].Status.Conditions[0].Status = corev1.ConditionTrue
		}},
		{containerStarts, "no pod is ready", fixture.CPU(50), 4, 4, 8, 8, func(w *world) { w.addPods(4, "100m", justRestarted) }},
		{containerStarts, "no pod is ready, by container", app, 4, 4, 8, 8, func(w *world) { w.addPods(4, "100m", justRestarted) }},
		{containerStarts, "no pod is ready, and none is busy", fixture.CPU(50), 4, 4, 1, 4, func(w *world) { w.addPods(4, "10m", justRestarted) }},
		{containerStarts, "the ready ones are above target", fixture.CPU(50), 6, 6, 12, 12, func(w *world) {
			w.addPods(3, "100m")
			w.addPods(3, "100m", justRestarted)
		}},
		{containerStarts, "a busy one holds the count", fixture.CPU(50), 4, 4, 20, 4, func(w *world) {
			w.addPods(3, "20m")
			w.addPods(1, "900m", justRestarted)
		}},
		{containerStarts, "a sidecar keeps crashing", fixture.CPU(50), 5, 5, 9, 9, func(w *world) { w.addPods(5, "100m", withSidecar, crashLooping) }},
		{containerStarts, "a sidecar without a request keeps crashing", fixture.CPU(50), 5, 5, 10, 10, func(w *world) {
			w.addPods(5, "100m", withSidecar, crashLooping, func(pod *corev1.Pod) { pod.Spec.InitContainers[0].Resources.Requests = cpuList("0") })
		}},
		{containerStarts, "a crashing sidecar runs for a moment in one pod", fixture.CPU(50), 4, 4, 9, 9, func(w *world) {
			w.addPods(3, "50m")
			w.addPods(1, "300m", withSidecar, startedAt("sidecar", time.Now().Add(-time.Second)), unreadySince(15*time.Minute))
		}},
		{containerStarts, "a crashing sidecar does not stop a scale-down", fixture.CPU(50), 5, 5, 1, 1, func(w *world) { w.addPods(5, "10m", withSidecar, crashLooping) }},
	})
}
