package report

import (
	"slices"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Trim makes a freshly decoded HPA smaller. Of the metadata it drops only the managed fields,
// which an update keeps when it has none: an update replaces all the rest.
func Trim(hpa *hpav2.HorizontalPodAutoscaler) *hpav2.HorizontalPodAutoscaler {
	hpa.ManagedFields = nil
	// Decoding leaves spare capacity, and a copy of the same few texts in every HPA.
	hpa.Status.Conditions = slices.Clone(hpa.Status.Conditions)
	for i := range hpa.Status.Conditions {
		c := &hpa.Status.Conditions[i]
		c.Type, c.Status = observe.Intern(c.Type), observe.Intern(c.Status)
		c.Reason, c.Message = observe.Intern(c.Reason), observe.Intern(c.Message)
	}
	if d := hpa.Status.LastScaleDecision; d != nil {
		d.Reason, d.Message = observe.Intern(d.Reason), observe.Intern(d.Message)
	}
	return hpa
}
