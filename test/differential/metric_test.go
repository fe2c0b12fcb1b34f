package differential

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The checks read specs and statuses with these helpers, and share no code with the controller that they judge.

func targetOf(m autoscalingv2.MetricSpec) autoscalingv2.MetricTarget {
	switch {
	case m.Resource != nil:
		return m.Resource.Target
	case m.ContainerResource != nil:
		return m.ContainerResource.Target
	case m.Pods != nil:
		return m.Pods.Target
	case m.Object != nil:
		return m.Object.Target
	default:
		return m.External.Target
	}
}

func resourceOf(m autoscalingv2.MetricSpec) corev1.ResourceName {
	switch {
	case m.Resource != nil:
		return m.Resource.Name
	case m.ContainerResource != nil:
		return m.ContainerResource.Name
	default:
		return ""
	}
}

// adapterMetric is the metric's key in world.values, or empty for a resource.
func adapterMetric(m autoscalingv2.MetricSpec) string {
	switch {
	case m.Pods != nil:
		return m.Pods.Metric.Name
	case m.Object != nil:
		return m.Object.Metric.Name
	case m.External != nil:
		return m.External.Metric.Name
	default:
		return ""
	}
}

func perPod(m autoscalingv2.MetricSpec) bool { return m.Object == nil && m.External == nil }

func needsPods(m autoscalingv2.MetricSpec) bool { return perPod(m) || targetOf(m).Value != nil }

func measures(m autoscalingv2.MetricSpec, container string) bool {
	return m.Resource != nil || m.ContainerResource != nil && m.ContainerResource.Container == container
}

// targetAmount is in percent or in thousandths, like shown.amount.
func targetAmount(m autoscalingv2.MetricSpec) int64 {
	switch t := targetOf(m); {
	case t.AverageUtilization != nil:
		return int64(*t.AverageUtilization)
	case t.Value != nil:
		return t.Value.MilliValue()
	default:
		return t.AverageValue.MilliValue()
	}
}

// shown is one entry of status.currentMetrics.
type shown struct {
	valid      bool
	total      bool
	milli      int64
	percent    int32
	percentage bool
}

func shownOf(s autoscalingv2.MetricStatus) shown {
	var current autoscalingv2.MetricValueStatus
	switch {
	case s.Resource != nil:
		current = s.Resource.Current
	case s.ContainerResource != nil:
		current = s.ContainerResource.Current
	case s.Pods != nil:
		current = s.Pods.Current
	case s.Object != nil:
		current = s.Object.Current
	case s.External != nil:
		current = s.External.Current
	default:
		return shown{}
	}
	v, quantity := shown{valid: true}, current.AverageValue
	if current.Value != nil {
		v.total, quantity = true, current.Value
	}
	if current.AverageUtilization != nil {
		v.percentage, v.percent = true, *current.AverageUtilization
	}
	v.milli = quantity.MilliValue()
	return v
}

func (v shown) amount() int64 {
	if v.percentage {
		return int64(v.percent)
	}
	return v.milli
}

// rounded applies the rule for quantities to a value that stock shows.
func (v shown) rounded(m autoscalingv2.MetricSpec) shown {
	if resourceOf(m) == corev1.ResourceMemory {
		unit, half := int64(1024_000), int64(512_000)
		if -unit < v.milli && v.milli < unit {
			unit, half = 1000, 500
		}
		if v.milli < 0 {
			half = -half
		}
		v.milli = (v.milli + half) / unit * unit
	}
	return v
}

// inputs returns the quantities that a metric is computed from.
func (w *world) inputs(m autoscalingv2.MetricSpec) []resource.Quantity {
	var all []resource.Quantity
	if name := resourceOf(m); name != "" {
		for _, pod := range w.usage {
			for _, container := range pod.Containers {
				if measures(m, container.Name) {
					all = append(all, container.Usage[name])
				}
			}
		}
		return all
	}
	for _, v := range w.values[adapterMetric(m)] {
		all = append(all, *v.Quantity)
	}
	return all
}
