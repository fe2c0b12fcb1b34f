package sources

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/textparse"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/source"
)

// The limits on one pod's page.
const (
	maxPageBytes = 8 << 20
	maxLineBytes = 64 << 10
	maxSeries    = 1000
)

// No error quotes the page, which whoever can read the HPA may have no right to see.
var (
	errPageTooLarge  = fmt.Errorf("its page is larger than the limit of %d MiB", maxPageBytes>>20)
	errLineTooLong   = fmt.Errorf("a line of its page is longer than the limit of %d KiB", maxLineBytes>>10)
	errTooManySeries = fmt.Errorf("more than the limit of %d of its series match", maxSeries)
	errMalformed     = errors.New("its page is not in Prometheus' text format")
	errNoNumber      = errors.New("a series is NaN or infinite")
)

var chunks = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// page is what one pod's page says of the wanted series.
type page struct {
	// values has the series that match, by the hash of their labels.
	values map[uint64]float64
	// named is set if the page knows the metric's name, whether or not a series matches.
	named, counts bool
}

// readPage parses only the lines that have the metric's name, which takes a tenth of the time. It never holds the whole page.
func readPage(body io.Reader, contentType string, wanted *source.Pods) (*page, error) {
	chunk := chunks.Get().(*[16 << 10]byte)
	defer chunks.Put(chunk)
	limited := &io.LimitedReader{R: body, N: maxPageBytes + 1}
	scanner := bufio.NewScanner(limited)
	scanner.Buffer(chunk[:], maxLineBytes)
	scanner.Split(wholeLines)

	p := &page{values: map[uint64]float64{}, counts: wanted.NamedAsCounter()}
	name, symbols := []byte(wanted.Name), labels.NewSymbolTable()
	var lines []byte
	for scanner.Scan() && limited.N > 0 && scanner.Err() == nil {
		lines = appendLinesOf(lines[:0], scanner.Bytes(), name)
		if len(lines) == 0 {
			continue
		}
		parser := textparse.NewPromParser(lines, symbols, false)
		if strings.HasPrefix(contentType, "application/openmetrics-text") {
			parser = textparse.NewOpenMetricsParser(append(lines, "# EOF\n"...), symbols)
		}
		if err := p.add(parser, wanted); err != nil {
			return nil, err
		}
	}
	switch {
	case limited.N == 0:
		return nil, errPageTooLarge
	case errors.Is(scanner.Err(), bufio.ErrTooLong):
		return nil, errLineTooLong
	case scanner.Err() != nil:
		return nil, causeOf(scanner.Err())
	default:
		return p, nil
	}
}

func wholeLines(data []byte, atEOF bool) (advance int, lines []byte, err error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	if atEOF {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// appendLinesOf appends the samples and the type of a metric, and perhaps those of one whose name starts the same.
func appendLinesOf(lines, text, name []byte) []byte {
	for {
		at := bytes.Index(text, name)
		if at < 0 {
			return lines
		}
		start := bytes.LastIndexByte(text[:at], '\n') + 1
		before := bytes.TrimLeft(text[start:at], " \t")
		var line []byte
		line, text, _ = bytes.Cut(text[start:], []byte("\n"))
		if len(before) == 0 || string(before) == "# TYPE " || string(before) == `# TYPE "` || string(before) == `{"` {
			lines = append(append(lines, bytes.TrimSpace(line)...), '\n')
		}
	}
}

func (p *page) add(parser textparse.Parser, wanted *source.Pods) error {
	var series labels.Labels
	differs := func(m *labels.Matcher) bool { return !m.Matches(series.Get(m.Name)) }
	for {
		entry, err := parser.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return errMalformed
		case entry == textparse.EntryType:
			if name, kind := parser.Type(); string(name) == wanted.Name {
				p.named, p.counts = true, kind == model.MetricTypeCounter || p.counts && kind != model.MetricTypeGauge
			}
		case entry == textparse.EntrySeries:
			parser.Labels(&series)
			p.named = p.named || series.Get(model.MetricNameLabel) == wanted.Name
			if slices.ContainsFunc(wanted.Matchers, differs) {
				continue
			}
			_, _, value := parser.Series()
			if math.IsNaN(value) || math.IsInf(value, 0) {
				return errNoNumber
			}
			if p.values[series.Hash()] = value; len(p.values) > maxSeries {
				return errTooManySeries
			}
		}
	}
}

func (p *page) sum() (total float64) {
	for _, value := range p.values {
		total += value
	}
	return total
}

// countsEvents is false for a counter of amounts, such as seconds.
func (p *page) countsEvents() bool {
	total := p.sum()
	return p.counts && total == math.Trunc(total)
}

// increaseSince goes series by series, as Prometheus does: one that falls was reset, and one that is new counts from its next sample.
func (p *page) increaseSince(earlier *page) (total float64) {
	for series, value := range p.values {
		switch before, known := earlier.values[series]; {
		case !known:
		case value < before:
			total += value
		default:
			total += value - before
		}
	}
	return total
}
