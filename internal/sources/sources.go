// Package sources reads the metrics that an HPA takes from its pods' own pages or from Prometheus, with no adapter.
package sources

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/source"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Source gives the samples of one metric of one HPA. It has no lock.
type Source interface {
	// Read returns an error only if its server has failed.
	Read(ctx context.Context, q *observe.Query, m *decision.Metric) (decision.Reading, error)
}

// Config is what the admin allows. The zero value allows nothing.
type Config struct {
	Pods       http.RoundTripper
	Prometheus Querier
	// Trusted are the namespaces whose queries see every series.
	Trusted []string
}

// open is the table of sources.
func (c *Config) open(s *source.Source) Source {
	switch {
	case s.Pods != nil && c.Pods != nil:
		return &pods{transport: c.Pods, wanted: s.Pods}
	case s.Pods != nil:
		return off("the controller reads no pods, since --" + ReadPodsFlag + " is off")
	case c.Prometheus != nil:
		return &query{Config: c, wanted: s.Prometheus}
	default:
		return off("the controller has no --prometheus-url")
	}
}

// ReadPodsFlag is the controller's flag that sets Config.Pods.
const ReadPodsFlag = "horizontal-pod-autoscaler-read-pods"

type off string

func (o off) Read(context.Context, *observe.Query, *decision.Metric) (decision.Reading, error) {
	return decision.Reading{Error: string(o)}, nil
}

// Memory keeps a source from sync to sync, and across the edits that leave it alone.
type Memory struct {
	id     string
	source Source
}

// Query sends one query.
type Query func(context.Context) (decision.Reading, error)

// Read asks the metric's source, if it has one. If not, or if that is of no use, it asks an adapter, which may serve the same name.
// A query to Prometheus goes through limited. The error is that of an adapter that was the only one to ask.
func (c *Config) Read(ctx context.Context, q *observe.Query, m *decision.Metric, memory *Memory,
	limited func(Query) (decision.Reading, error), adapter func() (decision.Reading, error),
) (decision.Reading, error) {
	if m.Source == nil {
		return adapter()
	}
	if memory.id != m.Source.ID {
		*memory = Memory{m.Source.ID, c.open(m.Source)}
	}
	read := func(ctx context.Context) (decision.Reading, error) { return memory.source.Read(ctx, q, m) }
	if m.Source.Pods != nil {
		limited = func(read Query) (decision.Reading, error) { return read(ctx) }
	}
	own, err := limited(read)
	if ctx.Err() != nil {
		return own, ctx.Err()
	}
	return orElse(own, err, adapter), nil
}

func orElse(own decision.Reading, err error, adapter func() (decision.Reading, error)) decision.Reading {
	if err != nil {
		own = decision.Reading{Error: "unable to fetch metrics from Prometheus: " + plaintext.Error(err)}
	}
	failure := cmp.Or(own.Error, own.Absent)
	if failure == "" {
		return own
	}
	other, err := adapter()
	if err != nil || other.Absent != "" {
		return own
	}
	other.Note = "the value is from an adapter, because " + failure
	return other
}

// milli rounds to thousandths. A sum that has overflowed is as large as any.
func milli(value float64) exact.Int {
	if math.Abs(value) < 1e15 {
		return exact.Of(int64(math.Round(value * 1000)))
	}
	if math.IsNaN(value) {
		value = math.Inf(1)
	}
	return exact.Milli(resource.MustParse(strconv.FormatFloat(max(-1e30, min(value, 1e30)), 'f', 0, 64)))
}
