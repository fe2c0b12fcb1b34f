package assess

import (
	"context"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// Fallback is for an HPA whose count is held up because a metric stays invalid.
const Fallback Code = "Fallback"

// fallback decides as a new leader would, which takes the age of a failure from the status.
func (e *Assessment) fallback(context.Context) []Finding {
	replicas := e.Settings.Spec.Fallback.Replicas
	if replicas == 0 || e.Runner != live.KubeHPA || !e.Settings.Spec.WritesCounts() {
		return nil
	}
	stored := e.Status.LastScaleDecision
	inForce := stored != nil && stored.Reason == hpav2.ReasonFallback
	if stored == nil && !e.Incomplete {
		inForce = decision.Decide(e.Input, decision.HistoryAfter(&e.Status)).FallsBack
	}
	if !inForce {
		return nil
	}
	asks := "the fallback asks for " + cli.Count(replicas, "replica")
	return []Finding{e.finding(Fallback, "a metric stays invalid, so "+asks, "mend the metric: "+e.plugin("why")).because(asks)}
}
