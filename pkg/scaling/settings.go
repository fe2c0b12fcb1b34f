// Package scaling says what an HPA asks for. Its subpackages observe, decide and explain for one HPA at one moment.
// None has an informer, a queue, a goroutine or a Prometheus metric, so any program can use them.
package scaling

import (
	"maps"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/calendar"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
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

// Settings are one version of an HPA's spec and annotations, as the feature gates let them apply. They are immutable.
type Settings struct {
	// HPASpec is the spec as it is stored.
	HPASpec    hpav2.HorizontalPodAutoscalerSpec
	Generation int64
	Spec       *decision.Spec
	Claim      observe.Claim
	Period     time.Duration

	annotations map[string]string
	// schedules is nil for an HPA that has none.
	schedules *schedules
	// held stands in for schedules that cannot be read.
	held calendar.Bounds
}

// Settings returns what is in force for an HPA at the given time.
func (c *Config) Settings(hpa *hpav2.HorizontalPodAutoscaler, now time.Time) *Settings {
	s := &Settings{HPASpec: hpa.Spec, Generation: hpa.Generation, Period: c.SyncPeriod, annotations: ownAnnotations(hpa.Annotations)}
	values, problems := c.Features.readAnnotations(hpa)
	strategy := hpav2.LabelSelector
	if c.Features.SelectionStrategy {
		strategy = ptr.Deref(values.StrategyInForce(hpa.Spec.SelectionStrategy), strategy)
	}
	spec := hpa.Spec
	var periodField *int32
	periodField, spec.Behavior = splitBehavior(spec.Behavior)
	seconds := ptr.Deref(values.PeriodInForce(periodField), 0)
	if c.Features.SyncPeriod && seconds > 0 {
		s.Period = time.Duration(seconds) * time.Second
	}
	s.Spec = decision.NewSpec(&spec, strategy, &c.Defaults)
	s.Spec.DoublingPeriod = c.doublingPeriod(s.Period)
	s.Spec.Fallback = decision.Fallback(values.Fallback)
	s.Spec.WarmUp, s.Spec.LookAhead = values.WarmUp, values.LookAhead
	s.Spec.TimeZone = values.TimeZone
	for i := range s.Spec.Metrics {
		m := &s.Spec.Metrics[i]
		m.Source = values.Sources.For(m.Type, m.Name)
	}
	s.Spec.Problems = problems
	s.Spec.Invalid = InvalidCause(hpa)
	if values.PausedAt(now) {
		s.Spec.Pause = &decision.Pause{Until: values.Pause.Until}
	}
	if !c.Features.Tolerance {
		s.Spec.Up.Tolerance, s.Spec.Down.Tolerance = c.Tolerance, c.Tolerance
	}
	s.Claim = observe.Claim{
		HPA: hpa.Name, Ref: &s.HPASpec.ScaleTargetRef, Target: observe.KeyOf(hpa.Namespace, hpa.Spec.ScaleTargetRef),
		Strategy: strategy, CountsPods: s.Spec.CountsPods(), Min: s.Spec.Min, Max: s.Spec.Max, Paused: !s.Spec.WritesCounts(),
	}
	if values.Calendar != nil {
		return s.withCalendar(values.Calendar, c.Features.baseOf(&hpa.Spec), now)
	}
	return s
}

// Describes reports whether this version of the HPA has the spec and the annotations that the settings were made from.
func (s *Settings) Describes(hpa *hpav2.HorizontalPodAutoscaler) bool {
	return hpa.Generation == s.Generation && maps.Equal(ownAnnotations(hpa.Annotations), s.annotations) && reflect.DeepEqual(&hpa.Spec, &s.HPASpec)
}

// PauseEnds returns when the pause ends by itself, or the zero time.
func (s *Settings) PauseEnds() time.Time {
	if s.Spec.Pause == nil {
		return time.Time{}
	}
	return s.Spec.Pause.Until
}

// NoLaterThanChange brings the next sync forward to the end of the pause, or to the edge of a schedule. It keeps the monotonic clock of now.
func (s *Settings) NoLaterThanChange(now, next time.Time) time.Time {
	for _, change := range [...]time.Time{s.PauseEnds(), s.NextEdge()} {
		if !change.IsZero() && change.Before(next) {
			next = now.Add(change.Sub(now))
		}
	}
	return next
}

// PeriodAfter returns the period that follows a sync. One that failed, or has no result, is retried within the global period.
func (c *Config) PeriodAfter(s *Settings, r *decision.Result) time.Duration {
	if r == nil || r.Failed() || r.Pods != nil && r.Pods.Unverified > 0 {
		return min(s.Period, c.SyncPeriod)
	}
	return s.Period
}

// At returns the settings at a later time: s, unless its pause has ended or a schedule has had an edge by then.
func (s *Settings) At(now time.Time) *Settings {
	s = s.WithBoundsAt(now)
	if end := s.PauseEnds(); end.IsZero() || now.Before(end) {
		return s
	}
	return s.with(func(spec *decision.Spec) { spec.Pause = nil })
}

// with returns a copy of s whose spec has that change.
func (s *Settings) with(change func(*decision.Spec)) *Settings {
	changed, spec := *s, *s.Spec
	change(&spec)
	changed.Spec = &spec
	changed.Claim.Min, changed.Claim.Max, changed.Claim.Paused = spec.Min, spec.Max, !spec.WritesCounts()
	return &changed
}
