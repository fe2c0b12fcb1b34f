// Package load turns annotations into the metric values of a simulated cluster.
//
// On a workload, an annotation is a total demand that its ready pods share, so scaling out lowers
// each pod's value. On a pod, it is that pod's own value.
package load

import (
	"context"
	"fmt"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/kubectl/pkg/util/podutils"
)

const (
	// CPU is the annotation for CPU usage, such as "500m".
	CPU = "load.kube-hpa.test/cpu"
	// Memory is the annotation for memory usage, such as "100Mi".
	Memory = "load.kube-hpa.test/memory"
	// CustomPrefix and a metric's name make the annotation for a Pods or Object metric.
	CustomPrefix = "custom.kube-hpa.test/"
	// ExternalPrefix and a metric's name make a namespace's annotation for an External metric.
	ExternalPrefix = "external.kube-hpa.test/"

	maxOwnerDepth = 3
)

var workloadResources = map[string]schema.GroupVersionResource{
	"Deployment":            appsv1.SchemeGroupVersion.WithResource("deployments"),
	"ReplicaSet":            appsv1.SchemeGroupVersion.WithResource("replicasets"),
	"StatefulSet":           appsv1.SchemeGroupVersion.WithResource("statefulsets"),
	"DaemonSet":             appsv1.SchemeGroupVersion.WithResource("daemonsets"),
	"Job":                   batchv1.SchemeGroupVersion.WithResource("jobs"),
	"ReplicationController": corev1.SchemeGroupVersion.WithResource("replicationcontrollers"),
}

// Model reads load from a cluster. It watches nothing until it is first asked about pods.
type Model struct {
	client    kubernetes.Interface
	metadata  metadata.Interface
	factory   informers.SharedInformerFactory
	workloads map[string]cache.GenericLister
	sync      func()
}

// NewModel returns a Model whose watches end with the context.
func NewModel(ctx context.Context, config *rest.Config) (m *Model, err error) {
	m = &Model{workloads: map[string]cache.GenericLister{}}
	if m.client, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if m.metadata, err = metadata.NewForConfig(config); err != nil {
		return nil, err
	}
	m.factory = informers.NewSharedInformerFactory(m.client, 0)
	m.factory.Core().V1().Pods().Informer()
	for kind, gvr := range workloadResources {
		informer, err := m.factory.ForResource(gvr)
		if err != nil {
			return nil, err
		}
		m.workloads[kind] = informer.Lister()
	}
	m.sync = sync.OnceFunc(func() {
		m.factory.Start(ctx.Done())
		m.factory.WaitForCacheSync(ctx.Done())
	})
	return m, nil
}

// Pods returns the selected pods of a namespace, or of all for "". They are read-only.
func (m *Model) Pods(namespace string, selector labels.Selector) []*corev1.Pod {
	m.sync()
	// A lister over a namespace index has no way to fail.
	pods, _ := m.factory.Core().V1().Pods().Lister().Pods(namespace).List(selector)
	return pods
}

// Shares returns one annotation's value for each running pod that has one, by namespace and name.
// Memory is shared in whole bytes, and the rest in thousandths.
func (m *Model) Shares(namespace, annotation string) map[cache.ObjectName]resource.Quantity {
	sharers := map[metav1.Object][]*corev1.Pod{}
	for _, pod := range m.Pods(namespace, labels.Everything()) {
		if _, own := pod.Annotations[annotation]; own && pod.Status.Phase == corev1.PodRunning {
			sharers[pod] = []*corev1.Pod{pod}
		} else if podutils.IsPodReady(pod) && pod.DeletionTimestamp == nil {
			workload := m.workloadOf(pod)
			sharers[workload] = append(sharers[workload], pod)
		}
	}
	shares := map[cache.ObjectName]resource.Quantity{}
	for source, pods := range sharers {
		total, found, err := parse(source, annotation)
		if err != nil {
			klog.Background().Error(err, "Ignoring a load annotation")
		}
		if !found {
			continue
		}
		share := resource.NewMilliQuantity(total.MilliValue()/int64(len(pods)), total.Format)
		if annotation == Memory {
			share.Set(total.Value() / int64(len(pods)))
		}
		for _, pod := range pods {
			shares[cache.MetaObjectToName(pod)] = *share
		}
	}
	return shares
}

// workloadOf returns the topmost built-in controller of an object, or else the object.
func (m *Model) workloadOf(object metav1.Object) metav1.Object {
	for range maxOwnerDepth {
		ref := metav1.GetControllerOfNoCopy(object)
		if ref == nil || m.workloads[ref.Kind] == nil {
			break
		}
		found, err := m.workloads[ref.Kind].ByNamespace(object.GetNamespace()).Get(ref.Name)
		owner, ok := found.(metav1.Object)
		if err != nil || !ok || owner.GetUID() != ref.UID {
			break
		}
		object = owner
	}
	return object
}

// Total returns an annotation's whole value on any object, and whether it has one.
func (m *Model) Total(ctx context.Context, kind schema.GroupResource, name cache.ObjectName, annotation string) (resource.Quantity, bool, error) {
	version, err := m.preferredVersion(kind.Group)
	if err != nil {
		return resource.Quantity{}, false, err
	}
	object, err := m.metadata.Resource(kind.WithVersion(version)).Namespace(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil {
		return resource.Quantity{}, false, err
	}
	return parse(object, annotation)
}

func (m *Model) preferredVersion(group string) (string, error) {
	if group == corev1.GroupName {
		return corev1.SchemeGroupVersion.Version, nil
	}
	served, err := m.client.Discovery().ServerGroups()
	if err != nil {
		return "", err
	}
	for _, candidate := range served.Groups {
		if candidate.Name == group {
			return candidate.PreferredVersion.Version, nil
		}
	}
	return "", fmt.Errorf("the API group %q is not served", group)
}

func parse(object metav1.Object, annotation string) (resource.Quantity, bool, error) {
	text, found := object.GetAnnotations()[annotation]
	if !found {
		return resource.Quantity{}, false, nil
	}
	value, err := resource.ParseQuantity(text)
	if err != nil {
		return value, false, fmt.Errorf("%s on %s is %q, not a quantity such as 500m or 100Mi", annotation, klog.KObj(object), text)
	}
	return value, true, nil
}
