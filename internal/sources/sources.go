// Package sources reads the metrics that an HPA takes from its pods' own pages or from Prometheus, with no adapter.
package sources

import (
	"cmp"
	"context"
	"errors"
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

// Of returns the source of a metric that has one.
func (c *Config) Of(m *decision.Metric, memory *Memory) Source {
	if memory.id != m.Source.ID {
		*memory = Memory{m.Source.ID, c.open(m.Source)}
	}
	return memory.source
}

// OrElse returns what a source has read. If that is of no use it asks an adapter, which may serve the same name.
func OrElse(own decision.Reading, err error, adapter func() (decision.Reading, error)) decision.Reading {
	if err != nil {
		own = decision.Reading{Error: "unable to fetch metrics from Prometheus: " + plaintext.Error(err)}
	}
	failure := cmp.Or(own.Error, own.Absent)
	if failure == "" || errors.Is(err, context.Canceled) {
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
