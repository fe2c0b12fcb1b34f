// Package prometheus builds the query for the total demand on an HPA's metric, and sends it.
package prometheus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/internal/prometheus"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
)

const (
	// pointsPerRequest is well below Prometheus' limit of 11,000, so that thousands of pods stay within its limit on samples too.
	pointsPerRequest = 1440
	// requestTimeout is a little longer than Prometheus' own, whose error says more.
	requestTimeout = 130 * time.Second
	maxWarnings    = 5
	// A busy server gets that many tries, with pauses that double, or that it names.
	maxTries                 = 6
	firstPause, longestPause = 500 * time.Millisecond, time.Minute
)

// ErrSeveralSeries is for a query that does not give one total.
var ErrSeveralSeries = errors.New("the query gives several series")

// Server is a Prometheus that has loads. It is safe for concurrent use.
type Server struct {
	client *prometheus.Client
	// span and matchers apply to the queries that are built.
	span     v1.Range
	matchers []string

	// names has the labels of each metric.
	names    once[string, labelNames]
	counters once[string, bool]
	jobs     once[struct{}, jobs]

	mutex    sync.Mutex
	warnings []string
}

// NewServer sends no request yet. The queries that it builds are for that span, and for the series that have those labels.
func NewServer(client *prometheus.Client, span v1.Range, labels map[string]string) (*Server, error) {
	s := &Server{client: client, span: span}
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if err := checkLabel(name); err != nil {
			return nil, err
		}
		s.matchers = append(s.matchers, matcher(name, "=", labels[name]))
	}
	return s, nil
}

// Warnings returns the first few that differ, of those that came with the answers.
func (s *Server) Warnings() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.warnings)
}

// Answer is the one series that a query gives. It has no points if there is none.
type Answer struct {
	load.Series
	// Namespace is the series' label, which may be empty.
	Namespace string
}

// Fetch asks for a long range in parts.
func (s *Server) Fetch(ctx context.Context, query string, whole v1.Range) (*Answer, error) {
	var points []load.Point
	var labels model.Metric
	for start := whole.Start; !start.After(whole.End); start = start.Add(pointsPerRequest * whole.Step) {
		part := v1.Range{Start: start, End: start.Add((pointsPerRequest - 1) * whole.Step), Step: whole.Step}
		if part.End.After(whole.End) {
			part.End = whole.End
		}
		matrix, err := s.queryRange(ctx, query, part)
		if err != nil {
			return nil, err
		}
		for _, series := range matrix {
			switch {
			case len(series.Histograms) > 0:
				return nil, errors.New("the query gives a histogram; ask for a number, as with histogram_count(rate(...))")
			case len(points) > 0 && !series.Metric.Equal(labels):
				return nil, fmt.Errorf("%w, such as %s and %s", ErrSeveralSeries, clean(labels.String()), clean(series.Metric.String()))
			}
			labels = series.Metric
			for _, sample := range series.Values {
				points = append(points, load.Point{Time: sample.Timestamp.Time(), Value: float64(sample.Value)})
			}
		}
	}
	return &Answer{Series: load.Series{Points: points}, Namespace: namespaceOf(labels)}, nil
}

// namespaceOf prefers exported_namespace, beside which namespace is the exporter's own.
func namespaceOf(labels model.Metric) string {
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if spells(string(name), "namespace") {
			return clean(string(labels[name]))
		}
	}
	return ""
}

func (s *Server) queryRange(ctx context.Context, query string, r v1.Range) (model.Matrix, error) {
	return s.matrix(ctx, func(ctx context.Context, api v1.API) (model.Value, v1.Warnings, error) {
		return api.QueryRange(ctx, query, r)
	})
}

func (s *Server) matrix(ctx context.Context, query func(context.Context, v1.API) (model.Value, v1.Warnings, error)) (model.Matrix, error) {
	var value model.Value
	err := s.call(ctx, func(ctx context.Context, api v1.API) (warnings v1.Warnings, err error) {
		value, warnings, err = query(ctx, api)
		return warnings, err
	})
	if err != nil {
		return nil, err
	}
	matrix, ok := value.(model.Matrix)
	if !ok || slices.Contains(matrix, nil) {
		return nil, prometheus.ErrNotPrometheus
	}
	return matrix, nil
}

// call tries again while the server is busy.
func (s *Server) call(ctx context.Context, send func(context.Context, v1.API) (v1.Warnings, error)) error {
	for try := 1; ; try++ {
		warnings, err := s.client.Call(cli.MaxFileBytes, func(api v1.API) (v1.Warnings, error) {
			ctx, cancel := context.WithTimeout(ctx, requestTimeout)
			defer cancel()
			return send(ctx, api)
		})
		s.addWarnings(warnings)
		refusal, ok := errors.AsType[*prometheus.Error](err)
		busy := ok && (refusal.Status == http.StatusTooManyRequests || refusal.Status == http.StatusServiceUnavailable)
		if !busy || try == maxTries || refusal.RetryAfter > longestPause {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(max(refusal.RetryAfter, wait.Jitter(firstPause<<(try-1), 0.25))):
		}
	}
}

func (s *Server) addWarnings(warnings []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, warning := range warnings {
		if len(s.warnings) < maxWarnings && !slices.Contains(s.warnings, warning) {
			s.warnings = append(s.warnings, warning)
		}
	}
}

func clean(text string) string { return plaintext.Clean(text, plaintext.ForeignLimit) }
