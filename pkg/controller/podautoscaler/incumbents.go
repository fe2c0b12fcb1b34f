package podautoscaler

import (
	"context"
	"sync"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Incumbents knows the targets of another controller's HPAs. An HPA on such a target is a dry run.
type Incumbents interface {
	// Start watches them until ctx ends, and returns once they are listed or that has taken too long.
	Start(ctx context.Context, running *sync.WaitGroup)
	// Of returns the target's incumbent, which after it has gone may still say how it left the target.
	Of(target observe.Key) decision.Incumbent
	// TakenOver says that an HPA has noted that in its own status.
	TakenOver(target observe.Key)
}

// withIncumbent returns the settings for the incumbent that the target has now.
func (a *autoscaler) withIncumbent(settings *scaling.Settings) *scaling.Settings {
	if a.incumbents == nil {
		return settings
	}
	incumbent := a.incumbents.Of(settings.Claim.Target)
	if a.mayInheritZero && incumbent.Name == "" && settings.Spec.Min == 0 {
		incumbent.ScaledToZero = true
	}
	return settings.Beside(incumbent)
}

// noteTakeover tells when a sync has inherited a target at zero.
func (a *autoscaler) noteTakeover(target observe.Key, r *decision.Result) {
	if r.Obstacle == hpav2.ReasonTargetUnavailable {
		return
	}
	a.mayInheritZero = false
	if r.Spec.Incumbent.ScaledToZero && r.Spec.WritesCounts() {
		a.incumbents.TakenOver(target)
	}
}
