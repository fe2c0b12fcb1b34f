// Package customkind reads and writes the HorizontalPodAutoscaler of autoscaling.kube-hpa.io/v2 with the Go types of
// the native kind. It does in the client what the API server does for that one: defaults, validation and printed columns.
package customkind

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// The names of the kind.
const (
	Group     = "autoscaling.kube-hpa.io"
	Kind      = "HorizontalPodAutoscaler"
	Plural    = "horizontalpodautoscalers"
	ShortName = "khpa"
)

// Controller is the program that runs the kind, and by default the name of its lease.
const Controller = "kube-hpa-controller"

// NativeShortName is what kubectl calls the native kind.
const NativeShortName = "hpa"

var (
	// GroupVersion has the version of the native kind, whose fields it has.
	GroupVersion = schema.GroupVersion{Group: Group, Version: hpav2.SchemeGroupVersion.Version}
	// Resource prints as the name of the CRD.
	Resource = schema.GroupResource{Group: Group, Resource: Plural}
)

// Is reports whether an HPA is of the custom kind.
func Is(hpa *hpav2.HorizontalPodAutoscaler) bool { return hpa.APIVersion == GroupVersion.String() }

// ShortNameOf returns what kubectl calls the kind of an HPA.
func ShortNameOf(hpa *hpav2.HorizontalPodAutoscaler) string {
	if Is(hpa) {
		return ShortName
	}
	return NativeShortName
}
