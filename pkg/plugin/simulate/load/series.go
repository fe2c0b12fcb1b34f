package load

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// Series is the demand on one metric, as something has recorded it.
type Series struct {
	Name string
	// Points has the oldest first.
	Points []Point
	// Holds is how long a value counts if no other follows. It counts for at least one step.
	Holds time.Duration
	// MayBeIdle is set if the series is absent while there are no pods. It is then zero wherever another has a value.
	MayBeIdle bool
}

// Point is a value in the metric's own unit, which is cores for CPU.
type Point struct {
	Time  time.Time
	Value float64
}

// usable is false for NaN too.
func (p Point) usable() bool { return p.Value >= 0 && p.Value <= maxValue }

// FromSeries returns a load with a column for each series, and a row for each step from the first usable value to the last.
// A metric fails in a gap, since nothing is known of the demand then.
func FromSeries(step time.Duration, all []*Series) (*Load, error) {
	var ends []time.Time
	for _, s := range all {
		first, last, found := s.span()
		if !found {
			return nil, fmt.Errorf("%s has no value that could be a demand: each is NaN, infinite or negative", s.Name)
		}
		ends = append(ends, first, last)
	}
	l := &Load{Start: slices.MinFunc(ends, time.Time.Compare).UTC()}
	rows := int(min(MaxRows, slices.MaxFunc(ends, time.Time.Compare).Sub(l.Start)/step)) + 1
	if rows < 2 {
		return nil, errors.New("there are values for only one time, and a load needs at least two")
	}
	if err := checkSize(rows, len(all)); err != nil {
		return nil, err
	}
	for row := range rows {
		l.Offsets = append(l.Offsets, time.Duration(row)*step)
	}
	for _, s := range all {
		values, unusable := s.onGrid(l.Start, step, rows)
		l.Columns = append(l.Columns, &Column{Name: s.Name, parsed: values})
		if unusable > 0 {
			l.Warnings = append(l.Warnings, unusableNote(s.Name, unusable))
		}
	}
	for i, s := range all {
		if s.MayBeIdle {
			l.fillIdle(l.Columns[i])
		}
	}
	return l, nil
}

func unusableNote(series string, points int) string {
	return fmt.Sprintf("%.80s is NaN, infinite or negative at %s, where it counts as a failed metric", series, cli.Count(points, "point"))
}

// span returns the times of the first and the last usable point.
func (s *Series) span() (first, last time.Time, found bool) {
	for _, p := range s.Points {
		if !p.usable() {
			continue
		}
		if !found {
			first = p.Time
		}
		last, found = p.Time, true
	}
	return first, last, found
}

func (s *Series) onGrid(start time.Time, step time.Duration, rows int) (values []Value, unusable int) {
	values = slices.Repeat([]Value{{Failed: true}}, rows)
	held := max(1, int(s.Holds/step))
	for _, p := range s.Points {
		value := Value{Failed: true}
		if p.usable() {
			value = Value{Milli: int64(math.Round(p.Value * 1000))}
		} else {
			unusable++
		}
		first := int(p.Time.Sub(start) / step)
		for row := max(0, first); row < min(rows, first+held); row++ {
			values[row] = value
		}
	}
	return values, unusable
}

func (l *Load) fillIdle(idle *Column) {
	for row, value := range idle.parsed {
		if value.Failed && slices.ContainsFunc(l.Columns, func(c *Column) bool { return !c.parsed[row].Failed }) {
			idle.parsed[row] = Value{}
		}
	}
}
