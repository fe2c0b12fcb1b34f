package simulate

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

func TestStartupOfPods(t *testing.T) {
	created := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	after := func(seconds time.Duration) metav1.Time { return metav1.NewTime(created.Add(seconds * time.Second)) }
	// pod takes the seconds from its creation until its start, and until its readiness changed.
	pod := func(started, changed time.Duration, ready corev1.ConditionStatus, restarts int32) live.Pod {
		stored := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: after(0)}, Status: corev1.PodStatus{
			Phase: corev1.PodRunning, StartTime: new(after(started)), ContainerStatuses: []corev1.ContainerStatus{{RestartCount: restarts}},
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: after(changed)}},
		}}
		return live.Pod{Pod: observe.TrimPod(stored, true), Stored: stored}
	}
	for name, c := range map[string]struct {
		pods []live.Pod
		want time.Duration
	}{
		"the median":               {[]live.Pod{pod(1, 900, "True", 0), pod(1, 40, "True", 0), pod(1, 50, "True", 0)}, 50 * time.Second},
		"a wait for a node":        {[]live.Pod{pod(100, 120, "True", 0)}, 2 * time.Minute},
		"a node's clock is behind": {[]live.Pod{pod(-90, -30, "True", 0)}, time.Minute},
		"no pod shows its start":   {[]live.Pod{pod(1, 86400, "True", 0), pod(1, 600, "True", 1), pod(1, 2, "False", 0)}, 0},
	} {
		if got, found := startupOf(c.pods); got != c.want || found != (c.want > 0) {
			t.Errorf("%s: got %s, %t", name, got, found)
		}
	}
}
