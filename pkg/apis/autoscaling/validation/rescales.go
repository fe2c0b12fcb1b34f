package validation

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// ValidateRescales checks the shape and size of a history. It does not check the order of the times,
// which come from the clocks of different managers.
func ValidateRescales(rescales []hpav2.Rescale) field.ErrorList {
	return list(RecentRescalesPath, rescales, hpav2.MaxRecentRescales, validateRescale)
}

func validateRescale(path *field.Path, r hpav2.Rescale) field.ErrorList {
	var errs field.ErrorList
	if r.Time.IsZero() {
		errs = append(errs, field.Required(path.Child("time"), ""))
	}
	return slices.Concat(
		errs,
		count(path.Child("from"), &r.From),
		count(path.Child("to"), &r.To),
		word(path.Child("reason"), r.Reason),
		validateRescaleMetric(path.Child("metric"), r.Metric),
	)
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
