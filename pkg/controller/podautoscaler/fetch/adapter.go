package fetch

import (
	"context"
	"errors"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// adapterQuery is one sync's query for one custom or external metric.
type adapterQuery struct {
	api      metricsapi.API
	lanes    *adapterLanes
	priority throttle.Priority
	query    *observe.Query
	metric   *decision.Metric
	// speed is how the query went when it was last sent, in this sync or an earlier one.
	speed *speed
}

// adapterLanes has a lane for each speed, so that no query waits behind slower ones.
type adapterLanes [hung + 1]*lane

// read sends the query in the lane of its speed. One that is canceled in the quick lane is sent again in the hung one.
func (a adapterQuery) read(ctx context.Context) result {
	r := a.send(ctx)
	if errors.Is(r.err, throttle.ErrTooSlow) {
		waited := r.waited
		r = a.send(ctx)
		r.waited += waited
	}
	return r
}

func (a adapterQuery) send(ctx context.Context) (r result) {
	lane, asked := a.lanes[*a.speed], time.Now()
	cancelable := *a.speed == quick
	var sent time.Time
	query := func(ctx context.Context) (err error) {
		r.reading, err = metricsapi.ReadAdapter(ctx, a.api, a.query, a.metric)
		return err
	}
	ask := func(ctx context.Context) error {
		sent = time.Now()
		if cancelable {
			return lane.SendUnlessSlow(ctx, slowAfter, query)
		}
		return query(ctx)
	}
	for sent.IsZero() {
		request := throttle.Request{Namespace: a.query.Namespace, Priority: a.priority, Expires: time.Now().Add(silenceLimit)}
		r.err = lane.Do(ctx, request, ask)
		if ctx.Err() != nil {
			// A query that its sync gave up shows nothing about the adapter.
			return result{err: ctx.Err()}
		}
		// Canceled queries do not show that an adapter is silent: it may only be slow.
		if sent.IsZero() && !cancelable && lane.silent() {
			return result{err: errSilent, waited: time.Since(asked)}
		}
	}
	r.waited = sent.Sub(asked)
	*a.speed = speedOf(time.Since(sent), r.err)
	lane.note(*a.speed)
	return r
}
