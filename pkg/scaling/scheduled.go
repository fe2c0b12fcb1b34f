package scaling

import (
	"slices"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/calendar"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// schedules are an HPA's calendar, with the time for which its settings have the right bounds.
type schedules struct {
	calendar *calendar.Calendar
	base     calendar.Base
	// Neither time has a monotonic reading, so a clock that is set shows. The edge is zero if there is none.
	since, edge time.Time
}

func (f Features) baseOf(spec *hpav2.HorizontalPodAutoscalerSpec) calendar.Base {
	base := calendar.BaseOf(spec)
	base.WakesFromZero = base.WakesFromZero && f.ScaleToZero
	return base
}

// withCalendar returns a copy of s that has the calendar's bounds at that time.
func (s *Settings) withCalendar(c *calendar.Calendar, base calendar.Base, now time.Time) *Settings {
	bounds, edge := c.At(base, now)
	scheduled := s.with(func(spec *decision.Spec) {
		spec.Min, spec.Max = bounds.Min, bounds.Max
		spec.Scheduled = nil
		if len(bounds.Names()) > 0 {
			spec.Scheduled = &bounds
		}
	})
	scheduled.schedules = &schedules{calendar: c, base: base, since: now.Round(0), edge: edge}
	return scheduled
}

// HasSchedules reports whether the bounds follow a calendar.
func (s *Settings) HasSchedules() bool { return s.schedules != nil }

// NextEdge returns when a schedule may next change the bounds, or the zero time.
func (s *Settings) NextEdge() time.Time {
	if s.schedules == nil {
		return time.Time{}
	}
	return s.schedules.edge
}

// WithBoundsAt returns the settings with the bounds of another time: s, unless an edge lies between.
func (s *Settings) WithBoundsAt(now time.Time) *Settings {
	c := s.schedules
	if c == nil || !now.Before(c.since) && (c.edge.IsZero() || now.Before(c.edge)) {
		return s
	}
	return s.withCalendar(c.calendar, c.base, now)
}

// Edited returns the settings of an HPA that had the previous ones. Schedules that can no longer be read stay as they were,
// or a slip of the pen during a sale would take the count straight down to the spec's maximum.
func (c *Config) Edited(previous *Settings, hpa *hpav2.HorizontalPodAutoscaler, now time.Time) *Settings {
	s := c.Settings(hpa, now)
	_, wantsSchedules := hpa.Annotations[annotations.Schedules]
	if !previous.HasSchedules() || s.HasSchedules() || !wantsSchedules {
		return s
	}
	_, problems := annotations.Parse(hpa.Annotations)
	if !slices.ContainsFunc(problems, annotations.Problem.SpoilsCalendar) {
		return s
	}
	s.Spec.Problems = append(s.Spec.Problems, "the schedules that were last read stay in force, until the controller restarts")
	return s.withCalendar(previous.schedules.calendar, c.Features.baseOf(&hpa.Spec), now)
}
