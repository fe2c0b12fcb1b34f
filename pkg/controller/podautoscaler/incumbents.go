package podautoscaler

import (
	"context"
	"sync"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Incumbents knows the targets of another controller's HPAs. An HPA on such a target is a dry run.
type Incumbents interface {
	// Start watches them until ctx ends, and returns once they are listed or that has taken too long.
	Start(ctx context.Context, running *sync.WaitGroup, reads *throttle.Pool)
	// Refresh reads those of a namespace unless the watch is healthy, and reports whether it tried to.
	Refresh(ctx context.Context, namespace string, priority throttle.Priority) bool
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
	return settings.Beside(a.incumbents.Of(settings.Claim.Target))
}

// confirmIncumbent keeps a sync that is about to run from relying on a watch that is not healthy.
func (a *autoscaler) confirmIncumbent(s *syncer) {
	if a.incumbents == nil || !a.incumbents.Refresh(s.observing, a.hpa.Namespace, s.priority) {
		return
	}
	s.late += time.Since(s.began)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.latest != s.settings {
		// The HPA is gone, or an edit has asked for another sync.
		return
	}
	s.settings = a.withIncumbent(a.latest)
	if s.settings != a.latest {
		a.replace(s.settings)
	}
}

// noteTakeover tells when a sync has inherited a target at zero.
func (a *autoscaler) noteTakeover(target observe.Key, r *decision.Result) {
	if r.Spec.Incumbent.ScaledToZero && r.Spec.WritesCounts() && r.Obstacle != hpav2.ReasonTargetUnavailable {
		a.incumbents.TakenOver(target)
	}
}
