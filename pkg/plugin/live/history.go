package live

import (
	"context"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	historyv1 "github.com/kube-hpa/api/loadhistory/v1"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// LoadHistory returns the loads that the controller has stored for an HPA, as loadhistory.Client.Read does.
func (c *Cluster) LoadHistory(ctx context.Context, hpa *hpav2.HorizontalPodAutoscaler) ([]decision.Load, error) {
	if !c.serves(historyv1.SchemeGroupVersion.WithResource(historyv1.Resource.Resource)) {
		return nil, nil
	}
	return c.histories.Read(ctx, hpa)
}

// RecallLoads gives the input of an HPA that looks ahead its stored loads.
func (o *Observation) RecallLoads(ctx context.Context) {
	if o.Settings.Spec.LookAhead == 0 {
		return
	}
	var err error
	o.Input.Loads, err = o.namespace.LoadHistory(ctx, o.HorizontalPodAutoscaler)
	if err != nil {
		o.noteUnread("the history of the load", err)
	}
}
