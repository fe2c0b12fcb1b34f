package validation

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
)

// AnnotationPath is the path of one annotation.
func AnnotationPath(key string) *field.Path {
	return field.NewPath("metadata", "annotations").Key(key)
}

// ValidateAnnotations refuses a kube-hpa.io/ annotation that cannot be read. It accepts a value that is
// already stored, since stock's server takes any, and the HPA must still be able to lose its finalizers.
func ValidateAnnotations(sent, stored map[string]string) field.ErrorList {
	var errs field.ErrorList
	_, problems := annotations.Parse(sent)
	for _, p := range problems {
		if before, found := stored[p.Key]; !found || before != p.Value {
			errs = append(errs, field.Invalid(AnnotationPath(p.Key), p.Value[:min(len(p.Value), shownBytes)], "must be "+p.Allowed))
		}
	}
	return errs
}

// shownBytes bounds the value in an error, which quotes it.
const shownBytes = 64
