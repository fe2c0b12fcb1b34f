package controller

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func unschedulable(pod *corev1.Pod) {
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "0/3 nodes are available: 3 Insufficient cpu.",
	}}}
}

func waitingFor(reason, message string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Status = corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{
			{Name: "app", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}},
		}}
	}
}

// onQueue creates the Deployment web and an HPA that asks for as many replicas as the metric queue has.
func (s space) onQueue(replicas int32, queue string) owner {
	s.Helper()
	target := s.deployment("web", replicas, nil)
	s.autoscaleOnQueue(target, queue)
	return target
}

func (s space) autoscaleOnQueue(target owner, queue string) {
	s.Helper()
	s.Adapter.SetExternal(s.name, "queue", resource.MustParse(queue))
	s.autoscale(target, fixture.External("queue", fixture.Average("1")))
}

// shortage is the part of a message that tells of missing pods.
func shortage(d *hpav2.ScaleDecision) string {
	return regexp.MustCompile(`\d+ of \d+ pods \w+ missing.*`).FindString(d.Message)
}

// expectMissingSeries waits until the namespace's series missing_pods have these causes and values.
func (s space) expectMissingSeries(want string) {
	s.Helper()
	series := regexp.MustCompile(`_missing_pods{cause="(\w+)",hpa_name="web",namespace="` + s.name + `"} (\d+)`)
	clustertest.Eventually(s.T, func() error {
		var got []string
		for _, match := range series.FindAllStringSubmatch(string(must(s.controller().Get(s.Context(), "/metrics"))(s)), -1) {
			got = append(got, match[1:]...)
		}
		if strings.Join(got, " ") != want {
			return fmt.Errorf("missing_pods is %q, want %q", got, want)
		}
		return nil
	})
}

func TestPodsThatCannotStartAreMissing(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	revision := s.replicaSet("web", s.onQueue(1, "4"))
	s.expectReplicas(4)
	s.pod("ready", "", revision)
	s.pod("starting", "", revision, waitingFor("ContainerCreating", ""))
	s.pod("job", "", nil, unschedulable)
	s.pods("new", 2, "", revision, unschedulable)
	s.reportReplicas(4)
	expect(s, "web", shortage, "2 of 4 pods are missing because they cannot be scheduled: 0/3 nodes are available: 3 Insufficient cpu.")
	s.expectMissingSeries("Unschedulable 2")

	s.kubectl("delete", "pod", "new-0", "new-1")
	s.pod("next-0", "", revision)
	s.pod("next-1", "", revision, waitingFor("ImagePullBackOff", `Back-off pulling image "app"`))
	expect(s, "web", shortage, `1 of 4 pods is missing because it cannot pull an image: Back-off pulling image "app"`)
	s.expectMissingSeries("ImagePull 1")

	s.kubectl("patch", "pod", "next-1", "--subresource=status", "--type=json", "--patch",
		`[{"op":"replace","path":"/status/containerStatuses/0/state/waiting","value":{"reason":"ContainerCreating"}}]`)
	expect(s, "web", shortage, "")
	s.expectMissingSeries("")
}
