package sources

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/source"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/steady"
)

const queryTimeout = 10 * time.Second

// Querier sends an instant query to Prometheus.
type Querier interface {
	Query(ctx context.Context, query string) (answer model.Value, warnings []string, err error)
}

// query reads one metric from Prometheus.
type query struct {
	*Config
	wanted *source.Prometheus
	value  steady.Average
}

func (s *query) Read(ctx context.Context, q *observe.Query, m *decision.Metric) (r decision.Reading, err error) {
	text, scope := s.wanted.Query, ""
	if !slices.Contains(s.Trusted, q.Namespace) {
		if text, err = s.wanted.Within(q.Namespace); err != nil {
			return r, err
		}
		scope = fmt.Sprintf("; it sees only those with %s=%q", source.NamespaceLabel, q.Namespace)
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	answer, warnings, err := s.Prometheus.Query(ctx, text)
	if err != nil {
		return r, err
	}
	total, series, numbers := sumOf(answer)
	switch {
	case series == 0:
		return decision.Reading{Absent: "the Prometheus query returned no series" + scope}, nil
	case series > 1 && m.Object != nil:
		return decision.Reading{Error: fmt.Sprintf("the Prometheus query returned %d series for one object", series)}, nil
	case numbers == 0:
		return decision.Reading{Absent: "the Prometheus query returned no number: the value is NaN, infinite or a histogram"}, nil
	}
	total = s.value.Add(time.Now(), total, steady.OfGauges).Mean()
	r = decision.Reading{Value: milli(total), Partial: numbers < series || len(warnings) > 0}
	if len(warnings) > 0 {
		r.Note = "Prometheus warns: " + plaintext.Clean(slices.Min(warnings), plaintext.ForeignLimit)
	}
	return r, nil
}

// sumOf adds the series that have a number.
func sumOf(answer model.Value) (total float64, series, numbers int) {
	vector, _ := answer.(model.Vector)
	if scalar, ok := answer.(*model.Scalar); ok {
		vector = model.Vector{{Value: scalar.Value}}
	}
	for _, sample := range vector {
		if value := float64(sample.Value); sample.Histogram == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
			total += value
			numbers++
		}
	}
	return total, len(vector), numbers
}
