// Package load reads total demand over time, from a CSV file, the answer to a Prometheus range query, or recorded series.
package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// The limits on a load, beside cli.MaxFileBytes.
const (
	MaxRows  = 1_000_000
	MaxCells = 5_000_000
)

// Load is a table with a row for each time. A row's values hold until the next row, and the last row ends the load.
type Load struct {
	// Start is the time of the first row. If the file has offsets, they count from the Unix epoch, and Relative is set.
	Start    time.Time
	Relative bool
	// Zone is where times without one are taken to be. It is nil if the times have their own, or are offsets.
	Zone *time.Location
	// Offsets has each row's time after Start. There are at least two, and they increase.
	Offsets []time.Duration
	Columns []*Column
	// Warnings say what may be wrong with the values.
	Warnings []string
}

// Column is one series. Its cells are parsed on demand, so that a column that nothing uses may hold anything.
type Column struct {
	Name string
	// Alias is the name without a Prometheus series' labels, or without a unit in brackets.
	Alias string

	// A column has either cells, or values that need no parsing.
	cells  []string
	parsed []Value
	// place says where a row is in the file.
	place func(row int) string
	// pointMayGroup is set for a kind of file in which 1.234 can be a thousand and more.
	pointMayGroup bool
	// reversed is set if the file has the latest row first.
	reversed       bool
	fromPrometheus bool
}

var (
	errRepeatedTime = errors.New("give each time one row, and each series a column")
	errOutOfOrder   = errors.New("sort the rows by time, and use UTC if the clocks changed")
)

// Read reads a file, or standard input. Times without a zone are in the given one.
func Read(path string, stdin io.Reader, zone *time.Location) (*Load, error) {
	text, err := cli.ReadText(path, stdin)
	if err != nil {
		return nil, err
	}
	parse := func(text []byte) (*Load, error) { return parseCSV(text, zone) }
	start := bytes.TrimSpace(text)
	switch {
	case len(start) == 0:
		return nil, fmt.Errorf("%s is empty", cli.FileName(path))
	case bytes.IndexByte(start, 0) >= 0:
		return nil, fmt.Errorf("%s is not text; save it as CSV in UTF-8", cli.FileName(path))
	case start[0] == '{', start[0] == '[', bytes.Contains(start, []byte(`"resultType"`)):
		parse = parsePrometheus
	}
	l, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cli.FileName(path), err)
	}
	return l, nil
}

// Length is the time from the first row to the last.
func (l *Load) Length() time.Duration { return l.Offsets[len(l.Offsets)-1] }

// Steps returns the median time from one row to the next, and the longest.
func (l *Load) Steps() (median, longest time.Duration) {
	steps := make([]time.Duration, len(l.Offsets)-1)
	for i := range steps {
		steps[i] = l.Offsets[i+1] - l.Offsets[i]
	}
	slices.Sort(steps)
	return steps[(len(steps)-1)/2], steps[len(steps)-1]
}

// newLoad takes rows in the order of their times, or in the reverse of it.
func newLoad(times []time.Time, columns []*Column, place func(row int) string) (*Load, error) {
	if len(times) < 2 {
		return nil, errors.New("a load needs at least two rows, because the last one only says when it ends")
	}
	reversed := times[1].Before(times[0]) && times[len(times)-1].Before(times[0])
	for i := 1; i < len(times); i++ {
		switch {
		case times[i].Equal(times[i-1]):
			return nil, fmt.Errorf("%s has the same time as %s; %w", place(i), place(i-1), errRepeatedTime)
		case times[i].Equal(times[0]):
			return nil, fmt.Errorf("%s starts again at the time of %s, as if there were several series; %w", place(i), place(0), errRepeatedTime)
		case times[i].Before(times[i-1]) != reversed:
			return nil, fmt.Errorf("%s is out of order after %s; %w", place(i), place(i-1), errOutOfOrder)
		}
	}
	if reversed {
		slices.Reverse(times)
	}
	l := &Load{Start: times[0], Offsets: make([]time.Duration, len(times)), Columns: columns}
	for i, t := range times {
		l.Offsets[i] = t.Sub(l.Start)
	}
	for _, c := range columns {
		c.place, c.reversed = place, reversed
	}
	return l, nil
}

func checkSize(rows, columns int) error {
	switch {
	case rows > MaxRows:
		return fmt.Errorf("it has more than the limit of %s rows; export a shorter time, or use a longer step", humanize.Comma(MaxRows))
	case rows*columns > MaxCells:
		return fmt.Errorf("it has more than the limit of %s values; leave out the columns that no metric needs", humanize.Comma(MaxCells))
	default:
		return nil
	}
}
