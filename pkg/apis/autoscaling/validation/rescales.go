package validation

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// ValidateRescales checks the shape and size of a history. It does not check the order of the times,
// which come from the clocks of different managers.
func ValidateRescales(rescales []hpav2.Rescale) field.ErrorList {
	return list(RecentRescalesPath, rescales, hpav2.MaxRecentRescales, validateRescale)
}

func validateRescale(path *field.Path, r hpav2.Rescale) field.ErrorList {
	return slices.Concat(
		instant(path.Child("time"), &r.Time),
		count(path.Child("from"), &r.From),
		count(path.Child("to"), &r.To),
		word(path.Child("reason"), r.Reason),
		validateRescaleMetric(path.Child("metric"), r.Metric),
		validateInvalidMetric(path.Child("invalidMetric"), r.InvalidMetric),
	)
}

func instant(path *field.Path, t *metav1.Time) field.ErrorList {
	if t.IsZero() {
		return field.ErrorList{field.Required(path, "")}
	}
	return nil
}

func validateInvalidMetric(path *field.Path, m *hpav2.InvalidMetric) field.ErrorList {
	if m == nil {
		return nil
	}
	return validateMetric(path, hpav2.MetricDecision{Type: m.Type, Name: m.Name, Container: m.Container, Reason: m.Reason, Message: m.Message})
}

func validateRescaleMetric(path *field.Path, m *hpav2.RescaleMetric) field.ErrorList {
	if m == nil {
		return nil
	}
	return slices.Concat(
		word(path.Child("type"), m.Type),
		text(path.Child("name"), m.Name),
		text(path.Child("container"), m.Container),
		word(path.Child("target", "type"), m.Target.Type),
	)
}
