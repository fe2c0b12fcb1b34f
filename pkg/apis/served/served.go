// Package served is how a native HPA asks for the chart's controller, and how its status shows which controller has it.
package served

import (
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// Label is set on an HPA or on its namespace. The HPA's wins.
const Label = "kube-hpa.io/enabled"

// Mode is a value of the label, or empty for none.
type Mode string

// The modes.
const (
	On     Mode = "true"
	Off    Mode = "false"
	DryRun Mode = "dry-run"
	// Unknown is any other value. It counts as Off.
	Unknown Mode = "unknown"
)

// ModeOf reads the label, in any case.
func ModeOf(labels map[string]string) Mode {
	value, found := labels[Label]
	if mode := Mode(strings.ToLower(value)); !found || slices.Contains([]Mode{On, Off, DryRun}, mode) {
		return mode
	}
	return Unknown
}

// Signature starts the message of AbleToScale while kube-hpa has the HPA. Stock sets that message at every sync,
// so a write of stock's that misses the webhook takes the signature away, and kube-hpa stops writing.
const Signature = "kube-hpa: "

const invitation = "kube-hpa takes over at the next sync of Kubernetes' own controller"

// NotReachedReason is that of the event which says why a labelled HPA stays with stock.
const NotReachedReason = "WebhookNotReached"

// Standing is what a status says of its writer.
type Standing uint8

const (
	// Unsynced has no status yet.
	Unsynced Standing = iota
	// WithStock was written by stock.
	WithStock
	// Invited differs from what stock has written, so that even an idle HPA gets a write which the webhook can sign.
	Invited
	// Signed is kube-hpa's.
	Signed
)

type status = hpav2.HorizontalPodAutoscalerStatus

// AbleToScale returns that condition, or nil.
func AbleToScale(s *status) *autoscalingv2.HorizontalPodAutoscalerCondition {
	for i := range s.Conditions {
		if s.Conditions[i].Type == autoscalingv2.AbleToScale {
			return &s.Conditions[i]
		}
	}
	return nil
}

// StandingOf reads a status.
func StandingOf(s *status) Standing {
	switch able := AbleToScale(s); {
	case able == nil:
		return Unsynced
	case strings.HasPrefix(able.Message, Signature):
		return Signed
	case able.Message == invitation:
		return Invited
	default:
		return WithStock
	}
}

// Invite returns a copy of a status that has been synced, with the standing Invited.
func Invite(s *status) *status {
	s = s.DeepCopy()
	AbleToScale(s).Message = invitation
	return s
}

// Sign returns a copy of a status, with the standing Signed.
func Sign(s *status) *status {
	s = s.DeepCopy()
	if AbleToScale(s) == nil {
		s.Conditions = append(s.Conditions, autoscalingv2.HorizontalPodAutoscalerCondition{
			Type: autoscalingv2.AbleToScale, Status: corev1.ConditionTrue, Reason: "SucceededGetScale", LastTransitionTime: metav1.Now(),
		})
	}
	AbleToScale(s).Message = Signature + "taking over from Kubernetes' own controller"
	return s
}
