package podautoscaler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestMissingPodsAreToldWithoutChasingTheScheduler(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		revision := &appsv1.ReplicaSet{ObjectMeta: meta(shop, "web-rs")}
		revision.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(h.Deployments.Get(shop, "web"), appsv1.SchemeGroupVersion.WithKind("Deployment"))}
		h.ReplicaSets.Put(revision)
		h.addPods(shop, "web", 2)
		missingSeries := func() []string {
			return slices.DeleteFunc(h.seriesOf("web"), func(series string) bool { return !strings.HasPrefix(series, "missing_pods") })
		}
		pod := h.Pods.Get(shop, "web-1")
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(revision, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
		reword := func(nodes int) {
			pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
				Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: fmt.Sprintf("0/%d nodes", nodes),
			}}}
			h.Pods.Put(pod.DeepCopy())
		}
		reword(0)
		h.start()
		for second := 5; second < 400; second += 10 {
			h.until(second)
			reword(second)
		}
		expect(h, "status writes", h.seconds("write status web"), []int{0, 300})
		expect(h, "message", h.decision("web").Message,
			"external metric web is within tolerance of its target; 1 of 2 pods is missing because it cannot be scheduled: 0/295 nodes")
		expect(h, "series", missingSeries(), []string{"missing_pods{} 1"})

		pod.Status.Conditions = nil
		h.Pods.Put(pod)
		h.until(420)
		expect(h, "message once it is starting", h.decision("web").Message, "external metric web is within tolerance of its target")
		expect(h, "series once it is starting", len(missingSeries()), 0)
	})
}
