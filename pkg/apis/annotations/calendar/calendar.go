// Package calendar says which bounds an HPA's schedules give it at a time, and when they next change.
// It keeps no state, so every program that asks about the same moment gets the same answer.
package calendar

import (
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// Calendar is an HPA's schedules. It is immutable.
type Calendar struct {
	Entries []Entry
	// Zone is where the entries' crons read the clock.
	Zone *time.Location
}

// Base is what an HPA's spec allows without its schedules.
type Base struct {
	Min, Max int32
	// WakesFromZero is set if a metric could wake the target. Otherwise an entry's minimum of 0 counts as 1.
	WakesFromZero bool
	// CannotPark is set if the HPA would not remember that it took the target to zero. An entry's maximum of 0 then counts as 1.
	CannotPark bool
}

// BaseOf returns the base of a spec.
func BaseOf(spec *hpav2.HorizontalPodAutoscalerSpec) Base {
	worksAtZero := func(m autoscalingv2.MetricSpec) bool {
		return m.Type == autoscalingv2.ObjectMetricSourceType || m.Type == autoscalingv2.ExternalMetricSourceType
	}
	return Base{Min: ptr.Deref(spec.MinReplicas, 1), Max: spec.MaxReplicas, WakesFromZero: slices.ContainsFunc(spec.Metrics, worksAtZero)}
}

// Bounds are the bounds in force. A Max of 0 parks the target.
type Bounds struct {
	Min, Max int32
	// MinBy and MaxBy name the entry that gives each bound, and are empty for one of the spec.
	MinBy, MaxBy string
}

// Names returns the entries that give the bounds.
func (b Bounds) Names() []string {
	names := slices.Compact([]string{b.MinBy, b.MaxBy})
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// At returns the bounds at a time, and the next edge: the first time at which they may be others. It is zero if there is none.
func (c *Calendar) At(base Base, now time.Time) (bounds Bounds, edge time.Time) {
	m := c.MomentAt(now)
	return m.Bounds(base), m.edge
}

// Change is a time from which the bounds are others.
type Change struct {
	At time.Time
	Bounds
}

// maxSteps limits the work of NextChange, since entries that overlap or hide each other have edges without end.
const maxSteps = 5000

// NextChange returns the first change of the minimum or the maximum after now.
// If it finds none, At is how far it has looked, or zero if there will never be one.
func (c *Calendar) NextChange(base Base, now time.Time) (change Change, found bool) {
	m := c.MomentAt(now)
	current := m.Bounds(base)
	for steps := 0; !m.edge.IsZero() && steps < maxSteps; {
		steps += m.advance(m.edge)
		next := m.Bounds(base)
		if next.Min != current.Min || next.Max != current.Max {
			return Change{m.since, next}, true
		}
	}
	return Change{m.edge, current}, false
}

// bounds replaces each bound of the base by the highest that an active entry names.
func (c *Calendar) bounds(base Base, states []state) Bounds {
	b := Bounds{Min: base.Min, Max: base.Max}
	for i := range c.Entries {
		e := &c.Entries[i]
		if !states[i].active {
			continue
		}
		if e.Min != nil && (b.MinBy == "" || *e.Min > b.Min) {
			b.Min, b.MinBy = *e.Min, e.Name
		}
		if e.Max != nil && (b.MaxBy == "" || *e.Max > b.Max) {
			b.Max, b.MaxBy = *e.Max, e.Name
		}
	}
	if b.Max == 0 && base.CannotPark {
		b.Max = 1
	}
	if b.Min == 0 && b.Max > 0 && base.Min > 0 && !base.WakesFromZero {
		b.Min = 1
	}
	if b.MinBy != "" && b.Max < min(b.Min, base.Max) {
		// One entry's minimum lifts another's maximum, up to the spec's.
		b.Max, b.MaxBy = min(b.Min, base.Max), b.MinBy
	}
	if b.Min > b.Max && b.MinBy == "" {
		b.MinBy = b.MaxBy
	}
	b.Min = min(b.Min, b.Max)
	return b
}

// HighestMax returns the highest maximum that can be in force. The calendar may be nil.
func (c *Calendar) HighestMax(specMax int32) int32 {
	if c == nil {
		return specMax
	}
	highest := specMax
	for _, e := range c.Entries {
		highest = max(highest, ptr.Deref(e.Max, 0))
	}
	return highest
}

// Unreachable describes the first entry whose bounds can never apply as they are written, or returns "". The calendar may be nil.
func (c *Calendar) Unreachable(base Base) string {
	if c == nil {
		return ""
	}
	highest := c.HighestMax(base.Max)
	for _, e := range c.Entries {
		switch {
		case e.parks() && base.CannotPark:
			return fmt.Sprintf("the maxReplicas of 0 in entry %q counts as 1; 0 needs the HPAScaleToZero feature gate", e.Name)
		case e.Min == nil, e.parks():
		case *e.Min > highest:
			return fmt.Sprintf("the minReplicas of %d in entry %q stops at the maximum of %d; give the entry a maxReplicas too", *e.Min, e.Name, base.Max)
		case *e.Min == 0 && base.Min > 0 && !base.WakesFromZero:
			return fmt.Sprintf("the minReplicas of 0 in entry %q counts as 1; 0 needs an Object or External metric, and the HPAScaleToZero feature gate; to park the target, set maxReplicas: 0", e.Name)
		}
	}
	return ""
}
