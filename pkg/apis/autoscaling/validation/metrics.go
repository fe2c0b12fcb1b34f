package validation

import (
	"iter"

	"k8s.io/apimachinery/pkg/util/validation/field"
	stock "k8s.io/kubernetes/pkg/apis/autoscaling"
)

// MetricsPath is the path of spec.metrics.
var MetricsPath = field.NewPath("spec", "metrics")

// MetricTargets yields the target of every source that is set, whatever the metric's type says.
func MetricTargets(metrics []stock.MetricSpec) iter.Seq2[*field.Path, stock.MetricTarget] {
	return func(yield func(*field.Path, stock.MetricTarget) bool) {
		for i, m := range metrics {
			stop := func(source string, target stock.MetricTarget) bool {
				return !yield(MetricsPath.Index(i).Child(source, "target"), target)
			}
			if m.Object != nil && stop("object", m.Object.Target) ||
				m.Pods != nil && stop("pods", m.Pods.Target) ||
				m.Resource != nil && stop("resource", m.Resource.Target) ||
				m.ContainerResource != nil && stop("containerResource", m.ContainerResource.Target) ||
				m.External != nil && stop("external", m.External.Target) {
				return
			}
		}
	}
}

// metricValues is MetricTargets for status.currentMetrics.
func metricValues(metrics []stock.MetricStatus) iter.Seq2[*field.Path, stock.MetricValueStatus] {
	return func(yield func(*field.Path, stock.MetricValueStatus) bool) {
		for i, m := range metrics {
			stop := func(source string, current stock.MetricValueStatus) bool {
				return !yield(field.NewPath("status", "currentMetrics").Index(i).Child(source, "current"), current)
			}
			if m.Object != nil && stop("object", m.Object.Current) ||
				m.Pods != nil && stop("pods", m.Pods.Current) ||
				m.Resource != nil && stop("resource", m.Resource.Current) ||
				m.ContainerResource != nil && stop("containerResource", m.ContainerResource.Current) ||
				m.External != nil && stop("external", m.External.Current) {
				return
			}
		}
	}
}
