package scaling

import (
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/calendar"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// schedules are an HPA's calendar, at the moment for which its settings have the right bounds.
type schedules struct {
	moment *calendar.Moment
	base   calendar.Base
}

func (f Features) baseOf(spec *hpav2.HorizontalPodAutoscalerSpec) calendar.Base {
	base := calendar.BaseOf(spec)
	base.WakesFromZero = base.WakesFromZero && f.ScaleToZero
	base.CannotPark = !f.ScaleToZero
	return base
}

// withCalendar returns a copy of s that has the calendar's bounds at that time.
func (s *Settings) withCalendar(c *calendar.Calendar, base calendar.Base, now time.Time) *Settings {
	return s.withSchedules(&schedules{moment: c.MomentAt(now), base: base})
}

func (s *Settings) withSchedules(c *schedules) *Settings {
	bounds := c.moment.Bounds(c.base)
	scheduled := s.with(func(spec *decision.Spec) {
		spec.Min, spec.Max = bounds.Min, bounds.Max
		spec.Scheduled = nil
		if len(bounds.Names()) > 0 {
			spec.Scheduled = &bounds
		}
	})
	scheduled.schedules = c
	return scheduled
}

// HasSchedules reports whether the bounds follow a calendar.
func (s *Settings) HasSchedules() bool { return s.schedules != nil }

// NextEdge returns when a schedule may next change the bounds, or the zero time.
func (s *Settings) NextEdge() time.Time {
	if s.schedules == nil {
		return time.Time{}
	}
	return s.schedules.moment.Edge()
}

// WithBoundsAt returns the settings with the bounds of another time: s, unless an edge lies between.
func (s *Settings) WithBoundsAt(now time.Time) *Settings {
	c := s.schedules
	if c == nil || c.moment.Covers(now) {
		return s
	}
	return s.withSchedules(&schedules{moment: c.moment.MovedTo(now), base: c.base})
}

// RecallParking gives a status the ScaledToZero condition if it has lost that, as it does to a stock controller whose gate is off.
// The HPA has put its target at zero if its last rescale was while a schedule parked it, and scaling has been disabled since.
func (s *Settings) RecallParking(status *explain.Status) *explain.Status {
	if s.schedules == nil || status.DesiredReplicas > 0 || status.LastScaleTime == nil {
		return status
	}
	contradicts := func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
		return c.Type == autoscalingv2.ScaledToZero || c.Type == autoscalingv2.ScalingActive && c.LastTransitionTime.After(status.LastScaleTime.Time)
	}
	if slices.ContainsFunc(status.Conditions, contradicts) || !s.WithBoundsAt(status.LastScaleTime.Time).Spec.Parks() {
		return status
	}
	return explain.MarkScaledToZero(status, true, status.LastScaleTime.Time)
}

// Edited returns the settings of an HPA that had the previous ones. Schedules that can no longer be read stay as they were,
// or a slip of the pen during a sale would take the count straight down to the spec's maximum.
func (c *Config) Edited(previous *Settings, hpa *hpav2.HorizontalPodAutoscaler, now time.Time) *Settings {
	s := c.Settings(hpa, now)
	switch {
	case s.HasSchedules() || !hasUnreadableSchedules(hpa):
		return s
	case previous.HasSchedules():
		s.Spec.Problems = append(s.Spec.Problems, "the schedules that were last read stay in force, until the controller restarts")
		return s.withCalendar(previous.schedules.moment.Calendar(), c.Features.baseOf(&hpa.Spec), now)
	case previous.HPASpec.MaxReplicas == hpa.Spec.MaxReplicas:
		return s.holding(previous.held)
	default:
		return s
	}
}

// Found returns the settings of an HPA that the controller has not seen before. If its schedules cannot be read,
// its status tells which bounds the last controller had from them.
func (c *Config) Found(hpa *hpav2.HorizontalPodAutoscaler, now time.Time) *Settings {
	s := c.Settings(hpa, now)
	statusIsCurrent := ptr.Deref(hpa.Status.ObservedGeneration, hpa.Generation) == hpa.Generation
	if s.HasSchedules() || !statusIsCurrent || !hasUnreadableSchedules(hpa) {
		return s
	}
	return s.holding(calendar.Bounds{Min: explain.ScheduledMinimum(&hpa.Status), Max: hpa.Status.DesiredReplicas})
}

// holding raises the bounds to those that schedules which cannot be read gave last.
func (s *Settings) holding(held calendar.Bounds) *Settings {
	s.held = held
	return s.with(func(spec *decision.Spec) {
		if held.Max > spec.Max {
			spec.Max = held.Max
			spec.Problems = append(spec.Problems, fmt.Sprintf("until the schedules can be read, the maximum stays at the %d replicas that the last controller left", held.Max))
		}
		if held.Min > spec.Min {
			spec.Min = held.Min
			spec.Scheduled = &calendar.Bounds{Min: spec.Min, Max: spec.Max, MinBy: "(as last read)"}
		}
	})
}

func hasUnreadableSchedules(hpa *hpav2.HorizontalPodAutoscaler) bool {
	if _, found := hpa.Annotations[annotations.Schedules]; !found {
		return false
	}
	_, problems := annotations.Parse(hpa.Annotations)
	return slices.ContainsFunc(problems, annotations.Problem.SpoilsCalendar)
}
