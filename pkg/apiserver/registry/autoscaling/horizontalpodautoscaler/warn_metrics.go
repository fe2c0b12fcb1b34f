package horizontalpodautoscaler

import (
	"fmt"
	"strings"

	stock "k8s.io/kubernetes/pkg/apis/autoscaling"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/validation"
)

// metricTargetWarnings names each target whose type does not go with the field that is set.
// The controller reads an Object metric by its type, and any other by the field.
func metricTargetWarnings(metrics []stock.MetricSpec) []string {
	var found []string
	for path, target := range validation.MetricTargets(metrics) {
		isObject := strings.HasSuffix(path.String(), ".object.target")
		name, isSet := fieldOfType(target)
		var problem string
		switch {
		case isObject && target.Type == stock.UtilizationMetricType:
			problem = "an Object metric has no Utilization, so this one will never be valid; use Value or AverageValue"
		case isSet:
			continue
		case isObject:
			problem = fmt.Sprintf("%s needs the field %s, so this metric will never be valid; set that field, or change the type", target.Type, name)
		default:
			problem = fmt.Sprintf("%s needs the field %s; the type is ignored, and the field that is set applies", target.Type, name)
		}
		found = append(found, fmt.Sprintf("%s: %s", path.Child("type"), problem))
	}
	return found
}

func fieldOfType(target stock.MetricTarget) (name string, isSet bool) {
	switch target.Type {
	case stock.UtilizationMetricType:
		return "averageUtilization", target.AverageUtilization != nil
	case stock.ValueMetricType:
		return "value", target.Value != nil
	default:
		return "averageValue", target.AverageValue != nil
	}
}
