package observe

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

type indexedPods struct{ *PodIndex }

func (x indexedPods) Select(_ string, selector *Selector) []*Pod { return x.PodIndex.Select(selector) }

func TestMissingPods(t *testing.T) {
	now := time.Date(2030, time.January, 31, 12, 0, 0, 0, time.UTC)
	labels := map[string]string{"app": "web"}
	meta, selector := metav1.ObjectMeta{UID: "target"}, &metav1.LabelSelector{MatchLabels: labels}
	deployment := func(existing int32, conditions ...appsv1.DeploymentCondition) runtime.Object {
		return &appsv1.Deployment{
			ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: new(int32(4)), Selector: selector},
			Status: appsv1.DeploymentStatus{Replicas: existing, Conditions: conditions},
		}
	}
	statefulSet := func(existing int32) runtime.Object {
		return &appsv1.StatefulSet{
			ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: new(int32(4)), Selector: selector}, Status: appsv1.StatefulSetStatus{Replicas: existing},
		}
	}
	quota := appsv1.DeploymentCondition{Type: appsv1.DeploymentReplicaFailure, Reason: "FailedCreate", Message: "exceeded quota"}
	undeletable := appsv1.DeploymentCondition{Type: appsv1.DeploymentReplicaFailure, Reason: "FailedDelete"}

	readySince := func(age time.Duration) corev1.Pod {
		return corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(now.Add(-age))},
		}}}
	}
	unscheduled := func(reason string) corev1.Pod {
		return corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: reason, Message: "no\n\x1bnode"},
		}}}
	}
	waiting := func(reason string) corev1.Pod {
		return corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodPending, InitContainerStatuses: []corev1.ContainerStatus{
			{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}},
		}}}
	}
	ready, noNode, noImage, starting := readySince(time.Hour), unscheduled("Unschedulable"), waiting("ErrImagePull"), waiting("ContainerCreating")
	terminating, foreign := noNode, noNode
	terminating.DeletionTimestamp = &metav1.Time{}
	foreign.OwnerReferences = controller("batch/v1", "Job", "job")

	type (
		pods    = []corev1.Pod
		missing = decision.MissingPods
	)
	for name, c := range map[string]struct {
		workload runtime.Object
		pods     pods
		// justScaled is set if the HPA wrote the count a moment ago.
		justScaled bool
		want       *missing
	}{
		"healthy":                        {workload: deployment(4), pods: pods{ready, ready, ready, ready}},
		"starting":                       {workload: deployment(4), pods: pods{ready, starting, starting, unscheduled("SchedulingGated")}},
		"about to be created":            {workload: deployment(1), pods: pods{ready}},
		"the stuck surge of a rollout":   {workload: deployment(5), pods: pods{ready, ready, ready, ready, noImage}},
		"a quota that stops a rollout":   {workload: deployment(4, quota), pods: pods{ready, ready, ready, ready}},
		"a failure to delete":            {workload: deployment(1, undeletable), pods: pods{ready}},
		"another's stuck pod":            {workload: deployment(4), pods: pods{ready, ready, ready, foreign}},
		"a stuck pod on its way out":     {workload: deployment(4), pods: pods{ready, ready, ready, terminating}},
		"a set that was just scaled":     {workload: statefulSet(1), pods: pods{ready}, justScaled: true},
		"a set that waits for a pod":     {workload: statefulSet(2), pods: pods{ready, starting}},
		"a set whose pod just got ready": {workload: statefulSet(2), pods: pods{ready, readySince(time.Second)}},
		"a set that replaces a pod":      {workload: statefulSet(2), pods: pods{ready, terminating}},

		"unschedulable": {
			workload: deployment(4), pods: pods{ready, starting, noNode, noNode}, justScaled: true,
			want: &missing{Count: 2, Cause: decision.Unschedulable, Message: "no node"},
		},
		"mostly without an image": {
			workload: deployment(4), pods: pods{ready, noNode, noImage, noImage},
			want: &missing{Count: 3, Cause: decision.ImagePull, Message: "ErrImagePull"},
		},
		"a quota": {
			workload: deployment(1, quota), pods: pods{ready, foreign}, justScaled: true,
			want: &missing{Count: 3, Cause: decision.NotCreated, Message: "exceeded quota"},
		},
		"a set behind a stuck pod": {
			workload: statefulSet(2), pods: pods{ready, noNode},
			want: &missing{Count: 3, Cause: decision.Unschedulable, Message: "no node"},
		},
		"a set that has stalled": {workload: statefulSet(1), pods: pods{ready}, want: &missing{Count: 3, Cause: decision.NotCreated}},
	} {
		t.Run(name, func(t *testing.T) {
			scale, index := FromWorkload(c.workload), &PodIndex{}
			for i, pod := range c.pods {
				pod.Name, pod.Labels = fmt.Sprint("web-", i), labels
				if pod.OwnerReferences == nil && scale.Kind == Deployment {
					pod.OwnerReferences = controller("apps/v1", "ReplicaSet", "revision")
				} else if pod.OwnerReferences == nil {
					pod.OwnerReferences = controller("apps/v1", "StatefulSet", "target")
				}
				index.Put(TrimPod(&pod, false))
			}
			status := &hpav2.HorizontalPodAutoscalerStatus{DesiredReplicas: 4}
			if c.justScaled {
				status.LastScaleTime = new(metav1.NewTime(now))
			}
			observer := Observer{Pods: indexedPods{index}, Owners: chains{"revision": Refs(controller("apps/v1", "Deployment", "target"))}}
			if diff := cmp.Diff(c.want, observer.MissingPods(t.Context(), NewTarget(scale), status, now)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}

			all := index.Select(NewTarget(scale).Selector)
			for i, pod := range all {
				index.Remove(pod.Name)
				if want := slices.ContainsFunc(all[i+1:], isStuck); index.AnyStuck() != want {
					t.Errorf("without %s, AnyStuck is not %t", pod.Name, want)
				}
			}
		})
	}
}

// The controller holds one for each pod and each workload of the cluster. These are size classes of Go's allocator.
func TestTrimmedObjectsStaySmall(t *testing.T) {
	if pod, scale := reflect.TypeFor[Pod]().Size(), reflect.TypeFor[Scale]().Size(); pod > 288 || scale > 128 {
		t.Errorf("a Pod has %d bytes and a Scale %d, want at most 288 and 128", pod, scale)
	}
}
