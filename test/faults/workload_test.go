package faults

import (
	"fmt"
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

const (
	// appName names the Deployment, its HPA, its container and its metric.
	appName = "app"
	// podCount pods exist whatever the count, so that a sample asks for the same count at any time.
	podCount = 4
	// perReplica is the metric's target.
	perReplica = 1000
)

// workload is a Deployment and its HPA, alone in a namespace.
type workload struct {
	cluster   *localcluster.Cluster
	namespace string
	demand    int32
}

func newWorkload(t *testing.T, c *localcluster.Cluster, replicas int32) *workload {
	t.Helper()
	w := &workload{cluster: c, namespace: clustertest.Namespace(t, c)}
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": appName}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: appName, Image: appName}}},
	}
	_, err := c.Client.AppsV1().Deployments(w.namespace).Create(t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: appName},
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template},
	}, metav1.CreateOptions{})
	clustertest.Must(t, err)
	for i := range podCount {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: podName(i), Labels: template.Labels}, Spec: template.Spec}
		_, err := c.Client.CoreV1().Pods(w.namespace).Create(t.Context(), pod, metav1.CreateOptions{})
		clustertest.Must(t, err)
	}
	w.setDemand(replicas)
	return w
}

func podName(i int) string { return appName + strconv.Itoa(i) }

// setDemand makes every kind of metric ask for a count.
func (w *workload) setDemand(replicas int32) {
	w.demand = replicas
	total := *resource.NewQuantity(int64(replicas)*perReplica, resource.DecimalSI)
	share := *resource.NewQuantity(total.Value()/podCount, resource.DecimalSI)
	adapter := w.cluster.Adapter
	adapter.SetExternal(w.namespace, appName, total)
	adapter.SetObject(w.namespace, "deployments.apps", appName, appName, total)
	for i := range podCount {
		adapter.SetPod(w.namespace, podName(i), appName, share)
		adapter.SetUsage(w.namespace, podName(i), appName, corev1.ResourceList{corev1.ResourceMemory: share})
	}
}

// autoscale creates the HPA, whose scale-down policy is policyPods in the given seconds.
func (w *workload) autoscale(t *testing.T, source autoscalingv2.MetricSourceType, policySeconds int32) {
	t.Helper()
	ref := autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: appName}
	_, err := w.cluster.Client.AutoscalingV2().HorizontalPodAutoscalers(w.namespace).Create(t.Context(), &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: appName},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: ref,
			MinReplicas:    ptr.To[int32](minReplicas),
			MaxReplicas:    maxReplicas,
			Metrics:        []autoscalingv2.MetricSpec{metricSpec(source, ref)},
			Behavior: &autoscalingv2.HorizontalPodAutoscalerBehavior{
				ScaleUp: &autoscalingv2.HPAScalingRules{
					Policies: []autoscalingv2.HPAScalingPolicy{{Type: autoscalingv2.PodsScalingPolicy, Value: policyPods, PeriodSeconds: 1}},
				},
				ScaleDown: &autoscalingv2.HPAScalingRules{
					StabilizationWindowSeconds: ptr.To(int32(window.Seconds())),
					Policies:                   []autoscalingv2.HPAScalingPolicy{{Type: autoscalingv2.PodsScalingPolicy, Value: policyPods, PeriodSeconds: policySeconds}},
				},
			},
		},
	}, metav1.CreateOptions{})
	clustertest.Must(t, err)
}

func metricSpec(source autoscalingv2.MetricSourceType, ref autoscalingv2.CrossVersionObjectReference) autoscalingv2.MetricSpec {
	target := autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: resource.NewQuantity(perReplica, resource.DecimalSI)}
	metric := autoscalingv2.MetricIdentifier{Name: appName}
	spec := autoscalingv2.MetricSpec{Type: source}
	switch source {
	case autoscalingv2.ResourceMetricSourceType:
		spec.Resource = &autoscalingv2.ResourceMetricSource{Name: corev1.ResourceMemory, Target: target}
	case autoscalingv2.PodsMetricSourceType:
		spec.Pods = &autoscalingv2.PodsMetricSource{Metric: metric, Target: target}
	case autoscalingv2.ObjectMetricSourceType:
		spec.Object = &autoscalingv2.ObjectMetricSource{DescribedObject: ref, Metric: metric, Target: target}
	default:
		spec.External = &autoscalingv2.ExternalMetricSource{Metric: metric, Target: target}
	}
	return spec
}

// checkAt passes when both the Deployment and the HPA's status have a count.
func (w *workload) checkAt(t *testing.T, want int32) error {
	scale, err := w.cluster.Client.AppsV1().Deployments(w.namespace).GetScale(t.Context(), appName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	hpa, err := w.cluster.Client.AutoscalingV2().HorizontalPodAutoscalers(w.namespace).Get(t.Context(), appName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if scale.Spec.Replicas != want || hpa.Status.DesiredReplicas != want || hpa.Status.CurrentReplicas != want {
		return fmt.Errorf("%s has %d replicas, want %d; its HPA has %v", w.namespace, scale.Spec.Replicas, want, &hpa.Status)
	}
	return nil
}
