// Package controller tests the controller against a real API server, once for each kind of HPA: in our controller manager
// under stock's RBAC roles, and as kube-hpa-controller under the chart's, for the custom kind and for labelled HPAs beside stock.
//
// The workload controllers and the garbage collector are off, so each test says exactly which pods exist
// and who owns them. Only rollout_test.go runs them, in a cluster of its own.
package controller

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

var (
	// kind is the row of kinds that the tests are running for, and shared is its cluster.
	kind   hpaKind
	shared *localcluster.Cluster

	onlyKind  = flag.String("kind", "", "run the tests only for this kind: native, custom or labelled")
	webLabels = map[string]string{"app": "web"}
)

func TestMain(m *testing.M) {
	flag.Parse()
	chosen := slices.DeleteFunc(slices.Clone(kinds), func(k hpaKind) bool { return *onlyKind != "" && k.name != *onlyKind })
	if len(chosen) == 0 {
		log.Fatalf("there is no kind %q", *onlyKind)
	}
	code := 0
	for _, kind = range chosen {
		fmt.Printf("Testing the %s kind.\n", kind.name)
		code = max(code, clustertest.Main(m, kind.cluster(quick), &shared))
	}
	os.Exit(code)
}

// space is a test's namespace.
type space struct {
	*testing.T
	*localcluster.Cluster
	name string
	hpas hpaclient.HorizontalPodAutoscalerInterface
}

func newSpace(t *testing.T, c *localcluster.Cluster) space {
	name := clustertest.Namespace(t, c)
	client, err := kind.client(c.Config)
	clustertest.Must(t, err)
	s := space{t, c, name, client.HorizontalPodAutoscalers(name)}
	if kind.labelled {
		s.kubectl("label", "namespace", name, served.Label+"=true")
	}
	return s
}

// must is called as must(f())(s), and ends the test on an error.
func must[T any](value T, err error) func(space) T {
	return func(s space) T {
		s.Helper()
		clustertest.Must(s.T, err)
		return value
	}
}

func (s space) kubectl(args ...string) string {
	s.Helper()
	return must(s.APIServer.Kubectl(s.Context(), localcluster.Ours, "", append(args, "--namespace="+s.name)...))(s).Stdout
}

// patch changes an HPA.
func (s space) patch(hpa, patch string) {
	s.Helper()
	s.kubectl("patch", kind.shortName, hpa, "--type=merge", "--patch", patch)
}

func cpu(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

func template() corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: webLabels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app", Resources: corev1.ResourceRequirements{Requests: cpu("100m")}}}},
	}
}

// pod creates a pod that has long been ready, unless an edit says otherwise. It uses that much CPU, if any.
func (s space) pod(name, used string, owners []metav1.OwnerReference, edits ...func(*corev1.Pod)) {
	s.Helper()
	started := metav1.NewTime(time.Now().Add(-time.Hour))
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: webLabels, OwnerReferences: owners}, Spec: template().Spec,
		Status: corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &started, Conditions: []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: started},
		}},
	}
	for _, edit := range edits {
		edit(pod)
	}
	if used != "" {
		s.Adapter.SetUsage(s.name, name, "app", cpu(used))
	}
	pods := s.Client.CoreV1().Pods(s.name)
	created := must(pods.Create(s.Context(), pod, metav1.CreateOptions{}))(s)
	created.Status = pod.Status
	must(pods.UpdateStatus(s.Context(), created, metav1.UpdateOptions{}))(s)
}

func (s space) pods(prefix string, count int, used string, owners []metav1.OwnerReference, edits ...func(*corev1.Pod)) {
	s.Helper()
	for i := range count {
		s.pod(fmt.Sprintf("%s-%d", prefix, i), used, owners, edits...)
	}
}

// owner is a controller reference to one object, in the form that its dependents take.
type owner = []metav1.OwnerReference

func controlledBy(object metav1.Object, apiVersion, kind string) owner {
	return owner{{APIVersion: apiVersion, Kind: kind, Name: object.GetName(), UID: object.GetUID(), Controller: new(true)}}
}

func (s space) deployment(name string, replicas int32, owners owner) owner {
	s.Helper()
	d := must(s.Client.AppsV1().Deployments(s.name).Create(s.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: owners},
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: webLabels}, Template: template()},
	}, metav1.CreateOptions{}))(s)
	return controlledBy(d, "apps/v1", "Deployment")
}

func (s space) replicaSet(name string, owners owner) owner {
	s.Helper()
	r := must(s.Client.AppsV1().ReplicaSets(s.name).Create(s.Context(), &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: owners},
		Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: webLabels}, Template: template()},
	}, metav1.CreateOptions{}))(s)
	return controlledBy(r, "apps/v1", "ReplicaSet")
}

// autoscale creates an HPA of the target's name that counts owned pods, and scales at once.
func (s space) autoscale(target owner, metrics ...autoscalingv2.MetricSpec) {
	s.Helper()
	s.autoscaleWith(target, func(*hpav2.HorizontalPodAutoscalerSpec) {}, metrics...)
}

func (s space) autoscaleWith(target owner, edit func(*hpav2.HorizontalPodAutoscalerSpec), metrics ...autoscalingv2.MetricSpec) {
	s.Helper()
	spec := fixture.Spec(target[0].Name, metrics...)
	spec.ScaleTargetRef.APIVersion, spec.ScaleTargetRef.Kind = target[0].APIVersion, target[0].Kind
	spec.SelectionStrategy, spec.Behavior = new(hpav2.OwnerReferences), fixture.Unhindered()
	edit(&spec)
	must(s.hpas.Create(s.Context(), &hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: target[0].Name}, Spec: spec}, metav1.CreateOptions{}))(s)
}

func byLabels(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.SelectionStrategy = nil }

// expect waits until one aspect of an HPA's decision has the wanted value, and returns the decision.
func expect[T any](s space, hpa string, aspect func(*hpav2.ScaleDecision) T, want T) *hpav2.ScaleDecision {
	s.Helper()
	var d *hpav2.ScaleDecision
	clustertest.Eventually(s.T, func() error {
		if d = must(s.hpas.Get(s.Context(), hpa, metav1.GetOptions{}))(s).Status.LastScaleDecision; d == nil {
			return fmt.Errorf("HPA %s has no decision", hpa)
		}
		if diff := cmp.Diff(want, aspect(d)); diff != "" {
			return fmt.Errorf("HPA %s says %q (-want +got):\n%s", hpa, d.Message, diff)
		}
		return nil
	})
	return d
}

func reason(d *hpav2.ScaleDecision) hpav2.DecisionReason { return d.Reason }

// settled is the count that the target has, once the HPA wants no other.
func settled(d *hpav2.ScaleDecision) int32 {
	if d.RecommendedReplicas == nil || d.DesiredReplicas != d.CurrentReplicas {
		return -1
	}
	return d.CurrentReplicas
}

// census is the pods that a decision found to be owned, not owned and of unknown owner.
type census struct{ Owned, NotOwned, Unknown int32 }

func owned(d *hpav2.ScaleDecision) census {
	if d.Pods == nil {
		return census{}
	}
	return census{d.Pods.Matched - d.Pods.NotOwned - d.Pods.UnknownOwner, d.Pods.NotOwned, d.Pods.UnknownOwner}
}

// event waits for an event of that reason, and returns all that there are.
func (s space) event(reason string) []corev1.Event {
	s.Helper()
	selector := "reason=" + reason
	if kind.labelled {
		// Stock may have sent one before the HPA was taken over.
		selector += ",source=kube-hpa-controller"
	}
	var events []corev1.Event
	clustertest.Eventually(s.T, func() error {
		if events = must(s.Client.CoreV1().Events(s.name).List(s.Context(), metav1.ListOptions{FieldSelector: selector}))(s).Items; len(events) == 0 {
			return fmt.Errorf("there is no %s event", reason)
		}
		return nil
	})
	return events
}
