package explain

import (
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// recentRescales renders status.recentRescales.
func recentRescales(previous []hpav2.Rescale, interventions []hpav2.Intervention, r Report) []hpav2.Rescale {
	if !r.Rescaled() {
		return previous
	}
	list := slices.Concat([]hpav2.Rescale{RescaleOf(r)}, previous)
	for len(list) > hpav2.MaxRecentRescales {
		i := leastTelling(list, interventions)
		list = slices.Delete(list, i, i+1)
	}
	return list
}

// leastTelling returns the place of the entry that a full list loses, usually the oldest. The answers to someone who keeps
// resetting the count would push out all that came before, so they go first: those that were repeated, then those beyond half the list.
func leastTelling(list []hpav2.Rescale, interventions []hpav2.Intervention) int {
	var answers []int
	for i, old := range slices.Backward(list) {
		if !duringResets(interventions, old.Time) {
			continue
		}
		if slices.ContainsFunc(list[:i], func(later hpav2.Rescale) bool { return later.From == old.From && later.To == old.To }) {
			return i
		}
		answers = append(answers, i)
	}
	if len(answers) > hpav2.MaxRecentRescales/2 {
		return answers[0]
	}
	return len(list) - 1
}

// withUnrecorded returns the status with a rescale that came to light late, unless it has that one or a later one.
// A scale-down that was only found gets no entry, since nobody knows who made it, when or why.
func withUnrecorded(s *Status, u *decision.Unrecorded) *Status {
	if u == nil || s.LastScaleTime != nil && s.LastScaleTime.Unix() >= u.At.Unix() {
		return s
	}
	recorded := *s
	recorded.LastScaleTime = new(metav1.NewTime(u.At))
	if u.Decision != nil {
		recorded.RecentRescales = recentRescales(s.RecentRescales, s.RecentInterventions, Report{Result: decision.Assume(u.Decision, u.At), Time: u.At})
	}
	return &recorded
}

// RescaleOf returns the entry of status.recentRescales for a sync that changed the count.
func RescaleOf(r Report) hpav2.Rescale {
	rescale := hpav2.Rescale{Time: metav1.NewTime(r.Time), From: r.Current, To: r.Desired, Reason: r.Reason()}
	if p := r.Selected; p != nil {
		m := &r.Spec.Metrics[p.Index]
		rescale.Metric = &hpav2.RescaleMetric{
			Type: m.Type, Name: plaintext.Fit(m.Name, nameLimit), Container: plaintext.Fit(m.Container, nameLimit),
			Current: valueStatus(m, p), Target: Target(m),
		}
	}
	if p := r.FallbackCause; p != nil {
		m := &r.Spec.Metrics[p.Index]
		rescale.InvalidMetric = &hpav2.InvalidMetric{
			Type: m.Type, Name: plaintext.Fit(m.Name, nameLimit), Container: plaintext.Fit(m.Container, nameLimit),
			Reason: p.Reason, Message: plaintext.Fit(p.Problem, plaintext.ForeignLimit),
		}
	}
	return rescale
}

// Target returns the target as it was applied, which is not always the one that target.type names.
func Target(m *decision.Metric) autoscalingv2.MetricTarget {
	target := autoscalingv2.MetricTarget{Type: m.TargetType}
	switch m.TargetType {
	case autoscalingv2.UtilizationMetricType:
		target.AverageUtilization = new(m.Target.Int32())
	case autoscalingv2.ValueMetricType:
		target.Value = targetQuantity(m)
	default:
		target.AverageValue = targetQuantity(m)
	}
	return target
}

func targetQuantity(m *decision.Metric) *resource.Quantity { return quantity(m.Target, m.BinaryTarget) }

// SelectedValue returns the selected metric's value and target, such as 90% and 50%, or empty texts if there is none.
func SelectedValue(d *decision.Decision) (value, target string) {
	if d.Selected == nil {
		return "", ""
	}
	m := &d.Spec.Metrics[d.Selected.Index]
	if m.TargetType == autoscalingv2.UtilizationMetricType {
		return fmt.Sprintf("%d%%", d.Selected.Utilization), fmt.Sprintf("%s%%", m.Target)
	}
	return quantity(d.Selected.Value, CountsBytes(m)).String(), targetQuantity(m).String()
}
