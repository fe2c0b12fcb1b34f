// Package podautoscaler is the HorizontalPodAutoscaler controller. Each sync observes, decides, acts and reports,
// in a goroutine of its own, so one that waits for an answer keeps no other waiting.
package podautoscaler

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/claims"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/informer"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/metrics"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/ownership"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/pods"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/status"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/target"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
)

type controller struct {
	Options
	clients Clients

	pods    *pods.Cache
	targets *target.Client
	owners  *ownership.Owners
	claims  *claims.Index
	fetcher *metrics.Fetcher
	writer  *status.Writer

	grid schedule.Grid
	due  *schedule.Queue[*autoscaler]
	// workers has a place for each decision that may be computed at once.
	workers chan struct{}
	running sync.WaitGroup

	mu          sync.Mutex
	autoscalers map[types.UID]*autoscaler
}

// Run scales until ctx ends, and returns when all its work has stopped.
func Run(ctx context.Context, clients Clients, options Options) {
	logger := klog.FromContext(ctx)
	logger.Info("Starting HPA controller")
	defer logger.Info("Shutting down HPA controller")
	telemetry.Register()

	c := newController(clients, options)
	defer c.forgetAll()
	defer c.running.Wait()
	c.running.Go(func() { c.writer.Run(ctx, options.Workers) })

	// HPAs are listed last, so that their claims find their targets, and their first sync is not overdue.
	if !cache.WaitFor(ctx, "", append(c.targets.Builtins.Start(ctx, &c.running), c.pods.Start(ctx, &c.running))...) {
		return
	}
	hpas := informer.New(clients.HPAs, &hpav2.HorizontalPodAutoscaler{}, status.Trim, c.hpaChanged)
	if cache.WaitFor(ctx, "", hpas.Start(ctx, &c.running)) {
		c.due.Run(ctx, func(due []schedule.Due[*autoscaler]) { c.start(ctx, due) })
	}
}

func newController(clients Clients, options Options) *controller {
	c := &controller{
		Options:     options,
		clients:     clients,
		pods:        pods.NewCache(clients.Pods, options.Features.PodLevelResources),
		writer:      status.NewWriter(clients.Status, clients.Events, options.SyncPeriod),
		grid:        schedule.Grid{Epoch: time.Now(), Global: options.SyncPeriod},
		due:         schedule.NewQueue[*autoscaler](),
		workers:     make(chan struct{}, options.Workers),
		autoscalers: map[types.UID]*autoscaler{},
	}
	builtins := target.NewBuiltins(clients.Workloads, func(key target.Key, t *target.Target) { c.claims.Observe(key, t) })
	c.claims = claims.NewIndex(builtins.Get)
	c.targets = &target.Client{Builtins: builtins, Mapper: clients.Mapper, Reads: clients.ScaleReads, Writes: clients.ScaleWrites}
	c.owners = ownership.NewOwners(builtins.Owners, clients.Mapper, clients.Owners)
	c.fetcher = metrics.NewFetcher(clients.Metrics, c.pods, options.MetricsQPS, options.Workers)
	return c
}

// start begins the syncs of one moment. Those of one namespace share their queries for resource metrics.
func (c *controller) start(ctx context.Context, due []schedule.Due[*autoscaler]) {
	rounds := map[string]*metrics.Round{}
	syncs := make([]*syncer, 0, len(due))
	for _, d := range due {
		s := c.begin(ctx, d.Item, d.At)
		if s == nil {
			continue
		}
		if namespace := s.record.Ref.Namespace; s.spec.ReadsResources() {
			if rounds[namespace] == nil {
				rounds[namespace] = c.fetcher.NewRound(ctx, namespace)
			}
			s.seat = rounds[namespace].Seat()
		}
		syncs = append(syncs, s)
	}
	for _, s := range syncs {
		c.running.Go(func() { s.run(ctx) })
	}
}

// compute runs work that waits for nothing, when a worker is free.
func (c *controller) compute(work func()) {
	c.workers <- struct{}{}
	defer func() { <-c.workers }()
	work()
}
