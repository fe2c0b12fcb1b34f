package load

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// answer is that of /api/v1/query_range. Its data alone is taken too.
type answer struct {
	Error      string
	Data       *answer
	ResultType string
	Result     json.RawMessage
}

type series struct {
	Metric model.Metric
	Values [][2]token
}

// token is a JSON number or string, as it is written.
type token string

func (t *token) UnmarshalJSON(text []byte) error {
	*t = token(strings.Trim(string(text), `"`))
	return nil
}

func decodeSeries(text []byte) ([]series, error) {
	// promtool prints the list of series alone.
	if strings.HasPrefix(strings.TrimSpace(string(text)), "{") {
		a := &answer{}
		if err := json.Unmarshal(text, a); err != nil {
			return nil, err
		}
		switch data := cmp.Or(a.Data, a); {
		case a.Error != "":
			return nil, fmt.Errorf("the query failed: %.200s", a.Error)
		case data.ResultType == "" || data.Result == nil:
			return nil, errors.New("it has no data.resultType and data.result")
		case data.ResultType != "matrix":
			return nil, fmt.Errorf("its result is a %.20s, which has only one time; ask /api/v1/query_range", data.ResultType)
		default:
			text = data.Result
		}
	}
	var all []series
	err := json.Unmarshal(text, &all)
	return all, err
}

// parsePrometheus makes a row of each time that any series has. A series that lacks the time has an empty cell there.
func parsePrometheus(text []byte) (*Load, error) {
	all, err := decodeSeries(text)
	if err != nil {
		return nil, fmt.Errorf("cannot be read as the answer to a Prometheus range query: %w", err)
	}
	var reader clock
	var rows []time.Time
	times := make([][]time.Time, len(all))
	for i, s := range all {
		if err := checkSize(len(s.Values), len(all)); err != nil {
			return nil, err
		}
		for j, point := range s.Values {
			t, err := reader.parse(string(point[0]))
			if err == nil && j > 0 && !t.After(times[i][j-1]) {
				err = errors.New("is not after the one before it")
			}
			if err != nil {
				return nil, fmt.Errorf("series %d, value %d: the time %.40q %w", i+1, j+1, point[0], err)
			}
			times[i] = append(times[i], t)
		}
		rows = append(rows, times[i]...)
	}
	slices.SortFunc(rows, time.Time.Compare)
	if rows = slices.CompactFunc(rows, time.Time.Equal); len(rows) == 0 {
		return nil, errors.New("the query found no values")
	}
	if err := checkSize(len(rows), len(all)); err != nil {
		return nil, err
	}

	columns := make([]*Column, len(all))
	for i, s := range all {
		columns[i] = &Column{Name: s.Metric.String(), Alias: string(s.Metric[model.MetricNameLabel]), cells: make([]string, len(rows))}
		for j, t := range times[i] {
			row, _ := slices.BinarySearchFunc(rows, t, time.Time.Compare)
			columns[i].cells[row] = string(s.Values[j][1])
		}
	}
	l, err := newLoad(rows, columns, func(row int) string { return "at " + rows[row].Format(time.RFC3339) })
	if err == nil {
		l.Relative = reader.kind == offset
	}
	return l, err
}
