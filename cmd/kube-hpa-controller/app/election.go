package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"

	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"

	"github.com/kube-hpa/kube-hpa/cmd/internal/lease"
	"github.com/kube-hpa/kube-hpa/cmd/internal/wiring"
)

// runWhenElected runs the controller while this process holds the lease. When ctx ends, it stops the controller and then
// gives the lease up, so that a standby need not wait for it to expire. Losing the lease is an error.
func (f *flags) runWhenElected(ctx context.Context, controller wiring.Controller, health *leaderelection.HealthzAdaptor) error {
	config := rest.CopyConfig(controller.Writer)
	// The election records its last event after ctx has ended.
	events, err := wiring.StartEvents(context.WithoutCancel(ctx), config, program)
	if err != nil {
		return err
	}
	held := lease.Follow(f.election.ResourceName, &f.election, config, events)
	lock, err := f.newLock(config, held)
	if err != nil {
		return err
	}
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Name: program, Lock: lock, LeaseDuration: f.election.LeaseDuration.Duration,
		RenewDeadline: f.election.RenewDeadline.Duration, RetryPeriod: f.election.RetryPeriod.Duration,
		// The lease learns of both from the election's events.
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(context.Context) {}, OnStoppedLeading: func() {}},
	})
	if err != nil {
		return err
	}
	health.SetLeaderElection(elector)
	controller.Writer = rest.CopyConfig(controller.Writer)
	controller.Writer.Wrap(held.Fence)

	campaign, resign := context.WithCancel(ctx)
	var campaigning sync.WaitGroup
	campaigning.Go(func() { elector.Run(campaign) })
	held.WhileHeld(ctx, func(ctx context.Context) { err = controller.Run(ctx) })
	resign()
	campaigning.Wait()
	if ctx.Err() == nil {
		return cmp.Or(err, errors.New("the leader lease was lost"))
	}
	if err := release(context.WithoutCancel(ctx), lock); err != nil {
		klog.FromContext(ctx).Error(err, "Cannot give up the leader lease, so it will expire")
	}
	return nil
}

func (f *flags) newLock(config *rest.Config, events resourcelock.EventRecorder) (resourcelock.Interface, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	e := f.election
	holder := resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID()), EventRecorder: events}
	return resourcelock.NewFromKubeconfig(e.ResourceLock, e.ResourceNamespace, e.ResourceName, holder, config, e.RenewDeadline.Duration)
}

// release gives up the lease if this process holds it. The elector's ReleaseOnCancel would do so while the controller
// still runs, and after a failed renewal could take the lease from the next leader.
func release(ctx context.Context, lock resourcelock.Interface) error {
	record, _, err := lock.Get(ctx)
	if err != nil || record.HolderIdentity != lock.Identity() {
		return err
	}
	record.HolderIdentity = ""
	return lock.Update(ctx, *record)
}
