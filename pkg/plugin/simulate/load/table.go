package load

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	timeHeader   = regexp.MustCompile(`(?i)^[_@]?(time|time[ _]?stamp|date[ _]?time|date|offset|ts|t)( ?[(\[].*)?$`)
	indexHeader  = regexp.MustCompile(`(?i)^(|#|index|idx|id|row|no\.?|nr\.?|n|unnamed: 0)$`)
	seriesHeader = regexp.MustCompile(`(?i)^_*(series|metric|name|field|label|pod|container|instance|host)([ _]?name)?_*$`)
)

// table is the cells of a CSV file, which has at least one row.
type table struct {
	// header has an empty name for each column if the file has none.
	header    []string
	hasHeader bool
	columns   [][]string
	// lines has the line of each row.
	lines     []int
	separator rune
}

func (t *table) place(row int) string { return fmt.Sprint("line ", t.lines[row]) }

func (t *table) name(column int) string {
	if t.header[column] == "" {
		return fmt.Sprint("column ", column+1)
	}
	return t.header[column]
}

func (t *table) load(zone *time.Location) (*Load, error) {
	at := t.timeColumns()
	name := ""
	if t.hasHeader {
		name = t.name(at[0])
	}
	times, kind, err := parseTimes(name, t.joined(at), t.place)
	if err != nil {
		return nil, err
	}
	if kind != zoneless {
		zone = nil
	}
	for i, at := range times {
		if zone != nil {
			times[i] = time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), zone).UTC()
		}
	}
	var columns []*Column
	for i, cells := range t.columns {
		isBlank := t.header[i] == "" && !slices.ContainsFunc(cells, isFilled)
		isIndex := i == 0 && t.startsWithRowNumbers()
		if slices.Contains(at, i) || isBlank || isIndex {
			continue
		}
		columns = append(columns, &Column{Name: t.name(i), Alias: bracketed.ReplaceAllString(t.header[i], ""), cells: cells, pointMayGroup: t.separator == ';'})
	}
	if len(columns) == 0 {
		return nil, errors.New("it has times, but no column of values")
	}
	l, err := newLoad(times, columns, t.place)
	timesRepeat := errors.Is(err, errRepeatedTime) || errors.Is(err, errOutOfOrder)
	if stacked := refuseStackedSeries(columns, timesRepeat); stacked != nil {
		return nil, stacked
	}
	if err != nil {
		return nil, err
	}
	l.Relative, l.Zone = kind == offset, zone
	return l, nil
}

// timeColumns returns the column of the times, or two if the date and the time of day are apart.
func (t *table) timeColumns() []int {
	named := func(name string) int {
		return slices.IndexFunc(t.header, func(h string) bool { return strings.EqualFold(h, name) })
	}
	date, clock := named("date"), named("time")
	if date >= 0 && clock >= 0 {
		return []int{date, clock}
	}
	if i := slices.IndexFunc(t.header, timeHeader.MatchString); i >= 0 {
		return []int{i}
	}
	if _, isOffset := parseOffset(t.columns[0][0]); isOffset {
		return []int{0}
	}
	if i := slices.IndexFunc(t.columns, func(cells []string) bool { return isDate(cells[0]) }); i >= 0 {
		return []int{i}
	}
	if len(t.columns) > 2 && t.startsWithRowNumbers() && t.mayBeTimes(1) {
		return []int{1}
	}
	if i := slices.IndexFunc(t.header, isTimeUnit); i >= 0 && !t.mayBeTimes(0) && startsCount(t.columns[i][0]) {
		return []int{i}
	}
	return []int{0}
}

// isTimeUnit is true for a name such as hours, but not for requests per hour.
func isTimeUnit(name string) bool {
	return len(name) > 1 && len(wordsOf(name)) == 1 && offsetUnit(name) != 0
}

func (t *table) mayBeTimes(column int) bool {
	name := t.header[column]
	return name != "" && (offsetUnit(name) != 0 || slices.ContainsFunc(wordsOf(name), isTimeWord))
}

// startsWithRowNumbers reports whether the first column is an index, such as pandas and R write.
func (t *table) startsWithRowNumbers() bool {
	last := -1
	for _, cell := range t.columns[0] {
		number, err := strconv.Atoi(cell)
		if err != nil || number <= last || number >= minUnixSeconds {
			return false
		}
		last = number
	}
	return indexHeader.MatchString(t.header[0])
}

func (t *table) joined(columns []int) []string {
	cells := slices.Clone(t.columns[columns[0]])
	for _, column := range columns[1:] {
		for row, cell := range t.columns[column] {
			cells[row] += " " + cell
		}
	}
	return cells
}

// refuseStackedSeries finds a column that says which series each row belongs to. Unless times repeat, its name must say so too.
func refuseStackedSeries(columns []*Column, timesRepeat bool) error {
	for _, c := range columns {
		mayNameSeries := timesRepeat || seriesHeader.MatchString(c.Name)
		if !mayNameSeries || !c.IsText() {
			continue
		}
		first := c.cells[0]
		if i := slices.IndexFunc(c.cells, func(cell string) bool { return cell != "" && cell != first }); i >= 0 && first != "" {
			return fmt.Errorf("its rows belong to several series, such as %.40q and %.40q in the column %.40q; "+
				"export one row for each time and one column for each metric (in Grafana, \"Series joined by time\"), and add up pods with sum()", first, c.cells[i], c.Name)
		}
	}
	return nil
}
