package observe

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/utils/ptr"
)

// Definition is the part of a CRD that says where its objects keep their scale. It is comparable.
type Definition struct {
	name string
	uid  types.UID
	Kind Kind
	// Version is the preferred one. It is empty unless the kind is served, namespaced and scalable.
	Version                            string
	replicas, statusReplicas, selector string
}

// TrimCRD returns the definition of a CRD's kind.
func TrimCRD(crd *apiextensionsv1.CustomResourceDefinition) *Definition {
	group, names := crd.Spec.Group, crd.Status.AcceptedNames
	d := &Definition{name: crd.Name, uid: crd.UID, Kind: Kind{
		GroupKind: schema.GroupKind{Group: group, Kind: names.Kind}, Resource: schema.GroupResource{Group: group, Resource: names.Plural},
	}}
	established := slices.ContainsFunc(crd.Status.Conditions, func(c apiextensionsv1.CustomResourceDefinitionCondition) bool {
		return c.Type == apiextensionsv1.Established && c.Status == apiextensionsv1.ConditionTrue
	})
	var preferred apiextensionsv1.CustomResourceDefinitionVersion
	for _, v := range crd.Spec.Versions {
		if v.Served && (preferred.Name == "" || version.CompareKubeAwareVersionStrings(v.Name, preferred.Name) > 0) {
			preferred = v
		}
	}
	if established && crd.Spec.Scope == apiextensionsv1.NamespaceScoped && preferred.Subresources != nil && preferred.Subresources.Scale != nil {
		paths := preferred.Subresources.Scale
		d.Version = preferred.Name
		d.replicas, d.statusReplicas = paths.SpecReplicasPath, paths.StatusReplicasPath
		d.selector = ptr.Deref(paths.LabelSelectorPath, "")
	}
	return d
}

// GetObjectMeta lets an informer key the definition.
func (d *Definition) GetObjectMeta() metav1.Object { return &metav1.ObjectMeta{Name: d.name} }

// ScaleOf returns what the scale subresource would. If that would be an error, the scale has no Kind.
func (d *Definition) ScaleOf(object *unstructured.Unstructured) *Scale {
	replicas, found, errReplicas := unstructured.NestedInt64(object.Object, fieldsOf(d.replicas)...)
	statusReplicas, _, errStatus := unstructured.NestedInt64(object.Object, fieldsOf(d.statusReplicas)...)
	selector, _, errSelector := unstructured.NestedString(object.Object, fieldsOf(d.selector)...)
	scale := NewScale(&d.Kind, object, int32(replicas), int32(statusReplicas), selector)
	if !found || errReplicas != nil || errStatus != nil || errSelector != nil {
		scale.Kind = nil
	}
	return scale
}

// fieldsOf splits a path such as .spec.replicas. An empty path names a field that no object has.
func fieldsOf(path string) []string { return strings.Split(strings.TrimPrefix(path, "."), ".") }
