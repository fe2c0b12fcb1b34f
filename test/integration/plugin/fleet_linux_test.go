package plugin

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

const benchPods = 3

var rollout = fixture.CustomKind("fleet.example.com", "Rollout")

// fleet is the HPAs web-0 and so on, which are dealt out to the namespaces ns-0 and so on.
type fleet struct {
	hpas, namespaces int
	// managed gives each HPA what stock's manager leaves: a status, managedFields and events.
	// Of 100 HPAs, 5 are then at their maximum, 5 have an unschedulable pod, and 1 is in the middle of a rescale.
	managed bool
	// rollouts makes the targets objects of a CRD, and external gives each HPA an External metric in place of CPU.
	rollouts, external bool
}

// member is one HPA of a fleet, with all that belongs to it.
type member struct {
	fleet
	namespace, name                 string
	atMax, unschedulable, rescaling bool
	put                             func(resource string, object metav1.Object)
}

// seed writes to etcd, since 50,000 objects would take minutes through the API.
func (f fleet) seed(b *testing.B, c *localcluster.Cluster) {
	store := must(etcd.New(etcd.Config{Endpoints: []string{c.EtcdEndpoint}, Context: b.Context()}))(b)
	defer func() { _ = store.Close() }()
	codec := scheme.Codecs.EncoderForVersion(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme),
		schema.GroupVersions{corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion, autoscalingv2.SchemeGroupVersion})
	var puts errgroup.Group
	puts.SetLimit(32)
	var batch []etcd.Op
	put := func(resource string, object metav1.Object) {
		var value []byte
		if strings.HasPrefix(resource, rollout.Group) {
			value = must(json.Marshal(object))(b)
		} else {
			value = must(runtime.Encode(codec, object.(runtime.Object)))(b)
		}
		batch = append(batch, etcd.OpPut("/registry/"+resource+"/"+object.GetNamespace()+"/"+object.GetName(), string(value)))
	}
	for i := range f.hpas {
		// This is a percentile that does not follow the namespace.
		lot := (i + i/100) % 100
		m := member{
			fleet: f, namespace: fmt.Sprint("ns-", i%f.namespaces), name: fmt.Sprint("web-", i), put: put,
			atMax: f.managed && lot < 5, unschedulable: f.managed && lot >= 5 && lot < 10, rescaling: f.managed && lot == 10,
		}
		m.putHPA(c, m.putWorkload(c))
		ops := batch
		batch = nil
		puts.Go(func() error {
			_, err := store.Txn(b.Context()).Then(ops...).Commit()
			return err
		})
	}
	clustertest.Must(b, puts.Wait())
	// The objects of a batch share one revision. A watch that began at the last would miss those that the cache had yet to see.
	clustertest.Namespace(b, c)
}

func (m member) meta(name string, owners []metav1.OwnerReference) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: m.namespace, Name: name, UID: uuid.NewUUID(), OwnerReferences: owners}
}

// load is that of each pod, for a target of 50.
func (m member) load() int32 {
	if m.atMax {
		return 100
	}
	return 50
}

func (m member) putWorkload(c *localcluster.Cluster) autoscalingv2.CrossVersionObjectReference {
	template := chartTemplate(m.name)
	selector := &metav1.LabelSelector{MatchLabels: template.Labels}
	d := &appsv1.Deployment{
		ObjectMeta: m.meta(m.name, nil), Spec: appsv1.DeploymentSpec{Replicas: new(int32(benchPods)), Selector: selector, Template: template},
		Status: appsv1.DeploymentStatus{Replicas: benchPods},
	}
	if m.managed {
		d.ManagedFields = []metav1.ManagedFieldsEntry{written("helm", "", time.Hour, d.Spec)}
	}
	owner := controlledBy(d, "Deployment")
	if m.rollouts {
		owner[0].APIVersion, owner[0].Kind = rollout.ToAPIVersionAndKind()
		object := rollout.New(m.name, benchPods, "app="+m.name)
		object.Object["metadata"], object.Object["spec"] = d.ObjectMeta, d.Spec
		object.Object = asJSON(object.Object)
		m.put(rollout.Group+"/"+rollout.Resource().Resource, object)
	} else {
		m.put("deployments", d)
	}
	rs := &appsv1.ReplicaSet{ObjectMeta: m.meta(m.name, owner), Spec: appsv1.ReplicaSetSpec{Selector: selector, Template: template}}
	rs.ManagedFields = d.ManagedFields
	m.put("replicasets", rs)
	for j := range benchPods {
		pod := &corev1.Pod{ObjectMeta: m.meta(fmt.Sprint(m.name, "-", j), controlledBy(rs, "ReplicaSet")), Spec: template.Spec, Status: longReady()}
		pod.Labels, pod.ManagedFields = template.Labels, d.ManagedFields
		if m.unschedulable && j == 0 {
			pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
				Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "0/90 nodes are available",
			}}}
		} else {
			for _, container := range pod.Spec.Containers {
				c.Adapter.SetUsage(m.namespace, pod.Name, container.Name, cpu(fmt.Sprint(m.load(), "m")))
			}
		}
		m.put("pods", pod)
	}
	return autoscalingv2.CrossVersionObjectReference{APIVersion: owner[0].APIVersion, Kind: owner[0].Kind, Name: m.name}
}

func (m member) putHPA(c *localcluster.Cluster, target autoscalingv2.CrossVersionObjectReference) {
	metric := fixture.CPU(50)
	current := autoscalingv2.MetricStatus{Type: metric.Type, Resource: &autoscalingv2.ResourceMetricStatus{
		Name: corev1.ResourceCPU, Current: autoscalingv2.MetricValueStatus{AverageUtilization: new(m.load())},
	}}
	if m.external {
		metric = fixture.External("s0-"+m.name, fixture.Average("50"))
		metric.External.Metric.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"scaledobject.keda.sh/name": m.name}}
		current = externalStatus(metric, fmt.Sprint(m.load()))
		c.Adapter.SetExternal(m.namespace, metric.External.Metric.Name, *resource.NewQuantity(int64(m.load()*benchPods), resource.DecimalSI))
	}
	hpa := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: m.meta(m.name, nil),
		Spec:       autoscalingv2.HorizontalPodAutoscalerSpec{ScaleTargetRef: target, MaxReplicas: 10, Metrics: []autoscalingv2.MetricSpec{metric}},
	}
	if m.atMax {
		hpa.Spec.MaxReplicas = benchPods
	}
	if m.managed {
		hpa.Status = m.status(current)
		hpa.ManagedFields = []metav1.ManagedFieldsEntry{written("helm", "", time.Hour, hpa.Spec), written("kube-controller-manager", "status", 0, hpa.Status)}
		m.putRescales(hpa)
	}
	m.put("horizontalpodautoscalers", hpa)
}

func (m member) status(current autoscalingv2.MetricStatus) autoscalingv2.HorizontalPodAutoscalerStatus {
	status := autoscalingv2.HorizontalPodAutoscalerStatus{
		CurrentReplicas: benchPods, DesiredReplicas: benchPods, LastScaleTime: new(ago(10 * time.Minute)), CurrentMetrics: []autoscalingv2.MetricStatus{current},
		Conditions: []autoscalingv2.HorizontalPodAutoscalerCondition{
			{Type: autoscalingv2.AbleToScale, Status: corev1.ConditionTrue, Reason: "ReadyForNewScale"},
			{Type: autoscalingv2.ScalingActive, Status: corev1.ConditionTrue, Reason: "ValidMetricFound"},
			{Type: autoscalingv2.ScalingLimited, Status: corev1.ConditionFalse, Reason: "DesiredWithinRange"},
		},
	}
	for i := range status.Conditions {
		status.Conditions[i].Message, status.Conditions[i].LastTransitionTime = strings.Repeat("x", 80), ago(time.Hour)
	}
	if m.atMax {
		status.Conditions[2].Status, status.Conditions[2].Reason = corev1.ConditionTrue, "TooManyReplicas"
	}
	if m.rescaling {
		status.CurrentReplicas--
	}
	return status
}

func (m member) putRescales(hpa *autoscalingv2.HorizontalPodAutoscaler) {
	for i, size := range []int{benchPods, benchPods + 1, benchPods + 2, benchPods + 3} {
		at := ago(time.Duration(i+1) * 10 * time.Minute)
		event := &corev1.Event{
			ObjectMeta: m.meta(fmt.Sprint(m.name, ".", i), nil), Type: corev1.EventTypeNormal, Count: 1, FirstTimestamp: at, LastTimestamp: at,
			InvolvedObject: corev1.ObjectReference{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Namespace: m.namespace, Name: m.name, UID: hpa.UID},
			Reason:         "SuccessfulRescale", Message: fmt.Sprintf("New size: %d; reason: All metrics below target", size),
			Source: corev1.EventSource{Component: "horizontal-pod-autoscaler"},
		}
		event.ManagedFields = []metav1.ManagedFieldsEntry{written("kube-controller-manager", "", 0, event)}
		m.put("events", event)
	}
}

func ago(d time.Duration) metav1.Time { return metav1.NewTime(time.Now().Add(-d)) }

// written returns an entry of managedFields that is about as large as that of a manager who wrote the value.
func written(manager, subresource string, age time.Duration, value any) metav1.ManagedFieldsEntry {
	fields, _ := json.Marshal(fieldsOf(asJSON(value)))
	return metav1.ManagedFieldsEntry{
		Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: "v1", Subresource: subresource, Time: new(ago(age)),
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(fields)),
	}
}

func asJSON(value any) (object map[string]any) {
	text, _ := json.Marshal(value)
	_ = json.Unmarshal(text, &object)
	return object
}

func fieldsOf(value any) map[string]any {
	fields := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			fields["f:"+name] = fieldsOf(child)
		}
	case []any:
		for i, child := range value {
			fields[fmt.Sprintf(`k:{"name":"item-%d"}`, i)] = fieldsOf(child)
		}
	}
	return fields
}
