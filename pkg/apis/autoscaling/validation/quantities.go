package validation

import (
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	stock "k8s.io/kubernetes/pkg/apis/autoscaling"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

// Quantity.Cmp writes out the exponent of its operands, which keeps a core busy for hours on 1e999999999.
// Nothing in this file calls it.
const (
	quantityLimit   = 1e100
	quantityAllowed = "must be less than 1e100"
)

// quantityField is a quantity that is set, and points into its object.
type quantityField struct {
	parent *field.Path
	name   string
	value  *resource.Quantity
}

func (q quantityField) tooLarge() bool {
	return !q.value.IsZero() && math.Abs(q.value.AsApproximateFloat64()) >= quantityLimit
}

// identity leaves out the position, so that it survives a change to the order of a list.
func (q quantityField) identity() string {
	value := *q.value // String caches its result in the receiver.
	return q.name + "=" + value.String()
}

// ValidateQuantities refuses a quantity that is too large to compute with, unless the stored object,
// which is nil for a create, already has it.
func ValidateQuantities(hpa, stored *autoscaling.HorizontalPodAutoscaler) field.ErrorList {
	large := largeQuantities(hpa)
	known := sets.New[string]()
	if len(large) > 0 && stored != nil {
		for _, q := range largeQuantities(stored) {
			known.Insert(q.identity())
		}
	}
	var errs field.ErrorList
	for _, q := range large {
		if !known.Has(q.identity()) {
			errs = append(errs, field.Invalid(q.parent.Child(q.name), field.OmitValueType{}, quantityAllowed))
		}
	}
	return errs
}

// WithCheapTolerances returns the object to give to stock's validation, which compares each tolerance with zero.
// A tolerance that is too large becomes 1, and a zero loses its exponent. The argument is not changed.
func WithCheapTolerances(hpa *stock.HorizontalPodAutoscaler) *stock.HorizontalPodAutoscaler {
	cheap := *hpa
	cheap.Spec.Behavior = hpa.Spec.Behavior.DeepCopy()
	for _, q := range tolerances(cheap.Spec.Behavior) {
		if q.value.IsZero() {
			*q.value = resource.Quantity{}
		} else if q.tooLarge() {
			*q.value = *resource.NewQuantity(1, resource.DecimalSI)
		}
	}
	return &cheap
}

func largeQuantities(hpa *autoscaling.HorizontalPodAutoscaler) []quantityField {
	all := tolerances(hpa.Spec.Behavior)
	add := func(parent *field.Path, value, averageValue *resource.Quantity) {
		all = append(all, quantityField{parent, "value", value}, quantityField{parent, "averageValue", averageValue})
	}
	for path, target := range MetricTargets(hpa.Spec.Metrics) {
		add(path, target.Value, target.AverageValue)
	}
	for path, current := range metricValues(hpa.Status.CurrentMetrics) {
		add(path, current.Value, current.AverageValue)
	}
	for i, rescale := range hpa.AddedStatus.RecentRescales {
		if m := rescale.Metric; m != nil {
			path := RecentRescalesPath.Index(i).Child("metric")
			add(path.Child("current"), m.Current.Value, m.Current.AverageValue)
			add(path.Child("target"), m.Target.Value, m.Target.AverageValue)
		}
	}
	return slices.DeleteFunc(all, func(q quantityField) bool { return q.value == nil || !q.tooLarge() })
}

func tolerances(behavior *stock.HorizontalPodAutoscalerBehavior) []quantityField {
	if behavior == nil {
		return nil
	}
	var found []quantityField
	add := func(direction string, rules *stock.HPAScalingRules) {
		if rules != nil && rules.Tolerance != nil {
			found = append(found, quantityField{field.NewPath("spec", "behavior", direction), "tolerance", rules.Tolerance})
		}
	}
	add("scaleUp", behavior.ScaleUp)
	add("scaleDown", behavior.ScaleDown)
	return found
}
