package differential

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// checkOwnedReadings is checkReadings under OwnerReferences, on a custom target that owns both ReplicaSets.
func checkOwnedReadings(t *testing.T, readings []reading) {
	owner := metav1.OwnerReference{APIVersion: virtual.Widget.GroupVersion().String(), Kind: virtual.Widget.Kind, Name: "widget", UID: "widget", Controller: new(true)}
	for _, c := range readings {
		onBoth(t, c.rule, c.name, c.stock, c.ours, func(s *side) int32 {
			for _, name := range []string{oldRevision, newRevision} {
				s.ReplicaSets.Put(&appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{
					Namespace: namespace, Name: name, UID: types.UID("rs-" + name), OwnerReferences: []metav1.OwnerReference{owner},
				}})
			}
			w := unhindered(c.status, c.metric)
			w.spec.ScaleTargetRef = widgetRef("widget")
			w.spec.SelectionStrategy = new(hpav2.OwnerReferences)
			c.arrange(&w)
			return s.begin(w, c.replicas)
		})
	}
}

func TestExtraPods(t *testing.T) {
	stable, next, pending := ofRevision(oldRevision), ofRevision(newRevision), phase(corev1.PodPending)
	threeEach := func(used string) func(*world) { return func(w *world) { w.addPods(12, used, stable) } }
	growing := func(w *world) {
		w.addPods(12, "75m", stable)
		w.addPods(6, "", stable, pending)
		w.set("queue", "75")
	}
	brokenCanary := func(w *world) {
		w.addPods(5, "80m", stable)
		w.addPods(3, "", next, pending)
		w.set("queue", "80")
	}
	latency := queue(fixture.Value("50"))
	checkOwnedReadings(t, []reading{
		{extraPods, "a canary and memory", fixture.Resource(corev1.ResourceMemory, fixture.Utilization(50)), 5, 5, 7, 5, func(w *world) {
			sized := func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = amounts(100) }
			w.addPods(5, "0", stable, sized)
			w.addPods(3, "0", next, sized)
			for i := range w.usage {
				w.usage[i].Containers[0].Usage = memoryList("40Mi")
			}
		}},
		{extraPods, "three pods a replica, below target", fixture.CPU(50), 4, 4, 6, 4, threeEach("25m")},
		{extraPods, "three pods a replica, nearly idle", fixture.CPU(50), 4, 4, 2, 2, threeEach("5m")},
		{extraPods, "three pods a replica, above target", fixture.CPU(50), 4, 4, 18, 6, threeEach("75m")},
		{extraPods, "three pods a replica and a Value", latency, 4, 4, 18, 6, func(w *world) { threeEach("")(w); w.set("queue", "75") }},
		{extraPods, "new replicas are awaited", fixture.CPU(50), 6, 6, 6, 6, growing},
		{extraPods, "new replicas are awaited by a Value", latency, 6, 6, 18, 6, growing},
		{extraPods, "a canary that never starts", fixture.CPU(50), 5, 5, 5, 8, brokenCanary},
		{extraPods, "a canary that never starts and a Value", latency, 5, 5, 8, 8, brokenCanary},
		{extraPods, "an idle preview hides an overload", fixture.CPU(50), 4, 4, 4, 8, func(w *world) { w.addPods(4, "95m", stable); w.addPods(4, "0", next) }},
		{extraPods, "pods that status.replicas reports carry load", fixture.CPU(50), 4, 8, 12, 12, func(w *world) {
			w.addPods(4, "75m", stable)
			w.addPods(4, "75m", next)
		}},
		{jobs, "an analysis without a request", fixture.CPU(50), 4, 4, 4, 10, func(w *world) {
			w.addPods(4, "125m", stable)
			w.addPods(1, "5m", noRequest, func(pod *corev1.Pod) {
				pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: "analysis", UID: "analysis", Controller: new(true)}}
			})
		}},
	})
}
