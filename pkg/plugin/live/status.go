package live

import (
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
)

// Reported is what an HPA's status says. No other part of the plugin reads its conditions, or their messages.
type Reported struct {
	// Synced is set once a controller has acted on the HPA, and Current unless the spec has been edited since.
	Synced, Current bool
	// Failures has the one that stopped the last sync first.
	Failures []Failure
	// Rescaled is set if the last sync set a count. That may leave an earlier failure standing.
	Rescaled bool
	// AtMaximum is the controller's word that maxReplicas holds the count, or empty.
	AtMaximum string
	// HoldsUp and HoldsDown are what holds the count back in that direction, or empty.
	HoldsUp, HoldsDown hpav2.ConstraintType
}

// Failure is a condition that is false.
type Failure struct {
	// Reason is the one that kube-hpa's decision has for it, and ConditionReason the condition's own.
	Reason          hpav2.DecisionReason
	ConditionReason string
	Message         string
	Cause           FailureCause
	// Source is the type of the metric, if Reason is InvalidMetrics.
	Source autoscalingv2.MetricSourceType
}

// FailureCause is what a message gives away. It is empty for most.
type FailureCause string

// The causes.
const (
	NoRequest        FailureCause = "NoRequest"
	RefusedByRBAC    FailureCause = "RefusedByRBAC"
	RefusedByWebhook FailureCause = "RefusedByWebhook"
	RefusedByPolicy  FailureCause = "RefusedByPolicy"
	APIDown          FailureCause = "APIDown"
	QueryFailed      FailureCause = "QueryFailed"
)

// causeSigns are words that both controllers, or the API server, use. The first that a message has counts.
var causeSigns = []struct {
	words string
	cause FailureCause
}{
	{"missing request", NoRequest},
	{"is forbidden: User ", RefusedByRBAC},
	{"the server is currently unable to handle the request", APIDown},
	{"unable to fetch", QueryFailed},
	{"webhook", RefusedByWebhook},
	{"AdmissionPolicy", RefusedByPolicy},
}

// CauseOf reads the message of a condition or of an error.
func CauseOf(message string) FailureCause {
	for _, sign := range causeSigns {
		if strings.Contains(message, sign.words) {
			return sign.cause
		}
	}
	return ""
}

func readStatus(hpa *hpav2.HorizontalPodAutoscaler) Reported {
	r := Reported{Current: ptr.Deref(hpa.Status.ObservedGeneration, hpa.Generation) == hpa.Generation}
	for _, kind := range []autoscalingv2.HorizontalPodAutoscalerConditionType{autoscalingv2.AbleToScale, autoscalingv2.ScalingActive, autoscalingv2.ScalingLimited} {
		for _, c := range hpa.Status.Conditions {
			if c.Type == kind {
				r.add(c)
			}
		}
	}
	return r
}

func (r *Reported) add(c autoscalingv2.HorizontalPodAutoscalerCondition) {
	r.Synced = r.Synced || c.Type == autoscalingv2.AbleToScale
	if c.Status == corev1.ConditionFalse && c.Type != autoscalingv2.ScalingLimited {
		r.Failures = append(r.Failures, failureOf(c))
	}
	if c.Status != corev1.ConditionTrue {
		return
	}
	switch c.Reason {
	case "SucceededRescale":
		r.Rescaled = true
	case "TooManyReplicas":
		r.AtMaximum = c.Message
	case "ScaleUpStabilized":
		r.HoldsUp = hpav2.ConstraintStabilization
	case "ScaleDownStabilized":
		r.HoldsDown = hpav2.ConstraintStabilization
	case "ScaleUpLimit":
		r.HoldsUp = hpav2.ConstraintScalingPolicy
	case "ScaleDownLimit":
		r.HoldsDown = hpav2.ConstraintScalingPolicy
	}
}

func failureOf(c autoscalingv2.HorizontalPodAutoscalerCondition) Failure {
	f := Failure{Reason: hpav2.DecisionReason(c.Reason), ConditionReason: c.Reason, Message: c.Message, Cause: CauseOf(c.Message)}
	switch source, isRead := strings.CutPrefix(c.Reason, "FailedGet"); {
	case c.Reason == "FailedUpdateScale":
		f.Reason, f.Message = hpav2.ReasonUpdateFailed, strings.TrimPrefix(c.Message, "the HPA controller was unable to update the target scale: ")
	case source == "Scale":
		f.Reason = hpav2.ReasonTargetUnavailable
	case isRead:
		f.Reason, f.Source = hpav2.ReasonInvalidMetrics, autoscalingv2.MetricSourceType(strings.TrimSuffix(source, "Metric"))
	case c.Reason == "ScalingDisabled" && strings.Contains(c.Message, annotations.Paused):
		f.Reason = hpav2.ReasonPaused
	case c.Reason == "ScalingDisabled" && strings.Contains(c.Message, annotations.Schedules):
		f.Reason = hpav2.ReasonParked
	}
	return f
}

// Stopped returns the failure that kept the last sync from setting a count, or nil.
func (r *Reported) Stopped() *Failure {
	if r.Rescaled || len(r.Failures) == 0 {
		return nil
	}
	return &r.Failures[0]
}
