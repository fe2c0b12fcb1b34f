package podautoscaler

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fetch"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/history"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/rescale"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

const (
	// requestTimeout ends a read or write that hangs, as one does behind a dead webhook. Metric queries have their own.
	requestTimeout = 35 * time.Second
	// StockQPS is how many targets Kubernetes' own controller reads in a second, on default flags.
	StockQPS = 20
)

// services are what all HPAs share. They know nothing of autoscalers or syncs.
type services struct {
	options   Options
	grid      scaling.Grid
	cache     *cache.Cache
	fetcher   *fetch.Fetcher
	rescaler  *rescale.Writer
	statuses  *report.Writer
	events    *report.EventSink
	histories *history.Store
}

// startServices starts the pools and the caches, which run until ctx ends and are counted in running.
func startServices(ctx context.Context, running *sync.WaitGroup, clients Clients, options Options) *services {
	start := func(limits throttle.Limits) *throttle.Pool {
		pool := throttle.NewPool(limits)
		running.Go(func() { pool.Run(ctx) })
		return pool
	}
	// Each pool has --kube-api-qps of its own, as every client in the manager has.
	limits := func(waiting throttle.Gauge) throttle.Limits {
		return throttle.Limits{Rate: throttle.NewRate(options.APIQPS, options.APIBurst), Slots: 2*options.Workers + 2, Timeout: requestTimeout, Waiting: waiting}
	}
	changes, smallChanges := limits(telemetry.StatusBacklog), limits(nil)
	smallChanges.Rate = throttle.NewRate(report.SmallChangeQPS, report.SmallChangeBurst)
	// A whole group starts at once. If it did not fit in one namespace's share, younger changes of others would take its turn.
	const group = report.SmallChangeQPS * int(report.SmallChangeRest/time.Second)
	smallChanges.Rest, smallChanges.Share, smallChanges.Slots = report.SmallChangeRest, group, group+options.Workers
	// One slot keeps events in order. Recording one never blocks.
	events := limits(nil)
	events.Slots = 1

	// Changes and their retries share one rate.
	statuses := report.Pools{Changes: start(changes), Retries: start(changes), SmallChanges: start(smallChanges)}

	cachedReads := limits(nil)
	cachedReads.Rate = throttle.NewRate(0, 0)
	reads := cache.Reads{
		Uncached: start(limits(nil)), Cached: start(cachedReads), Owners: start(limits(nil)),
		Turns: rate.NewLimiter(min(StockQPS, changes.Rate.Limit()), 1), Period: options.SyncPeriod,
	}

	s := &services{
		options:  options,
		grid:     scaling.Grid{Epoch: time.Now(), Global: options.SyncPeriod},
		cache:    cache.Start(ctx, running, clients.Sources, reads, options.Features.PodLevelResources),
		rescaler: &rescale.Writer{Scales: clients.Scales, Up: start(limits(telemetry.ScaleBacklog)), Down: start(limits(telemetry.ScaleBacklog))},
		statuses: report.NewWriter(statuses, options.SyncPeriod),
		events:   &report.EventSink{Recorder: clients.Events, Pool: start(events)},
	}
	firstReads := limits(nil)
	firstReads.Rate = throttle.NewRate(history.ReadRateFactor*options.APIQPS, options.APIBurst)
	s.histories = &history.Store{Client: clients.Histories, Reads: start(firstReads), Saves: start(limits(nil))}
	queries := fetch.Limits{Stock: fetch.Size{Slots: options.Workers, QPS: float64(options.APIQPS)}, Burst: options.APIBurst, MaxQPS: float64(options.MetricsQPS)}
	s.fetcher = fetch.New(clients.Metrics, &options.Sources, s.cache.Pods.Count, queries, start)
	running.Go(func() { s.statuses.Run(ctx) })
	return s
}
