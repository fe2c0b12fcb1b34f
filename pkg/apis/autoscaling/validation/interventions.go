package validation

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// ValidateInterventions checks the shape and size of a list. It accepts any type, and times in any order.
func ValidateInterventions(interventions []hpav2.Intervention) field.ErrorList {
	return list(RecentInterventionsPath, interventions, hpav2.MaxRecentInterventions, validateIntervention)
}

func validateIntervention(path *field.Path, i hpav2.Intervention) field.ErrorList {
	errs := slices.Concat(
		instant(path.Child("time"), &i.Time),
		word(path.Child("type"), i.Type),
		count(path.Child("from"), &i.From),
		count(path.Child("to"), &i.To),
	)
	switch {
	case i.Count == nil && i.FirstTime != nil:
		return append(errs, field.Forbidden(path.Child("firstTime"), "may be set only with count"))
	case i.Count == nil:
		return errs
	case *i.Count < 2:
		errs = append(errs, field.Invalid(path.Child("count"), *i.Count, "must be at least 2"))
	}
	return append(errs, instant(path.Child("firstTime"), i.FirstTime)...)
}
