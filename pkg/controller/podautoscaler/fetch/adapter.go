package fetch

import (
	"cmp"
	"context"
	"errors"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/internal/sources"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// metricMemory is what the queries for one custom or external metric have shown.
type metricMemory struct {
	adapter, prometheus lastTry
	source              sources.Memory
}

// readMetric asks the metric's source, if it has one, and otherwise or after its failure an adapter.
func (s *Sync) readMetric(ctx context.Context, q *observe.Query, m *decision.Metric, memory *metricMemory) (r result) {
	f, b := s.fetcher, s.fetcher.custom
	if m.Type == autoscalingv2.ExternalMetricSourceType {
		b = f.external
	}
	adapter := func() (decision.Reading, error) {
		r = s.ask(ctx, b, &memory.adapter, func(ctx context.Context) (decision.Reading, error) { return metricsapi.ReadAdapter(ctx, f.api, q, m) })
		return r.reading, r.err
	}
	own := func(ctx context.Context) (decision.Reading, error) {
		return f.sources.Of(m, &memory.source).Read(ctx, q, m)
	}
	switch {
	case m.Source == nil:
		_, _ = adapter()
		return r
	case m.Source.Prometheus != nil:
		r = s.ask(ctx, f.prometheus, &memory.prometheus, own)
	default:
		r.reading, r.err = own(ctx)
	}
	return result{reading: sources.OrElse(r.reading, r.err, adapter), waited: r.waited}
}

// ask sends one query within the backend's limit, and notes how it went in last.
func (s *Sync) ask(wanted context.Context, b *backend, last *lastTry, read func(context.Context) (decision.Reading, error)) (r result) {
	asked, sent := time.Now(), false
	request := throttle.Request{Namespace: s.namespace, Priority: s.priority}
	query := func(ctx context.Context) (err error) {
		r.reading, err = read(ctx)
		return err
	}
	withSlot := func(context.Context) error {
		return b.Do(wanted, request, func(slot context.Context) (err error) {
			sent, r.waited = true, time.Since(asked)
			*last, err = b.send(slot, wanted, s.namespace, *last, query)
			return err
		})
	}
	// One that was given up may only be slow, so it has not failed yet.
	for wanted.Err() == nil && (!sent || errors.Is(r.err, errGivenUp)) {
		if sent = false; !time.Now().Before(request.Expires) {
			request.Expires = time.Now().Add(silenceLimit)
		}
		if last.hung() {
			r.err = b.hung.Do(wanted, request, withSlot)
		} else {
			r.err = withSlot(wanted)
		}
		if !sent && wanted.Err() == nil && b.silent(*last) {
			return result{err: errSilent, waited: time.Since(asked)}
		}
	}
	r.err = cmp.Or(wanted.Err(), r.err)
	return r
}
