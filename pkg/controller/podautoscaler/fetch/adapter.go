package fetch

import (
	"cmp"
	"context"
	"errors"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// readAdapter sends the query for one custom or external metric, and notes how it went in last.
func (s *Sync) readAdapter(wanted context.Context, q *observe.Query, m *decision.Metric, last *lastTry) (r result) {
	b, asked, sent := s.fetcher.custom, time.Now(), false
	if m.Type == autoscalingv2.ExternalMetricSourceType {
		b = s.fetcher.external
	}
	request := throttle.Request{Namespace: s.namespace, Priority: s.priority}
	query := func(ctx context.Context) (err error) {
		r.reading, err = metricsapi.ReadAdapter(ctx, s.fetcher.api, q, m)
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
