package clustertest

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

// FillQuota gives a namespace the quota "pods", which the pods that it has now use up. It returns once another is refused.
//
// It stands in for the quota controller, which counts from a cache and can miss a new pod for five minutes.
func FillQuota(t testing.TB, c *localcluster.Cluster, namespace string) {
	t.Helper()
	pods, quotas := c.Client.CoreV1().Pods(namespace), c.Client.CoreV1().ResourceQuotas(namespace)
	existing, err := pods.List(t.Context(), metav1.ListOptions{})
	Must(t, err)
	limit := corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(int64(len(existing.Items)), resource.DecimalSI)}
	quota, err := quotas.Create(t.Context(), &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: "pods"}, Spec: corev1.ResourceQuotaSpec{Hard: limit},
	}, metav1.CreateOptions{})
	Must(t, err)
	quota.Status = corev1.ResourceQuotaStatus{Hard: limit, Used: limit}
	_, err = quotas.UpdateStatus(t.Context(), quota, metav1.UpdateOptions{})
	Must(t, err)

	probe := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}}
	Eventually(t, func() error {
		_, err := pods.Create(t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		switch {
		case err == nil:
			return errors.New("the quota is not enforced")
		case strings.Contains(err.Error(), "exceeded quota"):
			return nil
		default:
			return err
		}
	})
}
