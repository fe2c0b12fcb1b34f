package podautoscaler

import (
	"context"
	"sync"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// NativeHPAs knows the targets of another controller's HPAs. An HPA on such a target is a dry run.
type NativeHPAs interface {
	// Start watches them until ctx ends, and returns once they are listed or that has taken too long.
	Start(ctx context.Context, running *sync.WaitGroup)
	// Of returns the target's native HPA, which after it has gone may still say how it left the target.
	Of(target observe.Key) decision.NativeHPA
	// TakenOver says that an HPA has noted that in its own status.
	TakenOver(target observe.Key)
}

// withNativeHPA returns the settings for the native HPA that the target has now.
func (a *autoscaler) withNativeHPA(settings *scaling.Settings) *scaling.Settings {
	if a.natives == nil {
		return settings
	}
	nativeHPA := a.natives.Of(settings.Claim.Target)
	if a.mayInheritZero && nativeHPA.Name == "" && settings.Spec.Min == 0 {
		nativeHPA.ScaledToZero = true
	}
	return settings.Beside(nativeHPA)
}

// noteTakeover tells when a sync has inherited a target at zero.
func (a *autoscaler) noteTakeover(target observe.Key, r *decision.Result) {
	if r.Obstacle == hpav2.ReasonTargetUnavailable {
		return
	}
	a.mayInheritZero = false
	if r.Spec.NativeHPA.ScaledToZero && r.Spec.WritesCounts() {
		a.natives.TakenOver(target)
	}
}
