package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Set is the objects of some files, in their order.
type Set struct {
	HPAs []*HPA
	// ScaledObjects are the HPAs that KEDA would make.
	ScaledObjects []*HPA
	VPAs          []*VPA
	// Objects is the number of objects of any kind.
	Objects int
	// Unread says which documents hold objects in a form that kubectl apply does not unwrap.
	Unread []string

	namespace   string
	workloads   []*Workload
	limitRanges []*limitRange
	// visit may be nil.
	visit func(*unstructured.Unstructured, *HPA)
}

// source is one object of a file.
type source struct {
	metav1.TypeMeta
	file, namespace, name string
	// data is the object as JSON.
	data []byte
}

func (s *Set) sourceOf(object *unstructured.Unstructured, file string) (source, error) {
	data, err := json.Marshal(object.Object)
	return source{
		TypeMeta:  metav1.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()},
		file:      file,
		namespace: cmp.Or(object.GetNamespace(), s.namespace),
		name:      cmp.Or(object.GetName(), object.GetGenerateName()),
		data:      data,
	}, err
}

func (s *Set) add(object *unstructured.Unstructured, file string) error {
	s.Objects++
	src, err := s.sourceOf(object, file)
	if err != nil {
		return err
	}
	var hpa *HPA
	switch {
	case isHPA(object):
		hpa = decodeHPA(src)
		s.HPAs = append(s.HPAs, hpa)
	case src.Kind == "LimitRange":
		err = s.addLimitRange(src)
	case src.GroupVersionKind().GroupKind() == scaledObjectKind:
		err = s.addScaledObject(src)
	case src.GroupVersionKind().Group == VPAResource.Group && src.Kind == "VerticalPodAutoscaler":
		err = s.addVPA(src)
	case holdsHPA(object.Object):
		s.Unread = append(s.Unread, fmt.Sprintf("%s: %s %q has an HPA inside it; %s", file, src.Kind, src.name, unwrapAdvice(src.Kind)))
	default:
		err = s.addWorkload(src)
	}
	if err != nil {
		return fmt.Errorf("%s %q: %w", src.Kind, src.name, err)
	}
	if s.visit != nil {
		s.visit(object, hpa)
	}
	return nil
}

// addUndecoded takes a document that kubectl apply would refuse. It skips one that is not meant for Kubernetes, such as a chart's values.
func (s *Set) addUndecoded(data []byte, file string, refusal error) error {
	var document any
	if err := json.Unmarshal(data, &document); err != nil {
		return err
	}
	fields, _ := document.(map[string]any)
	items, _ := document.([]any)
	object := &unstructured.Unstructured{Object: fields}
	switch {
	case isHPA(object):
		// It becomes a finding, with the API server's words for what is wrong.
		return s.add(object, file)
	case object.GetKind() != "":
		return errors.New(strings.TrimPrefix(refusal.Error(), fmt.Sprintf("unable to decode %q: ", file)))
	case object.GetAPIVersion() != "" && fields["metadata"] != nil:
		return errors.New("the object has no kind")
	case slices.ContainsFunc(items, hasKind):
		s.Unread = append(s.Unread, file+": it has an array of objects, which kubectl apply refuses; make them the items of a List, or print them with jq '.[]'")
	case holdsHPA(document):
		s.Unread = append(s.Unread, file+": a document without a kind has an HPA inside it; "+unwrapAdvice(""))
	}
	return nil
}

func hasKind(value any) bool {
	fields, _ := value.(map[string]any)
	return fields["kind"] != nil && fields["apiVersion"] != nil
}

// holdsHPA reports whether there is an HPA at any depth of some decoded JSON. A mere reference to one has no spec.
func holdsHPA(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, holdsHPA)
	case map[string]any:
		if value["kind"] == hpaKind && hasScaleTarget(value) {
			return true
		}
		for _, field := range value {
			if holdsHPA(field) {
				return true
			}
		}
	}
	return false
}

func unwrapAdvice(kind string) string {
	if kind == "Template" {
		return "process the Template first, as with oc process --local -f FILE"
	}
	return "give the HPA as a document of its own"
}
