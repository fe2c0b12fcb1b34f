package load

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
)

var (
	errOtherJSON = errors.New("it is JSON, but not the answer to a Prometheus range query; save it as CSV, with a column of times and one for each metric")
	// nullValue is what a script may put for NaN. A model.SamplePair would take it for 0.
	nullValue = regexp.MustCompile(`,\s*null\s*\]`)
)

// answer is that of /api/v1/query_range. Its data alone is taken too.
type answer struct {
	Error      string
	Warnings   []string
	Data       *answer
	ResultType string
	Result     json.RawMessage
}

// unwrap returns the list of series, which is all that promtool prints.
func unwrap(text []byte) (result []byte, warnings []string, err error) {
	if text[0] == '[' {
		return text, nil, nil
	}
	var a answer
	var otherType *json.UnmarshalTypeError
	if err := json.Unmarshal(text, &a); errors.As(err, &otherType) {
		return nil, nil, errOtherJSON
	} else if err != nil {
		return nil, nil, unreadable(err)
	}
	data := cmp.Or(a.Data, &a)
	switch {
	case a.Error != "":
		return nil, nil, fmt.Errorf("the query failed: %.200s", a.Error)
	case data.ResultType == "" || data.Result == nil:
		return nil, nil, errOtherJSON
	case data.ResultType != model.ValMatrix.String():
		return nil, nil, fmt.Errorf("its result is a %.20s, which has only one time; ask /api/v1/query_range", data.ResultType)
	default:
		return data.Result, a.Warnings, nil
	}
}

func unreadable(err error) error {
	return fmt.Errorf("cannot be read as the answer to a Prometheus range query: %w", err)
}

func decodeMatrix(result []byte) (model.Matrix, error) {
	if bytes.Contains(result, []byte("null")) {
		result = nullValue.ReplaceAll(result, []byte(`,"NaN"]`))
	}
	var matrix model.Matrix
	if err := json.Unmarshal(result, &matrix); err != nil {
		return nil, unreadable(err)
	}
	for i, series := range matrix {
		switch {
		case series == nil, series.Metric == nil && series.Values == nil:
			return nil, errOtherJSON
		case len(series.Histograms) > 0:
			return nil, fmt.Errorf("series %d is a histogram; ask for a number, as with histogram_count(rate(...))", i+1)
		case series.Values == nil:
			return nil, fmt.Errorf("series %d has no list of values; ask /api/v1/query_range", i+1)
		}
	}
	return matrix, nil
}

// timesOf returns each time that any series has, in order.
func timesOf(matrix model.Matrix) ([]model.Time, error) {
	var times []model.Time
	for i, series := range matrix {
		for j, sample := range series.Values {
			if j > 0 && sample.Timestamp <= series.Values[j-1].Timestamp {
				return nil, fmt.Errorf("series %d, value %d: the time %s is not after the one before it", i+1, j+1, sample.Timestamp)
			}
			times = append(times, sample.Timestamp)
		}
	}
	slices.Sort(times)
	times = slices.Compact(times)
	switch {
	case len(times) == 0:
		return nil, errors.New("the query found no values")
	case times[len(times)-1].Unix() >= maxUnixSeconds:
		return nil, fmt.Errorf("the time %s is not Unix seconds, as those of Prometheus are", times[len(times)-1])
	default:
		return times, checkSize(len(times), len(matrix))
	}
}

// parsePrometheus makes a row of each time that any series has. A series that lacks the time has an empty cell there.
func parsePrometheus(text []byte) (*Load, error) {
	result, warnings, err := unwrap(bytes.TrimSpace(text))
	if err != nil {
		return nil, err
	}
	matrix, err := decodeMatrix(result)
	if err != nil {
		return nil, err
	}
	rows, err := timesOf(matrix)
	if err != nil {
		return nil, err
	}

	for i, warning := range warnings {
		warnings[i] = "Prometheus warned: " + warning
	}
	var columns []*Column
	for _, series := range matrix {
		cells, infinite := make([]string, len(rows)), 0
		for _, sample := range series.Values {
			if math.IsInf(float64(sample.Value), 0) {
				infinite++
				continue
			}
			row, _ := slices.BinarySearch(rows, sample.Timestamp)
			cells[row] = strconv.FormatFloat(float64(sample.Value), 'g', -1, 64)
		}
		if infinite > 0 {
			warnings = append(warnings, unusableNote(series.Metric.String(), infinite))
		}
		columns = append(columns, &Column{Name: series.Metric.String(), Alias: string(series.Metric[model.MetricNameLabel]), cells: cells, fromPrometheus: true})
	}
	times := make([]time.Time, len(rows))
	for i, row := range rows {
		times[i] = row.Time().UTC()
	}
	l, err := newLoad(times, columns, func(row int) string { return "at " + times[row].Format(time.RFC3339) })
	if err != nil {
		return nil, err
	}
	l.Relative = rows[0].Unix() < minUnixSeconds
	l.Warnings = warnings
	return l, nil
}
