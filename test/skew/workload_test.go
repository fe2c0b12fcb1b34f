package skew_test

import (
	"context"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

// startManager runs the HPA controller alone, with a global period of 1 s and no hold on a scale-down.
func startManager(t *testing.T, options localcluster.ManagerOptions) {
	t.Helper()
	options.Flags = []string{
		"--controllers=horizontalpodautoscaling",
		"--horizontal-pod-autoscaler-sync-period=1s",
		"--horizontal-pod-autoscaler-downscale-stabilization=0s",
	}
	clustertest.StartManager(t, shared, options)
}

// workload is an HPA and its target, which has 1 replica at first. No controller makes pods for it.
type workload struct {
	apitest.Client
	t      *testing.T
	target *appsv1.StatefulSet
}

func newWorkload(t *testing.T, hpa *hpav2.HorizontalPodAutoscaler) workload {
	t.Helper()
	w := workload{Client: apitest.New(t, shared.APIServer), t: t}
	labels := map[string]string{"app": apitest.Name}
	var err error
	w.target, err = shared.Client.AppsV1().StatefulSets(w.Namespace).Create(t.Context(), &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: apitest.Name},
		Spec: appsv1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
			},
		},
	}, metav1.CreateOptions{})
	clustertest.Must(t, err)
	w.demand(1)
	hpa.Spec.ScaleTargetRef.Kind = "StatefulSet"
	w.Create(hpa)
	apitest.Equal(t, "the fields of the new HPA", apitest.FieldsOf(hpa), apitest.FieldsOf(w.Get()))
	t.Cleanup(func() {
		clustertest.Must(t, shared.Client.AutoscalingV2().HorizontalPodAutoscalers(w.Namespace).Delete(context.Background(), apitest.Name, metav1.DeleteOptions{}))
	})
	return w
}

// demand sets the external metric to a multiple of its target.
func (w workload) demand(multiple int64) {
	shared.Adapter.SetExternal(w.Namespace, "queue", *resource.NewQuantity(10*multiple, resource.DecimalSI))
}

func (w workload) replicas() int32 {
	w.t.Helper()
	scale, err := shared.Client.AppsV1().StatefulSets(w.Namespace).GetScale(w.t.Context(), apitest.Name, metav1.GetOptions{})
	clustertest.Must(w.t, err)
	return scale.Spec.Replicas
}

// settlesAt waits for a count in the target and in the HPA's status.
func (w workload) settlesAt(want int32) {
	w.t.Helper()
	clustertest.Eventually(w.t, func() error {
		if got, status := w.replicas(), w.Get().Status; got != want || status.DesiredReplicas != want {
			return fmt.Errorf("got %d replicas, want %d; the status is %v", got, want, &status)
		}
		return nil
	})
}

// follows changes the demand and waits for the count. Counts from 1 to 4 are one step apart under any default policy.
func (w workload) follows(replicas int32) {
	w.t.Helper()
	w.demand(int64(replicas))
	w.settlesAt(replicas)
}

// awaitDecision waits until the status has a decision for the count, or for 0 has none.
func (w workload) awaitDecision(replicas int32) {
	w.t.Helper()
	clustertest.Eventually(w.t, func() error {
		got := w.Get().Status.LastScaleDecision
		if ptr.Deref(got, hpav2.ScaleDecision{}).DesiredReplicas != replicas {
			return fmt.Errorf("got the decision %v, want one for %d replicas (0 for none)", got, replicas)
		}
		return nil
	})
}
