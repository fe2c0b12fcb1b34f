// Package podautoscaler is the HorizontalPodAutoscaler controller. Each sync observes, decides, writes and reports,
// in a goroutine of its own, so one that waits for an answer keeps no other waiting.
package podautoscaler

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
)

const (
	// podsPollInterval is how often an HPA that counts pods looks whether they have been listed yet.
	podsPollInterval = time.Second
	// Of the syncs that fall due together, waveSize start at a time. The next wave waits for them, at most for waveTimeout,
	// and less where the waves would together take longer than allWavesTimeout.
	waveSize        = 1000
	waveTimeout     = 250 * time.Millisecond
	allWavesTimeout = 2500 * time.Millisecond
)

// controller keeps an autoscaler for each HPA, and starts their syncs.
type controller struct {
	services *services
	due      *schedule.Queue[*autoscaler]
	running  sync.WaitGroup
	// autoscalers belongs to the Feed.
	autoscalers map[types.UID]*autoscaler
	// deleted keeps each autoscaler by name for a period, in case its HPA is only being replaced.
	deleted *utilcache.Expiring
}

// Run scales until ctx ends, and returns when all its work has stopped.
func Run(ctx context.Context, clients Clients, options Options) {
	logger := klog.FromContext(ctx)
	logger.Info("Starting HPA controller")
	defer logger.Info("Shutting down HPA controller")
	telemetry.Register()

	c := &controller{due: schedule.NewQueue[*autoscaler](), autoscalers: map[types.UID]*autoscaler{}, deleted: utilcache.NewExpiring()}
	c.services = startServices(ctx, &c.running, clients, options)
	// HPAs are listed last, so that their claims find their targets, and their first sync is not overdue.
	clients.HPAs(ctx, &c.running, c.hpaChanged)
	if ctx.Err() == nil {
		telemetry.Listed()
		options.OnListed()
		c.due.Run(ctx, func(due []schedule.Due[*autoscaler]) {
			if len(due) <= waveSize {
				c.startSyncs(ctx, due)
			} else {
				c.running.Go(func() { c.startInWaves(ctx, due) })
			}
		})
	}

	c.running.Wait()
	c.saveLoads(ctx)
	for _, a := range c.autoscalers {
		a.forget()
	}
}

func (c *controller) hpaChanged(kind *Kind, before, after *report.Stored) {
	gone := before != nil && (after == nil || after.UID != before.UID)
	if gone && c.autoscalers[before.UID] != nil {
		c.autoscalers[before.UID].forget()
		c.deleted.Set(toolscache.NewObjectName(before.Namespace, before.Name), c.autoscalers[before.UID], c.services.options.SyncPeriod)
		delete(c.autoscalers, before.UID)
	}
	if after == nil {
		return
	}
	if a := c.autoscalers[after.UID]; a != nil {
		a.update(before, after)
		return
	}
	deleted, _ := c.deleted.Get(toolscache.NewObjectName(after.Namespace, after.Name))
	replaced, _ := deleted.(*autoscaler)
	due := time.Now()
	if gone && replaced != nil && c.services.options.Settings(before.Decode(), due).Describes(after.Decode()) {
		// Only the UID is new, as after a restore of etcd. Stock keeps its time then too.
		due = replaced.nextDue()
	}
	c.autoscalers[after.UID] = newAutoscaler(c.services, c.due, kind, after, replaced, due)
}

// startInWaves keeps a new leader, for which every HPA is due, from holding the memory of all their syncs at once.
func (c *controller) startInWaves(ctx context.Context, due []schedule.Due[*autoscaler]) {
	slices.SortStableFunc(due, func(a, b schedule.Due[*autoscaler]) int {
		return strings.Compare(a.Item.hpa.Namespace, b.Item.hpa.Namespace)
	})
	timeout := min(waveTimeout, allWavesTimeout*waveSize/time.Duration(len(due)))
	for wave := range slices.Chunk(due, waveSize) {
		select {
		case <-c.startSyncs(ctx, wave):
		case <-time.After(timeout):
		case <-ctx.Done():
			return
		}
	}
}

// startSyncs begins all the syncs before any of them runs, so that they can share their queries.
// The channel is closed when they have ended.
func (c *controller) startSyncs(ctx context.Context, due []schedule.Due[*autoscaler]) <-chan struct{} {
	podsListed, nextPoll := c.services.cache.Pods.Listed(), time.Now().Add(podsPollInterval)
	syncs := make([]*syncer, len(due))
	for i, d := range due {
		if !podsListed && d.Item.waitForPods(nextPoll) {
			continue
		}
		syncs[i] = d.Item.begin(ctx, d.At)
	}
	var started sync.WaitGroup
	for i, s := range syncs {
		if s != nil {
			a := due[i].Item
			started.Go(func() { a.end(s, s.run(ctx)) })
		}
	}
	ended := make(chan struct{})
	c.running.Go(func() {
		started.Wait()
		close(ended)
	})
	return ended
}
