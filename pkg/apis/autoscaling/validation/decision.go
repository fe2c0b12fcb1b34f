package validation

import (
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// ValidateDecision checks the shape and size of a decision. It accepts any reason, type or strategy,
// and does not check the arithmetic: a newer controller must be able to write its status.
func ValidateDecision(d *hpav2.ScaleDecision) field.ErrorList {
	if d == nil {
		return nil
	}
	path := LastScaleDecisionPath
	return slices.Concat(
		apivalidation.ValidateNonnegativeField(d.ObservedGeneration, path.Child("observedGeneration")),
		count(path.Child("currentReplicas"), &d.CurrentReplicas),
		count(path.Child("recommendedReplicas"), d.RecommendedReplicas),
		count(path.Child("desiredReplicas"), &d.DesiredReplicas),
		oneOf(path.Child("direction"), d.Direction, hpav2.ScaleUp, hpav2.ScaleDown, hpav2.ScaleNone),
		word(path.Child("reason"), d.Reason),
		text(path.Child("message"), d.Message),
		validateSelectedMetric(path.Child("selectedMetric"), d.SelectedMetric),
		list(path.Child("metrics"), d.Metrics, hpav2.MaxDecisionMetrics, validateMetric),
		list(path.Child("constraints"), d.Constraints, hpav2.MaxDecisionConstraints, validateConstraint),
		validatePods(path.Child("pods"), d.Pods),
	)
}

func validateSelectedMetric(path *field.Path, m *hpav2.SelectedMetric) field.ErrorList {
	if m == nil {
		return nil
	}
	return slices.Concat(
		count(path.Child("index"), &m.Index),
		word(path.Child("type"), m.Type),
		text(path.Child("name"), m.Name),
		text(path.Child("container"), m.Container),
	)
}

func validateMetric(path *field.Path, m hpav2.MetricDecision) field.ErrorList {
	return slices.Concat(
		word(path.Child("type"), m.Type),
		text(path.Child("name"), m.Name),
		text(path.Child("container"), m.Container),
		count(path.Child("proposedReplicas"), m.ProposedReplicas),
		word(path.Child("reason"), m.Reason),
		text(path.Child("message"), m.Message),
		count(path.Child("unreadyPods"), m.UnreadyPods),
		count(path.Child("missingPods"), m.MissingPods),
	)
}

func validateConstraint(path *field.Path, c hpav2.ScaleConstraint) field.ErrorList {
	return slices.Concat(word(path.Child("type"), c.Type), count(path.Child("replicas"), &c.Replicas))
}

func validatePods(path *field.Path, p *hpav2.PodSelection) field.ErrorList {
	if p == nil {
		return nil
	}
	return slices.Concat(
		word(path.Child("strategy"), p.Strategy),
		count(path.Child("matched"), &p.Matched),
		count(path.Child("notOwned"), &p.NotOwned),
		count(path.Child("unknownOwner"), &p.UnknownOwner),
		count(path.Child("ready"), &p.Ready),
	)
}

// list does not look into a list that is too long, so the errors are bounded too.
func list[T any](path *field.Path, items []T, limit int, validate func(*field.Path, T) field.ErrorList) field.ErrorList {
	if len(items) > limit {
		return field.ErrorList{field.TooMany(path, len(items), limit)}
	}
	var errs field.ErrorList
	for i, item := range items {
		errs = append(errs, validate(path.Index(i), item)...)
	}
	return errs
}

func count(path *field.Path, n *int32) field.ErrorList {
	if n == nil {
		return nil
	}
	return apivalidation.ValidateNonnegativeField(int64(*n), path)
}

func word[T ~string](path *field.Path, value T) field.ErrorList {
	if value == "" {
		return field.ErrorList{field.Required(path, "")}
	}
	return maxLength(path, string(value), hpav2.MaxDecisionWordLength)
}

func text(path *field.Path, value string) field.ErrorList {
	return maxLength(path, value, hpav2.MaxDecisionTextLength)
}

func maxLength(path *field.Path, value string, limit int) field.ErrorList {
	if len(value) > limit {
		return field.ErrorList{field.TooLong(path, "", limit)}
	}
	return nil
}
