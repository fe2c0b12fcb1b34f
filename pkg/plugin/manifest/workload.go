package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1defaults "k8s.io/kubernetes/pkg/apis/core/v1"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Workload is an object that makes pods: a built-in one, or a custom one that is laid out like a Deployment.
type Workload struct {
	File            string
	Kind            schema.GroupKind
	Namespace, Name string
	// Controlled is set if another object makes this one.
	Controlled bool
	// Replicas is nil unless the manifest sets it.
	Replicas *int32
	// Selector is nil if there is none, as in a Job.
	Selector labels.Selector
	// Pod is one of its pods, with the defaults that the API server gives it. It has the workload's name.
	Pod *corev1.Pod
}

func (w *Workload) String() string { return w.Kind.Kind + "/" + w.Name }

type workloadSpec struct {
	Replicas    *int32
	Selector    json.RawMessage
	Template    corev1.PodTemplateSpec
	JobTemplate struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}
}

// addWorkload skips an object of any other kind.
func (s *Set) addWorkload(data []byte, t metav1.TypeMeta, file string) error {
	var object struct {
		Metadata struct {
			Namespace, Name string
			OwnerReferences []metav1.OwnerReference
		}
		Spec workloadSpec
	}
	kind := t.GroupVersionKind().GroupKind()
	if err := unmarshal(data, &object); err != nil && observe.BuiltinKinds[observe.Lower(kind)] != nil {
		return fmt.Errorf("%s %q: %w", t.Kind, object.Metadata.Name, err)
	} else if err != nil {
		return nil
	}
	template := object.Spec.Template
	if len(template.Spec.Containers) == 0 {
		template = object.Spec.JobTemplate.Spec.Template
	}
	if len(template.Spec.Containers) == 0 {
		return nil
	}
	w := &Workload{
		File: file, Kind: kind, Namespace: cmp.Or(object.Metadata.Namespace, s.Namespace), Name: object.Metadata.Name,
		Replicas: object.Spec.Replicas, Selector: selectorOf(object.Spec.Selector), Pod: &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec},
	}
	w.Pod.Name, w.Controlled = w.Name, len(object.Metadata.OwnerReferences) > 0
	// A limit without a request becomes the request.
	corev1defaults.SetObjectDefaults_Pod(w.Pod)
	s.Workloads = append(s.Workloads, w)
	return nil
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

// Target returns the workload that a valid HPA scales, or nil if the set does not have it.
func (s *Set) Target(h *HPA) *Workload {
	key := observe.KeyOf(h.Namespace, h.Stored.Spec.ScaleTargetRef)
	i := slices.IndexFunc(s.Workloads, func(w *Workload) bool {
		return w.Name == key.Name && w.Namespace == key.Namespace && observe.Lower(w.Kind) == key.Kind
	})
	if i < 0 {
		return nil
	}
	return s.Workloads[i]
}
