package plugin

import (
	"context"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/api/client/clientset"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// space is a namespace. A new pod has the label app, and belongs to the latest workload.
type space struct {
	t         testing.TB
	name, app string
	hpas      hpaclient.HorizontalPodAutoscalerInterface
	owner     []metav1.OwnerReference
	made      int
}

// newSpace removes the namespace's HPAs when the test ends, so that no other test's -A finds them.
func newSpace(t testing.TB) *space {
	name := clustertest.Namespace(t, shared)
	s := &space{t: t, name: name, app: "web", hpas: clientset.NewForConfigOrDie(shared.Config).AutoscalingV2().HorizontalPodAutoscalers(name)}
	t.Cleanup(func() {
		clustertest.Must(t, s.hpas.DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
	return s
}

func cpu(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

func (s *space) template() corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": s.app}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app", Resources: corev1.ResourceRequirements{Requests: cpu("100m")}}}},
	}
}

func controlledBy(object metav1.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: object.GetName(), UID: object.GetUID(), Controller: new(true)}}
}

// deployment creates one with that spec.replicas and status.replicas, and its first revision.
func (s *space) deployment(name string, replicas, status int32) {
	deployments := shared.Client.AppsV1().Deployments(s.name)
	d := must(deployments.Create(s.t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: s.template().Labels}, Template: s.template()},
	}, metav1.CreateOptions{}))(s.t)
	d.Status.Replicas = status
	must(deployments.UpdateStatus(s.t.Context(), d, metav1.UpdateOptions{}))(s.t)
	s.revision(name)
}

func (s *space) revision(deployment string) {
	d := must(shared.Client.AppsV1().Deployments(s.name).Get(s.t.Context(), deployment, metav1.GetOptions{}))(s.t)
	s.owner = controlledBy(must(shared.Client.AppsV1().ReplicaSets(s.name).Create(s.t.Context(), &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{GenerateName: deployment, OwnerReferences: controlledBy(d, "Deployment")},
		Spec:       appsv1.ReplicaSetSpec{Selector: d.Spec.Selector, Template: s.template()},
	}, metav1.CreateOptions{}))(s.t), "ReplicaSet")
}

// web creates the Deployment "web" with that many pods.
func (s *space) web(replicas int32, used string, edits ...func(*corev1.Pod)) []string {
	s.deployment("web", replicas, replicas)
	return s.pods(int(replicas), used, edits...)
}

// pods creates pods that have long been ready, unless an edit says otherwise. Each uses that much CPU, if any.
func (s *space) pods(count int, used string, edits ...func(*corev1.Pod)) (names []string) {
	pods := shared.Client.CoreV1().Pods(s.name)
	for range count {
		s.made++
		pod := &corev1.Pod{ObjectMeta: s.template().ObjectMeta, Spec: s.template().Spec, Status: longReady()}
		pod.Name, pod.OwnerReferences = fmt.Sprint("pod-", s.made), s.owner
		for _, edit := range edits {
			edit(pod)
		}
		if used != "" {
			shared.Adapter.SetUsage(s.name, pod.Name, "app", cpu(used))
		}
		created := must(pods.Create(s.t.Context(), pod, metav1.CreateOptions{}))(s.t)
		pod.Status.QOSClass = created.Status.QOSClass
		created.Status = pod.Status
		must(pods.UpdateStatus(s.t.Context(), created, metav1.UpdateOptions{}))(s.t)
		if pod.Finalizers != nil {
			clustertest.Must(s.t, pods.Delete(s.t.Context(), pod.Name, metav1.DeleteOptions{}))
		}
		clustertest.Eventually(s.t, func() error {
			if !shared.Adapter.HasPod(s.name, pod.Name) {
				return fmt.Errorf("the adapter has not seen %s", pod.Name)
			}
			return nil
		})
		names = append(names, pod.Name)
	}
	return names
}

func longReady() corev1.PodStatus {
	started := metav1.NewTime(time.Now().Add(-time.Hour))
	return corev1.PodStatus{
		Phase: corev1.PodRunning, StartTime: &started,
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: started}},
	}
}

func succeeded(pod *corev1.Pod)   { pod.Status.Phase = corev1.PodSucceeded }
func pending(pod *corev1.Pod)     { pod.Status = corev1.PodStatus{Phase: corev1.PodPending} }
func unready(pod *corev1.Pod)     { pod.Status.Conditions[0].Status = corev1.ConditionFalse }
func terminating(pod *corev1.Pod) { pod.Finalizers = []string{"example.com/hold"} }
func noRequest(pod *corev1.Pod)   { pod.Spec.Containers[0].Resources.Requests = nil }
func unowned(pod *corev1.Pod)     { pod.OwnerReferences = nil }

type hpaEdit = func(*hpav2.HorizontalPodAutoscaler)

// autoscale creates the HPA "web" for the Deployment "web", with no window or policy in its way.
func (s *space) autoscale(metric autoscalingv2.MetricSpec, edits ...hpaEdit) {
	hpa := &hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: fixture.Spec("web", metric)}
	hpa.Spec.Behavior = fixture.Unhindered()
	for _, edit := range edits {
		edit(hpa)
	}
	created := must(s.hpas.Create(s.t.Context(), hpa, metav1.CreateOptions{}))(s.t)
	created.Status = hpa.Status
	must(s.hpas.UpdateStatus(s.t.Context(), created, metav1.UpdateOptions{}))(s.t)
}

// queue sets an External metric, and returns a spec for it.
func (s *space) queue(value string, target autoscalingv2.MetricTarget) autoscalingv2.MetricSpec {
	shared.Adapter.SetExternal(s.name, "queue", resource.MustParse(value))
	return fixture.External("queue", target)
}

func named(name, target string) hpaEdit {
	return func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Name, hpa.Spec.ScaleTargetRef.Name = name, target }
}

func bounds(low, high int32) hpaEdit {
	return func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Spec.MinReplicas, hpa.Spec.MaxReplicas = &low, high }
}

func annotated(key, value string) hpaEdit {
	return func(hpa *hpav2.HorizontalPodAutoscaler) { metav1.SetMetaDataAnnotation(&hpa.ObjectMeta, key, value) }
}

func trueCondition(kind autoscalingv2.HorizontalPodAutoscalerConditionType, reason string) hpaEdit {
	return func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Status.Conditions = append(hpa.Status.Conditions, autoscalingv2.HorizontalPodAutoscalerCondition{Type: kind, Status: corev1.ConditionTrue, Reason: reason, Message: reason})
	}
}

var scaledToZero = trueCondition(autoscalingv2.ScaledToZero, "ScaledToZero")
