package horizontalpodautoscaler

import (
	"context"

	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

// Admission does what needs the object as the client sent it, so it must be first in the chain. A strategy runs
// after mutating webhooks and policies, which rebuild the object, and would take an omitted field for unset.
type Admission struct{}

var _ admission.MutationInterface = Admission{}

// Handles selects creates and updates, which include patches.
func (Admission) Handles(op admission.Operation) bool {
	return op == admission.Create || op == admission.Update
}

// Admit warns of the annotations that decoding discarded, and restores the fields that a PUT could not send.
func (Admission) Admit(ctx context.Context, attrs admission.Attributes, _ admission.ObjectInterfaces) error {
	hpa, isHPA := attrs.GetObject().(*autoscaling.HorizontalPodAutoscaler)
	if !isHPA {
		return nil
	}
	for _, text := range discardWarnings(hpa) {
		warning.AddWarning(ctx, "", text)
	}
	hpa.DiscardedAnnotations = nil
	if attrs.GetOperation() != admission.Update || attrs.GetSubresource() != "" || !isPut(ctx) {
		return nil
	}
	return keepOmittedFields(ctx, hpa, asHPA(attrs.GetOldObject()), writerOf(ctx, attrs))
}
