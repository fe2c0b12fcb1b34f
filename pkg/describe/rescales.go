package describe

import (
	"fmt"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

func rescaleRows(rescales []hpav2.Rescale, zone *time.Location) [][]string {
	rows := [][]string{
		row("Time", "From", "To", "Reason", "Metric", "Value", "Target"),
		row("----", "----", "--", "------", "------", "-----", "------"),
	}
	for _, r := range rescales {
		name, value, target := "-", "-", "-"
		if m := r.Metric; m != nil {
			name = metricName(m.Name, m.Container)
			value, target = valueAndTarget(m)
		}
		rows = append(rows, row(r.Time.In(zone).Format(dateAndTime), fmt.Sprint(r.From), fmt.Sprint(r.To), string(r.Reason), name, value, target))
	}
	return rows
}

// valueAndTarget gives both in the target's unit. The type decides only between two fields that are both set.
func valueAndTarget(m *hpav2.RescaleMetric) (value, target string) {
	switch t := m.Target; {
	case t.AverageUtilization != nil && (t.Type == autoscalingv2.UtilizationMetricType || t.Value == nil && t.AverageValue == nil):
		return percent(m.Current.AverageUtilization), percent(t.AverageUtilization)
	case t.AverageValue != nil && (t.Type != autoscalingv2.ValueMetricType || t.Value == nil):
		if m.Current.AverageValue == nil && m.Current.Value != nil {
			// A target at zero replicas has no average.
			return quantity(m.Current.Value, " (total)"), quantity(t.AverageValue, " (avg)")
		}
		return quantity(m.Current.AverageValue, " (avg)"), quantity(t.AverageValue, " (avg)")
	default:
		return quantity(m.Current.Value, ""), quantity(t.Value, "")
	}
}

func percent(n *int32) string {
	if n == nil {
		return "-"
	}
	return fmt.Sprintf("%d%%", *n)
}

func quantity(q *resource.Quantity, suffix string) string {
	if q == nil {
		return "-"
	}
	return q.String() + suffix
}
