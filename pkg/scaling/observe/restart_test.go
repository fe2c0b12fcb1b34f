package observe

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPreviousRunIsOfTheContainerThatStartedLast(t *testing.T) {
	at := func(seconds int64) metav1.Time { return metav1.NewTime(time.Unix(seconds, 0)) }
	running := func(since int64) corev1.ContainerStatus {
		return corev1.ContainerStatus{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at(since)}}}
	}
	restarted := func(first, ended, since int64) corev1.ContainerStatus {
		status := running(since)
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{StartedAt: at(first), FinishedAt: at(ended)}
		return status
	}
	for want, statuses := range map[int32][]corev1.ContainerStatus{
		0: {restarted(10, 20, 30), running(40)}, 1: {restarted(10, 10, 30)}, 90: {restarted(10, 100, 110), restarted(10, 20, 30), {}},
	} {
		if got := TrimPod(&corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: statuses}}, false).PreviousRun; got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}
