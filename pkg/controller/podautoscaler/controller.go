// Package podautoscaler is the HorizontalPodAutoscaler controller. Each sync observes, decides, writes and reports,
// in a goroutine of its own, so one that waits for an answer keeps no other waiting.
package podautoscaler

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fetch"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
)

// requestTimeout ends a read or write that hangs, as one does behind a dead webhook. Metric queries have their own.
const requestTimeout = 35 * time.Second

type controller struct {
	options Options
	clients Clients

	cache   *cache.Cache
	fetcher *fetch.Fetcher
	writer  *report.Writer
	// Each direction has a pool of its own, so that no scale-up ever waits behind a scale-down.
	scaleUps, scaleDowns *throttle.Pool

	grid    schedule.Grid
	due     *schedule.Queue[*autoscaler]
	running *sync.WaitGroup

	// autoscalers belongs to the goroutine of the HPA informer.
	autoscalers map[types.UID]*autoscaler
}

// Run scales until ctx ends, and returns when all its work has stopped.
func Run(ctx context.Context, clients Clients, options Options) {
	logger := klog.FromContext(ctx)
	logger.Info("Starting HPA controller")
	defer logger.Info("Shutting down HPA controller")
	telemetry.Register()

	c := startController(ctx, clients, options)
	defer func() {
		c.running.Wait()
		for _, a := range c.autoscalers {
			a.forget()
		}
	}()

	// HPAs are listed last, so that their claims find their targets, and their first sync is not overdue.
	if !c.cache.WaitForSync(ctx) {
		return
	}
	hpas := cache.NewInformer(clients.HPAs, &hpav2.HorizontalPodAutoscaler{}, report.Encode, c.hpaChanged)
	hpas.Start(ctx, c.running)
	if toolscache.WaitFor(ctx, "", hpas.Synced()) {
		c.due.Run(ctx, func(due []schedule.Due[*autoscaler]) { c.startSyncs(ctx, due) })
	}
}

// startController starts the pools and the caches.
func startController(ctx context.Context, clients Clients, options Options) *controller {
	c := &controller{
		options: options, clients: clients, running: &sync.WaitGroup{}, autoscalers: map[types.UID]*autoscaler{},
		grid: schedule.Grid{Epoch: time.Now(), Global: options.SyncPeriod}, due: schedule.NewQueue[*autoscaler](),
	}
	start := func(limits throttle.Limits) *throttle.Pool {
		pool := throttle.NewPool(limits)
		c.running.Go(func() { pool.Run(ctx) })
		return pool
	}
	// Each pool has --kube-api-qps of its own, as every client in the manager has.
	limits := func(waiting throttle.Gauge) throttle.Limits {
		return throttle.Limits{Rate: throttle.NewRate(options.APIQPS, options.APIBurst), Slots: 2*options.Workers + 2, Timeout: requestTimeout, Waiting: waiting}
	}
	smallChanges, events := limits(nil), limits(nil)
	smallChanges.Rate, smallChanges.Rest = throttle.NewRate(report.SmallChangeQPS, report.SmallChangeBurst), report.SmallChangeRest
	// One slot keeps events in order. Recording one never blocks.
	events.Slots = 1

	c.scaleUps, c.scaleDowns = start(limits(telemetry.ScaleBacklog)), start(limits(telemetry.ScaleBacklog))
	c.writer = &report.Writer{
		Client: clients.Status, Recorder: clients.Events, Interval: options.SyncPeriod,
		Changes: start(limits(telemetry.StatusBacklog)), SmallChanges: start(smallChanges), Events: start(events),
	}
	c.cache = cache.Start(ctx, c.running, clients.Sources, start(limits(nil)), start(limits(nil)), options.Features.PodLevelResources)
	c.fetcher = fetch.New(clients.Metrics, c.cache.Pods.Count, options.MetricsQPS, options.Workers, start)
	return c
}

func (c *controller) hpaChanged(before, after *report.Stored) {
	if before != nil && c.autoscalers[before.UID] != nil && (after == nil || after.UID != before.UID) {
		c.autoscalers[before.UID].forget()
		delete(c.autoscalers, before.UID)
	}
	if after == nil {
		return
	}
	if a := c.autoscalers[after.UID]; a != nil {
		a.update(after)
	} else {
		c.autoscalers[after.UID] = newAutoscaler(c, after)
	}
}

// startSyncs begins all the syncs of one moment before any of them runs, so that they can share their queries.
func (c *controller) startSyncs(ctx context.Context, due []schedule.Due[*autoscaler]) {
	syncs := make([]*syncer, 0, len(due))
	for _, d := range due {
		if s := d.Item.begin(ctx, d.At); s != nil {
			syncs = append(syncs, s)
		}
	}
	for _, s := range syncs {
		c.running.Go(func() { s.run(ctx) })
	}
}
