package tune

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate"
)

// path leads to a field. Where it passes through a list, it has the place in that.
type path []string

func (p path) String() string { return strings.Join(p, ".") }

// edit gives a field a value, which is YAML. None takes a field out, since kubectl apply would leave one that it has not set.
type edit struct {
	path  path
	value string
}

// editable returns the HPA as it is written, but in a version that has a behavior, and with its metrics spelled out.
func editable(s *simulate.Subject) (*unstructured.Unstructured, error) {
	hpa, err := manifest.ApplicableV2(s.Written, s.Stored)
	if err != nil {
		return nil, err
	}
	if metrics, _, _ := unstructured.NestedSlice(hpa.Object, "spec", "metrics"); len(metrics) > 0 {
		return hpa, nil
	}
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&s.Stored.Spec)
	if err != nil {
		return nil, err
	}
	return hpa, unstructured.SetNestedField(hpa.Object, spec["metrics"], "spec", "metrics")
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
		parent[key] = value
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
