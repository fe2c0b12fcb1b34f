package load

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
)

// maxTitleRows is how far down the header is looked for.
const maxTitleRows = 20

var (
	separatorLine = regexp.MustCompile(`(?i)^\s*"?sep=(.)`)
	timeHeader    = regexp.MustCompile(`(?i)^[_@]?(time|time[ _]?stamp|date[ _]?time|date|offset|ts|t)( ?[(\[].*)?$`)
	// A column with such a name has offsets in some unit that is not seconds.
	unitHeader = regexp.MustCompile(`(?i)(^|[^a-z])(ms|millis(econds?)?|min(ute)?s?|h|hours?|days?)($|[^a-z])`)
)

// row is a record that is not blank, with its cells trimmed.
type row struct {
	line  int
	cells []string
}

func (r row) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

type rowReader struct{ *csv.Reader }

func newRowReader(text []byte, separator rune) rowReader {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return rowReader{r}
}

func (r rowReader) next() (row, error) {
	for {
		cells, err := r.Read()
		if err != nil {
			return row{}, err
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if slices.ContainsFunc(cells, isFilled) && !strings.HasPrefix(cells[0], "# ") {
			line, _ := r.FieldPos(0)
			return row{line, cells}, nil
		}
	}
}

func isFilled(cell string) bool { return cell != "" }

// table is a CSV file whose header has been found.
type table struct {
	rowReader
	header []string
	first  row
}

// findTable skips a title, and reports whether the separator gives a table. One without a header has columns without names.
func findTable(text []byte, separator rune) (*table, bool) {
	t := &table{rowReader: newRowReader(text, separator)}
	t.LazyQuotes = true
	for range maxTitleRows {
		r, err := t.next()
		switch {
		case err != nil:
			return nil, false
		case len(r.cells) < 2:
		case slices.ContainsFunc(t.header, timeHeader.MatchString), r.hasValues():
			if t.header == nil {
				t.header = make([]string, len(r.cells))
			}
			// A stray quote among the values would swallow the rows after it.
			t.first, t.LazyQuotes = r, false
			return t, true
		default:
			t.header = r.cells
		}
	}
	return nil, false
}

// hasValues tells a row of the table from a title or a header. It may be a row with a wrong time, which is then reported.
func (r row) hasValues() bool {
	_, err := new(clock).parse(r.cells[0])
	return !slices.ContainsFunc(r.cells, timeHeader.MatchString) && (err == nil || quantity.MatchString(r.cells[1]) && strings.ContainsAny(r.cells[0], "0123456789"))
}

func parseCSV(text []byte) (*Load, error) {
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	// The comma is last, because it may be a decimal sign between the others.
	separators := "\t;|,"
	if match := separatorLine.FindSubmatch(text); match != nil {
		separators = string(match[1])
	}
	for _, separator := range separators {
		if t, found := findTable(text, separator); found {
			return t.read()
		}
	}
	return nil, errors.New("found no table; it needs a header such as time,cpu and then a row for each time, such as 90s,250m")
}

// timeColumns returns the column of the times: the one that is named so, or else the first.
// It is two columns if the date and the time of day are apart.
func (t *table) timeColumns() []int {
	named := func(name string) int {
		return slices.IndexFunc(t.header, func(h string) bool { return strings.EqualFold(h, name) })
	}
	if date, clock := named("date"), named("time"); date >= 0 && clock >= 0 {
		return []int{date, clock}
	}
	return []int{max(0, slices.IndexFunc(t.header, timeHeader.MatchString))}
}

func (t *table) read() (*Load, error) {
	if err := checkSize(2, len(t.header)-1); err != nil {
		return nil, err
	}
	at := t.timeColumns()
	reader := clock{otherUnit: unitHeader.MatchString(t.header[at[0]])}
	var times []time.Time
	var lines []int
	cells := make([][]string, len(t.header))
	for r, err := t.first, error(nil); !errors.Is(err, io.EOF); r, err = t.next() {
		if err == nil {
			err = t.checkRow(r, len(times))
		}
		if err != nil {
			return nil, err
		}
		text := r.cell(at[0])
		if len(at) > 1 {
			text += " " + r.cell(at[1])
		}
		when, err := reader.parse(text)
		if err != nil {
			return nil, fmt.Errorf("line %d: the time %.40q %w", r.line, text, err)
		}
		times, lines = append(times, when), append(lines, r.line)
		for i := range cells {
			cells[i] = append(cells[i], r.cell(i))
		}
	}

	var columns []*Column
	for i, name := range t.header {
		if !slices.Contains(at, i) && (name != "" || slices.ContainsFunc(cells[i], isFilled)) {
			if name == "" {
				name = fmt.Sprint("column ", i+1)
			}
			columns = append(columns, &Column{Name: name, cells: cells[i], pointMayGroup: t.Comma == ';'})
		}
	}
	if len(columns) == 0 {
		return nil, errors.New("it has times, but no column of values")
	}
	l, err := newLoad(times, columns, func(row int) string { return fmt.Sprint("line ", lines[row]) })
	if err == nil {
		l.Relative = reader.kind == offset
	}
	return l, err
}

func (t *table) checkRow(r row, before int) error {
	if len(r.cells) > len(t.header) && slices.ContainsFunc(r.cells[len(t.header):], isFilled) {
		return fmt.Errorf("line %d has %d cells, but the table has %d columns; if a number has a comma in it, write it as 1234.5", r.line, len(r.cells), len(t.header))
	}
	return checkSize(before+1, len(t.header)-1)
}
