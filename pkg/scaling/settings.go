// Package scaling says what an HPA asks for. Its subpackages observe, decide and explain for one HPA at one moment.
// None has an informer, a queue, a goroutine or a Prometheus metric, so any program can use them.
package scaling

import (
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Config is the controller manager's flags and feature gates that apply to every HPA.
type Config struct {
	decision.Defaults
	// SyncPeriod is the period of an HPA that has none of its own.
	SyncPeriod time.Duration
	Features   Features
}

// Features are the feature gates that autoscaling obeys.
type Features struct {
	explain.Features
	SelectionStrategy bool
	SyncPeriod        bool
	Tolerance         bool
	PodLevelResources bool
}

// DefaultConfig is the manager's default flags, with every gate on.
func DefaultConfig() Config {
	return Config{
		Defaults: decision.Defaults{
			Tolerance: exact.RatioOf(resource.MustParse("0.1")), DownscaleWindow: 5 * time.Minute,
			CPUInitializationPeriod: 5 * time.Minute, InitialReadinessDelay: 30 * time.Second,
		},
		SyncPeriod: 15 * time.Second,
		Features: Features{
			Features:          explain.Features{DecisionTrace: true, ScaleToZero: true, Generation: true},
			SelectionStrategy: true, SyncPeriod: true, Tolerance: true, PodLevelResources: true,
		},
	}
}

// Settings are one version of an HPA, as the feature gates let it apply. They are immutable.
type Settings struct {
	HPASpec    hpav2.HorizontalPodAutoscalerSpec
	Generation int64
	Spec       *decision.Spec
	Claim      observe.Claim
	Period     time.Duration
}

// Settings returns what is in force for an HPA.
func (c *Config) Settings(hpa *hpav2.HorizontalPodAutoscaler) *Settings {
	s := &Settings{HPASpec: hpa.Spec, Generation: hpa.Generation, Period: c.SyncPeriod}
	strategy := hpav2.LabelSelector
	if c.Features.SelectionStrategy {
		strategy = ptr.Deref(hpa.Spec.SelectionStrategy, strategy)
	}
	if behavior := hpa.Spec.Behavior; c.Features.SyncPeriod && behavior != nil && ptr.Deref(behavior.SyncPeriodSeconds, 0) > 0 {
		s.Period = time.Duration(*behavior.SyncPeriodSeconds) * time.Second
	}
	s.Spec = decision.NewSpec(&s.HPASpec, strategy, &c.Defaults)
	if !c.Features.Tolerance {
		s.Spec.Up.Tolerance, s.Spec.Down.Tolerance = c.Tolerance, c.Tolerance
	}
	s.Claim = observe.Claim{
		HPA: hpa.Name, Ref: &s.HPASpec.ScaleTargetRef, Target: observe.KeyOf(hpa.Namespace, hpa.Spec.ScaleTargetRef),
		Strategy: strategy, CountsPods: s.Spec.CountsPods(),
	}
	return s
}
