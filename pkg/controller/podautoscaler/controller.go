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
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
)

// podsPollInterval is how often an HPA that counts pods looks whether they have been listed yet.
const podsPollInterval = time.Second

// controller keeps an autoscaler for each HPA, and starts their syncs.
type controller struct {
	services *services
	due      *schedule.Queue[*autoscaler]
	running  sync.WaitGroup
	// autoscalers belongs to the goroutine of the HPA informer.
	autoscalers map[types.UID]*autoscaler
}

// Run scales until ctx ends, and returns when all its work has stopped.
func Run(ctx context.Context, clients Clients, options Options) {
	logger := klog.FromContext(ctx)
	logger.Info("Starting HPA controller")
	defer logger.Info("Shutting down HPA controller")
	telemetry.Register()

	c := &controller{due: schedule.NewQueue[*autoscaler](), autoscalers: map[types.UID]*autoscaler{}}
	c.services = startServices(ctx, &c.running, clients, options)
	// HPAs are listed last, so that their claims find their targets, and their first sync is not overdue.
	source := c.services.cache.Relister.Source(clients.HPAs)
	hpas := cache.StartInformer(ctx, &c.running, source, &hpav2.HorizontalPodAutoscaler{}, report.Encode, c.hpaChanged)
	if toolscache.WaitFor(ctx, "", hpas.Synced()) {
		c.due.Run(ctx, func(due []schedule.Due[*autoscaler]) { c.startSyncs(ctx, due) })
	}

	c.running.Wait()
	for _, a := range c.autoscalers {
		a.forget()
	}
}

func (c *controller) hpaChanged(before, after *report.Stored) {
	gone := before != nil && (after == nil || after.UID != before.UID)
	if gone && c.autoscalers[before.UID] != nil {
		c.autoscalers[before.UID].forget()
		delete(c.autoscalers, before.UID)
	}
	if after == nil {
		return
	}
	if a := c.autoscalers[after.UID]; a != nil {
		a.update(before, after)
	} else {
		c.autoscalers[after.UID] = newAutoscaler(c.services, c.due, after)
	}
}

// startSyncs begins all the syncs of one moment before any of them runs, so that they can share their queries.
func (c *controller) startSyncs(ctx context.Context, due []schedule.Due[*autoscaler]) {
	podsListed, nextPoll := c.services.cache.Pods.Listed(), time.Now().Add(podsPollInterval)
	syncs := make([]*syncer, len(due))
	for i, d := range due {
		if !podsListed && d.Item.waitForPods(nextPoll) {
			continue
		}
		syncs[i] = d.Item.begin(ctx, d.At)
	}
	for i, s := range syncs {
		if s != nil {
			a := due[i].Item
			c.running.Go(func() { a.end(s, s.run(ctx)) })
		}
	}
}
