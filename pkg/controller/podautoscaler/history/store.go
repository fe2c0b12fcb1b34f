// Package history stores the loads that HPAs learn in order to look ahead. It reads and writes in the background,
// in pools of its own, so that no count and no status waits for it.
package history

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"

	historyv1 "github.com/kube-hpa/api/loadhistory/v1"
	"github.com/kube-hpa/kube-hpa/pkg/apis/loadhistory"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

const (
	// ReadRateFactor multiplies the rate of first reads. On default flags, a new leader has the histories
	// of 30,000 HPAs back well before the scale-down window that it starts with has passed.
	ReadRateFactor = 10
	// maxQueuedSaves bounds the encoded copies in memory when many saves fall due together, as after an outage.
	maxQueuedSaves = 500
	// A controller that stops saves what it can in stopTimeout. The next leader waits for that.
	stopTimeout = time.Second
	stopWorkers = 8
)

// Store is what the keepers of all HPAs share.
type Store struct {
	Client *loadhistory.Client
	// Reads has each HPA's first read. Saves has the saves, and the reads that are tried again.
	Reads, Saves *throttle.Pool

	queuedSaves atomic.Int32
}

// answer is what came of a request.
type answer struct {
	isRead bool
	queued time.Time
	// object has no loads. It is nil if there is none, or with an error.
	object *historyv1.LoadHistory
	err    error
	// loads and damage are those of a read.
	loads  []decision.Load
	damage error
}

// submit runs a request in a pool. The channel gets its answer, even if it panics.
func submit(pool *throttle.Pool, namespace string, a answer, send func(context.Context, *answer) error) <-chan answer {
	answered := make(chan answer, 1)
	a.queued = time.Now()
	pool.Submit(namespace, throttle.Routine.Since(a.queued), func(ctx context.Context) {
		a.err = telemetry.Contain(ctx, func() error { return send(ctx, &a) })
		if a.object != nil {
			a.object.Loads, a.object.ManagedFields = nil, nil
		}
		answered <- a
	})
	return answered
}

func (s *Store) read(pool *throttle.Pool, subject loadhistory.Subject) <-chan answer {
	return submit(pool, subject.Target.Namespace, answer{isRead: true}, func(ctx context.Context, a *answer) (err error) {
		a.object, err = s.Client.Get(ctx, subject)
		if a.object != nil {
			a.loads, a.damage = subject.Decode(a.object)
		}
		return err
	})
}

func (s *Store) save(object *historyv1.LoadHistory) <-chan answer {
	s.queuedSaves.Add(1)
	return submit(s.Saves, object.Namespace, answer{}, func(ctx context.Context, a *answer) (err error) {
		defer s.queuedSaves.Add(-1)
		a.object, err = s.Client.Save(ctx, object)
		return err
	})
}

func (s *Store) hasRoom() bool { return s.queuedSaves.Load() < maxQueuedSaves }

// SaveBeforeStop saves as many histories as it has time for, those first that have waited longest.
// ctx may have ended, and no sync may be running.
func (s *Store) SaveBeforeStop(ctx context.Context, keepers []*Keeper) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	slices.SortFunc(keepers, func(a, b *Keeper) int { return a.saveAt.Compare(b.saveAt) })
	var saves errgroup.Group
	saves.SetLimit(stopWorkers)
	for _, k := range keepers {
		if ctx.Err() != nil {
			break
		}
		k.catchUp(time.Now())
		if k.canSave() {
			saves.Go(func() error {
				_, err := s.Client.Save(ctx, k.encode())
				return err
			})
		}
	}
	if err := saves.Wait(); err != nil {
		klog.FromContext(ctx).Info("Some load histories were not saved before stopping, and lack up to an hour", "err", err)
	}
}
