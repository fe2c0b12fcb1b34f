package manifest

import (
	"encoding/json"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1defaults "k8s.io/kubernetes/pkg/apis/core/v1"

	"github.com/kube-hpa/kube-hpa/internal/safejson"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

var podKind = schema.GroupKind{Kind: "Pod"}

// Workload is a pod, or an object that makes pods: a built-in one, or a custom one that is laid out like a Deployment.
type Workload struct {
	File            string
	Kind            schema.GroupKind
	Namespace, Name string
	// Replicas is nil unless the manifest sets it.
	Replicas *int32
	// Selector is nil if there is none, as in a Job.
	Selector labels.Selector

	// Lender has the pod template, if that is another workload's.
	Lender *Workload

	owners []observe.Key
	// pod decodes the pod anew, since a decoded one takes several times the memory of its JSON.
	// It is nil while the template is still that of templateFrom.
	pod          func() *corev1.Pod
	templateFrom observe.Key
}

func (w *Workload) String() string { return w.Kind.Kind + "/" + w.Name }

// Key identifies the workload as a target.
func (w *Workload) Key() observe.Key {
	return observe.Key{Namespace: w.Namespace, Name: w.Name, Kind: observe.Lower(w.Kind)}
}

// IsPod reports whether the workload is a single pod.
func (w *Workload) IsPod() bool { return w.Kind == podKind }

type workloadManifest struct {
	Metadata struct{ OwnerReferences []metav1.OwnerReference }
	Spec     struct {
		Replicas    *int32
		Selector    json.RawMessage
		Template    corev1.PodTemplateSpec
		JobTemplate struct {
			Spec struct{ Template corev1.PodTemplateSpec }
		}
		// WorkloadRef is where an Argo Rollout takes its template from.
		WorkloadRef *autoscalingv2.CrossVersionObjectReference
	}
}

// template returns nil if the object has none.
func (m *workloadManifest) template() *corev1.PodTemplateSpec {
	switch {
	case len(m.Spec.Template.Spec.Containers) > 0:
		return &m.Spec.Template
	case len(m.Spec.JobTemplate.Spec.Template.Spec.Containers) > 0:
		return &m.Spec.JobTemplate.Spec.Template
	default:
		return nil
	}
}

// decodeAgain takes JSON that safejson has decoded into a T before.
func decodeAgain[T any](data []byte) *T {
	object := new(T)
	_ = json.Unmarshal(data, object)
	return object
}

// addWorkload skips an object of any other kind.
func (s *Set) addWorkload(src source) error {
	w := &Workload{File: src.file, Kind: src.GroupVersionKind().GroupKind(), Namespace: src.namespace, Name: src.name}
	if w.IsPod() {
		return s.addPod(w, src.data)
	}
	var object workloadManifest
	if err := safejson.Unmarshal(src.data, &object); err != nil {
		if observe.BuiltinKinds[w.Key().Kind] != nil {
			return err
		}
		return nil
	}
	spec := &object.Spec
	switch {
	case object.template() != nil:
		w.pod = func() *corev1.Pod { return podOf(decodeAgain[workloadManifest](src.data).template()) }
	case spec.WorkloadRef != nil:
		w.templateFrom = observe.KeyOf(w.Namespace, *spec.WorkloadRef)
	default:
		return nil
	}
	w.Replicas = spec.Replicas
	w.Selector = selectorOf(spec.Selector)
	w.owners = ownerKeys(w.Namespace, object.Metadata.OwnerReferences)
	s.workloads = append(s.workloads, w)
	return nil
}

// addPod skips a pod that has ended, and a chart's test, which helm template prints but no install creates.
func (s *Set) addPod(w *Workload, data []byte) error {
	var pod corev1.Pod
	if err := safejson.Unmarshal(data, &pod); err != nil {
		return err
	}
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	if ended || strings.HasPrefix(pod.Annotations["helm.sh/hook"], "test") {
		return nil
	}
	w.pod = func() *corev1.Pod { return podOf(decodeAgain[corev1.PodTemplateSpec](data)) }
	w.owners = ownerKeys(w.Namespace, pod.OwnerReferences)
	s.workloads = append(s.workloads, w)
	return nil
}

// podOf returns a pod with the defaults that the API server gives it.
func podOf(template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: template.Labels}, Spec: template.Spec}
	// A limit without a request becomes the request.
	corev1defaults.SetObjectDefaults_Pod(pod)
	return pod
}

func ownerKeys(namespace string, owners []metav1.OwnerReference) (keys []observe.Key) {
	for _, owner := range owners {
		keys = append(keys, observe.KeyOf(namespace, autoscalingv2.CrossVersionObjectReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name}))
	}
	return keys
}

// selectorOf also reads the plain labels that a ReplicationController has for a selector.
func selectorOf(data json.RawMessage) labels.Selector {
	var selector metav1.LabelSelector
	if json.Unmarshal(data, &selector.MatchLabels) != nil {
		selector = metav1.LabelSelector{}
		_ = json.Unmarshal(data, &selector)
	}
	if parsed, err := metav1.LabelSelectorAsSelector(&selector); err == nil && !parsed.Empty() {
		return parsed
	}
	return nil
}
