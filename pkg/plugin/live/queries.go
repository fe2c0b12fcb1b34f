package live

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/metrics/pkg/apis/custom_metrics"
	"k8s.io/metrics/pkg/apis/external_metrics"
	"k8s.io/metrics/pkg/apis/metrics"
)

const (
	queryTimeout = 10 * time.Second
	// querySlots is the most queries that wait for one API. Each holds a seat in the API server while it does.
	querySlots = 32
	// giveUpAfter is the number of timeouts after which an API that has never answered is asked no more.
	giveUpAfter = 8
)

// queries limits what is sent to the three metrics APIs.
type queries struct{ resource, custom, external *queue }

// queue is the way to one metrics API.
type queue struct {
	api string
	// absent reports whether the cluster has no such API.
	absent func() bool
	// rate is shared by the three APIs.
	rate     *rate.Limiter
	slots    *semaphore.Weighted
	answered atomic.Bool
	timeouts atomic.Int32
}

func newQueries(qps int, served *servedAPIs) *queries {
	limit := rate.NewLimiter(rate.Limit(qps), qps)
	to := func(api, group string) *queue {
		absent := sync.OnceValue(func() bool { return served.lacks(group) })
		return &queue{api: api, absent: absent, rate: limit, slots: semaphore.NewWeighted(querySlots)}
	}
	return &queries{to("resource", metrics.GroupName), to("custom", custom_metrics.GroupName), to("external", external_metrics.GroupName)}
}

// query sends a query when its turn has come. A failure that the manager need not share is an *UnreadError.
func query[Answer any](ctx context.Context, q *queue, ask func(context.Context) (Answer, error)) (none Answer, err error) {
	if err := q.slots.Acquire(ctx, 1); err != nil {
		return none, err
	}
	defer q.slots.Release(1)
	if !q.answered.Load() && q.timeouts.Load() >= giveUpAfter {
		return none, q.tooSlow()
	}
	if err := q.rate.Wait(ctx); err != nil {
		return none, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	answer, err := ask(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		q.timeouts.Add(1)
		return none, q.tooSlow()
	}
	q.answered.Store(true)
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		return none, &UnreadError{Forbidden, err}
	}
	if err != nil && q.absent() {
		return none, &NotServedError{err}
	}
	return answer, err
}

func (q *queue) tooSlow() error {
	return &UnreadError{Slow, fmt.Errorf("the %s metrics API does not answer within the %s that the plugin waits", q.api, queryTimeout)}
}
