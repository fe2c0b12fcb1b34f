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

	"github.com/dustin/go-humanize"
)

const (
	// maxTitleRows is how far down the header is looked for.
	maxTitleRows = 20
	maxColumns   = 10_000
)

var separatorLine = regexp.MustCompile(`(?i)^\s*"?sep=(.)`)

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
	r.Comma = separator
	r.FieldsPerRecord = -1
	r.TrimLeadingSpace = separator != '\t'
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

// findHeader skips a title, and reports whether the separator gives a table. The header is nil if the table has none.
func (r rowReader) findHeader() (header []string, first row, found bool) {
	r.LazyQuotes = true
	// A stray quote among the values would swallow the rows after it.
	defer func() { r.LazyQuotes = false }()
	for range maxTitleRows {
		next, err := r.next()
		switch {
		case err != nil:
			return nil, row{}, false
		case len(next.cells) < 2:
		case slices.ContainsFunc(header, timeHeader.MatchString), next.hasValues():
			return header, next, true
		case slices.ContainsFunc(header, isTimeUnit) && !slices.ContainsFunc(next.cells, timeHeader.MatchString):
			return header, next, true
		default:
			header = next.cells
		}
	}
	return nil, row{}, false
}

// hasValues tells a row of the table from a title or a header. It may be a row with a wrong time, which is then reported.
func (r row) hasValues() bool {
	first := r.cells[0]
	switch {
	case slices.ContainsFunc(r.cells, timeHeader.MatchString):
		return false
	case startsCount(first), plainNumber.MatchString(first), isDate(first):
		return true
	case strings.ContainsAny(first, digits) && quantity.MatchString(r.cells[1]):
		return true
	default:
		return isDate(r.cells[1]) && quantity.MatchString(r.cell(2))
	}
}

func parseCSV(text []byte, zone *time.Location) (*Load, error) {
	// The comma is last, because it may be a decimal sign between the others.
	separators := "\t;|,"
	if match := separatorLine.FindSubmatch(text); match != nil {
		separators = string(match[1])
	}
	for _, separator := range separators {
		rows := newRowReader(text, separator)
		header, first, found := rows.findHeader()
		if !found {
			continue
		}
		t, err := rows.readTable(header, first)
		if err != nil {
			return nil, err
		}
		return t.load(zone)
	}
	return nil, errors.New("found no table; it needs a header such as time,cpu and then a row for each time, such as 90s,250m")
}

func (r rowReader) readTable(header []string, next row) (*table, error) {
	t := &table{header: header, hasHeader: header != nil, separator: r.Comma}
	if !t.hasHeader {
		t.header = make([]string, len(next.cells))
	}
	width := len(t.header)
	if width > maxColumns {
		return nil, fmt.Errorf("it has more than the limit of %s columns; give each time a row, and each metric a column", humanize.Comma(maxColumns))
	}
	t.columns = make([][]string, width)
	for {
		if len(next.cells) > width && slices.ContainsFunc(next.cells[width:], isFilled) {
			return nil, fmt.Errorf("line %d has %d cells, but the table has %d columns; if a number has a comma in it, write it as 1234.5", next.line, len(next.cells), width)
		}
		if err := checkSize(len(t.lines)+1, width-1); err != nil {
			return nil, err
		}
		t.lines = append(t.lines, next.line)
		for i := range t.columns {
			t.columns[i] = append(t.columns[i], next.cell(i))
		}
		var err error
		next, err = r.next()
		if errors.Is(err, io.EOF) {
			return t, nil
		}
		if err != nil {
			return nil, err
		}
	}
}
