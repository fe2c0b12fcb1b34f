package explain

import (
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

type condition = autoscalingv2.HorizontalPodAutoscalerCondition

// verdict is a condition without its type and time. The zero verdict removes the condition.
type verdict struct {
	status          corev1.ConditionStatus
	reason, message string
}

func yes(reason, message string) verdict { return verdict{corev1.ConditionTrue, reason, message} }
func no(reason, message string) verdict  { return verdict{corev1.ConditionFalse, reason, message} }

// Holds reports whether the condition of that type is true.
func Holds(conditions []condition, kind autoscalingv2.HorizontalPodAutoscalerConditionType) bool {
	return slices.ContainsFunc(conditions, func(c condition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}

// conditionList is a copy of a status's conditions that may be changed.
type conditionList struct {
	items []condition
	now   time.Time
}

func (l *conditionList) set(kind autoscalingv2.HorizontalPodAutoscalerConditionType, v verdict) {
	i := slices.IndexFunc(l.items, func(c condition) bool { return c.Type == kind })
	next := condition{Type: kind, Status: v.status, Reason: v.reason, Message: v.message, LastTransitionTime: metav1.NewTime(l.now)}
	switch {
	case v == verdict{} && i >= 0:
		l.items = slices.Delete(l.items, i, i+1)
	case v == verdict{}:
	case i < 0:
		l.items = append(l.items, next)
	default:
		if l.items[i].Status == next.Status {
			next.LastTransitionTime = l.items[i].LastTransitionTime
		}
		l.items[i] = next
	}
}

// conditions keeps the types, reasons and messages of Kubernetes' own controller, because alerts match on them.
func (f Features) conditions(previous []condition, r Report) []condition {
	l := conditionList{items: slices.Clone(previous), now: r.Time}
	l.set(autoscalingv2.AbleToScale, ableToScale(r.Result).signed(r))
	// A count that is only brought back into range says nothing about the metrics, but does end ScalingDisabled.
	if r.Obstacle != "" || r.FromMetrics() || slices.ContainsFunc(previous, isDisabled) {
		l.set(autoscalingv2.ScalingActive, scalingActive(r))
		l.set(autoscalingv2.ScalingLimited, scalingLimited(r.Result))
	}
	f.setScaledToZero(&l, r.Result)
	return l.items
}

// signed also has the decision's sentence, since a stock API server has no other place for it.
func (v verdict) signed(r Report) verdict {
	switch {
	case !r.Signed:
	case v.status == corev1.ConditionTrue:
		v.message = served.Signature + Message(r.Result)
	default:
		v.message = served.Signature + v.message
	}
	return v
}

func isDisabled(c condition) bool {
	reason := hpav2.DecisionReason(c.Reason)
	return reason == hpav2.ReasonScalingDisabled || reason == hpav2.ReasonDryRun || reason == hpav2.ReasonInvalidSpec
}

func ableToScale(d decision.Result) verdict {
	hold := d.Hold()
	switch {
	case d.Obstacle == hpav2.ReasonInvalidSpec:
		return no(string(d.Obstacle), d.Detail)
	case d.Obstacle == hpav2.ReasonTargetUnavailable:
		return no("FailedGetScale", "the HPA controller was unable to get the target's current scale: "+d.Detail)
	case d.Error != "":
		return no("FailedUpdateScale", "the HPA controller was unable to update the target scale: "+d.Error)
	case d.Rescaled():
		return yes("SucceededRescale", fmt.Sprintf("the HPA controller was able to update the target scale to %d", d.Desired))
	case !d.FromMetrics(), d.Write == decision.Paused:
		return yes("SucceededGetScale", "the HPA controller was able to get the target's current scale")
	case hold != nil && hold.Lowers():
		return yes("ScaleUpStabilized", "recent recommendations were lower than current one, applying the lowest recent recommendation")
	case hold != nil:
		return yes("ScaleDownStabilized", "recent recommendations were higher than current one, applying the highest recent recommendation")
	case d.Selected.Partial:
		return yes("ReadyForNewScale", "a metric is below target, but series without a number hold the recommended size at the current size")
	case d.Selected.Reason == hpav2.MetricDamped:
		return yes("ReadyForNewScale", "a metric is off target, but unready, missing or surplus pods hold the recommended size at the current size")
	default:
		return yes("ReadyForNewScale", "recommended size matches current size")
	}
}

func scalingActive(r Report) verdict {
	if r.Reason() == hpav2.ReasonDryRun {
		return no(string(hpav2.ReasonDryRun), "this HPA is "+pause(r.Result))
	}
	if r.Write == decision.Paused {
		return no("ScalingDisabled", "scaling is disabled by the annotation "+annotations.Paused+": "+pause(r.Result))
	}
	if r.FromMetrics() {
		return yes("ValidMetricFound", "the HPA was able to successfully calculate a replica count from "+selectedSource(r))
	}
	switch r.Obstacle {
	case hpav2.ReasonScalingDisabled:
		return no("ScalingDisabled", "scaling is disabled since the replica count of the target is zero")
	case hpav2.ReasonParked:
		return no("ScalingDisabled", "scaling is disabled by the annotation "+annotations.Schedules+": "+parked(r.Spec))
	case hpav2.ReasonInvalidSelector, hpav2.ReasonAmbiguousSelector, hpav2.ReasonInvalidSpec:
		return no(string(r.Obstacle), r.Detail)
	case hpav2.ReasonInvalidMetrics:
		first := r.Invalid()[0]
		return no(failureReason(&r.Spec.Metrics[first.Index]), "the HPA was unable to compute the replica count: "+failure(r.Decision, first))
	default:
		return verdict{}
	}
}

func scalingLimited(d decision.Result) verdict {
	if !d.FromMetrics() && !d.FallsBack || d.Write == decision.Paused {
		return verdict{}
	}
	withinRange := no("DesiredWithinRange", "the desired count is within the acceptable range")
	for _, c := range slices.Backward(d.Constraints) {
		switch {
		case c.Waking:
		case d.RedundantHold != nil && d.RedundantHold.Replicas == c.Replicas:
			// Stock's window gets there first, so no limit applies.
			return withinRange
		case c.Type == hpav2.ConstraintMinReplicas:
			return yes("TooFewReplicas", "the desired replica count is less than the minimum replica count")
		case c.Type == hpav2.ConstraintMaxReplicas:
			return yes("TooManyReplicas", "the desired replica count is more than the maximum replica count")
		case c.Type == hpav2.ConstraintScalingPolicy && c.Lowers():
			return yes("ScaleUpLimit", "the desired replica count is increasing faster than the maximum scale rate")
		case c.Type == hpav2.ConstraintScalingPolicy:
			return yes("ScaleDownLimit", "the desired replica count is decreasing faster than the maximum scale rate")
		}
	}
	return withinRange
}

// selectedSource names the selected metric as conditions and rescale events have always done.
func selectedSource(r Report) string {
	m, spec := &r.Spec.Metrics[r.Selected.Index], &r.HPASpec.Metrics[r.Selected.Index]
	var source string
	switch {
	case m.TargetType == autoscalingv2.UtilizationMetricType && m.Container != "":
		source = m.Name + " container resource utilization (percentage of request)"
	case m.TargetType == autoscalingv2.UtilizationMetricType:
		source = m.Name + " resource utilization (percentage of request)"
	case m.IsResource():
		source = m.Name + " resource"
	case m.PerPod():
		source = "pods metric " + m.Name
	case m.Object != nil:
		source = m.Object.Kind + " metric " + m.Name
	default:
		source = fmt.Sprintf("external metric %s(%+v)", m.Name, spec.External.Metric.Selector)
	}
	return plaintext.Fit(source, textLimit)
}

func failureReason(m *decision.Metric) string {
	if m.Name == "" {
		return "InvalidMetricSourceType"
	}
	return "FailedGet" + string(m.Type) + "Metric"
}

func failure(d *decision.Decision, p *decision.Proposal) string {
	return plaintext.Fit(Problem(d, p), textLimit)
}
