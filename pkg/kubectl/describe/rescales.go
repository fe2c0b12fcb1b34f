package describe

import (
	"cmp"
	"fmt"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// Figures turns a quantity into text.
type Figures func(*resource.Quantity) string

func (f Figures) rescaleRow(r hpav2.Rescale, zone *time.Location) []string {
	name, value, target := "-", "-", "-"
	if m := r.Metric; m != nil {
		name = metricName(m.Name, m.Container)
		value, target = f.ValueAndTarget(m)
	}
	cells := row(r.Time.In(zone).Format(dateAndTime), fmt.Sprint(r.From), fmt.Sprint(r.To), string(r.Reason), name, value, target)
	if m := r.InvalidMetric; m != nil {
		cells = append(cells, fmt.Sprintf("%s was invalid: %s", metricName(m.Name, m.Container), cmp.Or(m.Message, string(m.Reason))))
	}
	return cells
}

// ValueAndTarget gives both in the target's unit. The type decides only between two fields that are both set.
func (f Figures) ValueAndTarget(m *hpav2.RescaleMetric) (value, target string) {
	switch t := m.Target; {
	case t.AverageUtilization != nil && (t.Type == autoscalingv2.UtilizationMetricType || t.Value == nil && t.AverageValue == nil):
		return percent(m.Current.AverageUtilization), percent(t.AverageUtilization)
	case t.AverageValue != nil && (t.Type != autoscalingv2.ValueMetricType || t.Value == nil):
		if m.Current.AverageValue == nil && m.Current.Value != nil {
			// A target at zero replicas has no average.
			return f.quantity(m.Current.Value, " (total)"), f.quantity(t.AverageValue, " (avg)")
		}
		return f.quantity(m.Current.AverageValue, " (avg)"), f.quantity(t.AverageValue, " (avg)")
	default:
		return f.quantity(m.Current.Value, ""), f.quantity(t.Value, "")
	}
}

func percent(n *int32) string {
	if n == nil {
		return "-"
	}
	return fmt.Sprintf("%d%%", *n)
}

func (f Figures) quantity(q *resource.Quantity, suffix string) string {
	if q == nil {
		return "-"
	}
	return f(q) + suffix
}
