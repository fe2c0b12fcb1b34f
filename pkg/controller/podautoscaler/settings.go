package podautoscaler

import (
	"time"

	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/claims"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/target"
)

// settings are one version of an HPA's spec, as the feature gates let it apply. They are immutable.
type settings struct {
	hpaSpec    hpav2.HorizontalPodAutoscalerSpec
	generation int64
	spec       *decision.Spec
	claim      claims.Claim
	period     time.Duration
	phase      time.Duration
}

func (o *Options) settingsOf(hpa *hpav2.HorizontalPodAutoscaler) *settings {
	s := &settings{hpaSpec: hpa.Spec, generation: hpa.Generation, period: o.SyncPeriod}
	strategy := hpav2.LabelSelector
	if o.Features.SelectionStrategy {
		strategy = ptr.Deref(hpa.Spec.SelectionStrategy, strategy)
	}
	if behavior := hpa.Spec.Behavior; o.Features.SyncPeriod && behavior != nil && ptr.Deref(behavior.SyncPeriodSeconds, 0) > 0 {
		s.period = time.Duration(*behavior.SyncPeriodSeconds) * time.Second
	}
	s.spec = decision.NewSpec(&s.hpaSpec, strategy, &o.Defaults)
	if !o.Features.Tolerance {
		s.spec.Up.Tolerance, s.spec.Down.Tolerance = o.Tolerance, o.Tolerance
	}
	s.claim = claims.Claim{
		HPA: hpa.Name, Target: target.KeyOf(hpa.Namespace, hpa.Spec.ScaleTargetRef), Strategy: strategy, CountsPods: s.spec.CountsPods(),
	}

	// Only HPAs that can share a query gain from falling due together.
	if s.spec.ReadsResources() {
		s.phase = o.Phase(hpa.Namespace)
	} else {
		s.phase = o.Phase(string(hpa.UID))
	}
	return s
}
