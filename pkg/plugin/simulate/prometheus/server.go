// Package prometheus builds the query for the total demand on an HPA's metric, and sends it.
package prometheus

import (
	"context"
	"errors"
	"fmt"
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

// Server is a Prometheus that has loads. It is safe for concurrent use.
type Server struct {
	client *prometheus.Client

	mutex    sync.Mutex
	warnings []string
}

// NewServer sends no request yet.
func NewServer(client *prometheus.Client) *Server { return &Server{client: client} }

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
				return nil, fmt.Errorf("the query gives several series, such as %s and %s; choose one by its labels, or add them up with sum()",
					clean(labels.String()), clean(series.Metric.String()))
			}
			labels = series.Metric
			for _, sample := range series.Values {
				points = append(points, load.Point{Time: sample.Timestamp.Time(), Value: float64(sample.Value)})
			}
		}
	}
	return &Answer{Series: load.Series{Points: points}, Namespace: clean(string(labels["namespace"]))}, nil
}

func (s *Server) queryRange(ctx context.Context, query string, r v1.Range) (model.Matrix, error) {
	return s.matrix(ctx, func(ctx context.Context, api v1.API) (model.Value, v1.Warnings, error) {
		return api.QueryRange(ctx, query, r)
	})
}

type request func(context.Context, v1.API) (model.Value, v1.Warnings, error)

// matrix tries again while the server is busy.
func (s *Server) matrix(ctx context.Context, send request) (model.Matrix, error) {
	for try := 1; ; try++ {
		matrix, err := s.tryOnce(ctx, send)
		refusal, ok := errors.AsType[*prometheus.Error](err)
		busy := ok && (refusal.Status == http.StatusTooManyRequests || refusal.Status == http.StatusServiceUnavailable)
		if !busy || try == maxTries || refusal.RetryAfter > longestPause {
			return matrix, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(max(refusal.RetryAfter, wait.Jitter(firstPause<<(try-1), 0.25))):
		}
	}
}

func (s *Server) tryOnce(ctx context.Context, send request) (model.Matrix, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var value model.Value
	warnings, err := s.client.Call(cli.MaxFileBytes, func(api v1.API) (warnings v1.Warnings, err error) {
		value, warnings, err = send(ctx, api)
		return warnings, err
	})
	if err != nil {
		return nil, err
	}
	s.addWarnings(warnings)
	matrix, ok := value.(model.Matrix)
	if !ok || slices.Contains(matrix, nil) {
		return nil, prometheus.ErrNotPrometheus
	}
	return matrix, nil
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
