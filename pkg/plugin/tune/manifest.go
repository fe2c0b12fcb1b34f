package tune

import (
	"maps"
	"strconv"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate"
)

// unset is the value that takes a field out.
const unset = "null"

// path leads to a field. Where it passes through a list, it has the place in that.
type path []string

func (p path) String() string { return strings.Join(p, ".") }

// setting is the key of an annotation, or else the path.
func (p path) setting() string { return strings.TrimPrefix(p.String(), "metadata.annotations.") }

// edit gives a field a value, which is YAML.
type edit struct {
	path  path
	value string
}

// applicable returns the HPA as it is written, without what a server has added. A version from an export would make kubectl apply fail.
func applicable(s *simulate.Subject) *unstructured.Unstructured {
	hpa := s.Written.DeepCopy()
	delete(hpa.Object, "status")
	for _, field := range []string{"resourceVersion", "uid", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(hpa.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(hpa.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	dropEmptyAnnotations(hpa)
	return hpa
}

// editable returns the HPA as it is written, but in a version that has a behavior, and with its metrics spelled out.
func editable(s *simulate.Subject) (*unstructured.Unstructured, error) {
	hpa := applicable(s)
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&s.Stored.Spec)
	if err != nil {
		return nil, err
	}
	if hpa.GetAPIVersion() == autoscalingv1.SchemeGroupVersion.String() {
		hpa.SetAPIVersion(hpav2.SchemeGroupVersion.String())
		hpa.Object["spec"] = spec
		// Those that carried the fields of v2 are gone.
		kept := hpa.GetAnnotations()
		maps.DeleteFunc(kept, func(key, _ string) bool {
			_, stored := s.Stored.Annotations[key]
			return !stored
		})
		hpa.SetAnnotations(kept)
		dropEmptyAnnotations(hpa)
	}
	if metrics, _, _ := unstructured.NestedSlice(hpa.Object, "spec", "metrics"); len(metrics) == 0 {
		err = unstructured.SetNestedField(hpa.Object, spec["metrics"], "spec", "metrics")
	}
	return hpa, err
}

func dropEmptyAnnotations(hpa *unstructured.Unstructured) {
	if len(hpa.GetAnnotations()) == 0 {
		hpa.SetAnnotations(nil)
	}
}

// edited returns a copy of an editable HPA with the edits.
func edited(hpa *unstructured.Unstructured, edits []edit) (*unstructured.Unstructured, error) {
	hpa = hpa.DeepCopy()
	for _, e := range edits {
		var value any
		if err := yaml.Unmarshal([]byte(e.value), &value); err != nil {
			return nil, err
		}
		parent, key := e.path.parentIn(hpa.Object), e.path[len(e.path)-1]
		if value == nil {
			delete(parent, key)
			dropEmptyAnnotations(hpa)
		} else {
			parent[key] = value
		}
	}
	return hpa, nil
}

// parentIn returns the object that holds the field. It makes the objects that are missing or null.
func (p path) parentIn(object map[string]any) map[string]any {
	if len(p) == 1 {
		return object
	}
	switch child := object[p[0]].(type) {
	case map[string]any:
		return p[1:].parentIn(child)
	case []any:
		place, _ := strconv.Atoi(p[1])
		return p[2:].parentIn(child[place].(map[string]any))
	default:
		object[p[0]] = map[string]any{}
		return p.parentIn(object)
	}
}

// running returns an editable HPA as the API server would store it, once it is not paused.
func running(written *unstructured.Unstructured) (*hpav2.HorizontalPodAutoscaler, error) {
	hpa := &hpav2.HorizontalPodAutoscaler{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(written.Object, hpa); err != nil {
		return nil, err
	}
	install.Scheme.Default(hpa)
	delete(hpa.Annotations, annotations.Paused)
	return hpa, nil
}
