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

// readMetric reads one custom or external metric, within the limit of each backend that it takes.
func (s *Sync) readMetric(ctx context.Context, q *observe.Query, m *decision.Metric, memory *metricMemory) (r result) {
	f, b := s.fetcher, s.fetcher.custom
	if m.Type == autoscalingv2.ExternalMetricSourceType {
		b = f.external
	}
	within := func(b *backend, last *lastTry, read sources.Query) (decision.Reading, error) {
		r = s.ask(ctx, b, last, read)
		return r.reading, r.err
	}
	adapter := func(ctx context.Context) (decision.Reading, error) { return metricsapi.ReadAdapter(ctx, f.api, q, m) }
	r.reading, r.err = f.sources.Read(ctx, q, m, &memory.source,
		func(read sources.Query) (decision.Reading, error) {
			return within(f.prometheus, &memory.prometheus, read)
		},
		func() (decision.Reading, error) { return within(b, &memory.adapter, adapter) })
	return r
}

// ask sends one query within the backend's limit, and notes how it went in last.
func (s *Sync) ask(wanted context.Context, b *backend, last *lastTry, read sources.Query) (r result) {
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
