package observe

import (
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Limits on what one object's references can make the controller keep.
const (
	maxRefs      = 16
	maxRefLength = 600
)

// Ref is an owner reference.
type Ref struct {
	kind       unique.Handle[schema.GroupKind]
	Name       string
	UID        types.UID
	Controller bool
}

// Kind returns the owner's group and kind.
func (r Ref) Kind() schema.GroupKind { return r.kind.Value() }

// Refs returns the references that a walk follows: the controller if there is one, else the others.
func Refs(all []metav1.OwnerReference) []Ref {
	for i := range all {
		if isController(all[i]) {
			all = all[i : i+1]
			break
		}
	}
	var refs []Ref
	for _, ref := range all[:min(len(all), maxRefs)] {
		if len(ref.APIVersion)+len(ref.Kind)+len(ref.Name)+len(ref.UID) <= maxRefLength {
			kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
			refs = append(refs, Ref{kind: unique.Make(kind), Name: ref.Name, UID: ref.UID, Controller: isController(ref)})
		}
	}
	return refs
}

func isController(ref metav1.OwnerReference) bool { return ref.Controller != nil && *ref.Controller }
