package app

import (
	"context"
	"slices"
	"sync"

	genericmanager "k8s.io/controller-manager/app"
	managerconfig "k8s.io/controller-manager/config"
	"k8s.io/controller-manager/pkg/leadermigration"
	stock "k8s.io/kubernetes/cmd/kube-controller-manager/app"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app/config"

	"github.com/kube-hpa/kube-hpa/cmd/internal/lease"
	"github.com/kube-hpa/kube-hpa/cmd/internal/wiring"
)

// runManager runs our controller exactly when the manager would have run its own.
func runManager(ctx context.Context, c *config.Config, added *wiring.AddedFlags) error {
	generic := &c.ComponentConfig.Generic
	leaseName, enabled := leaseFor(generic)
	generic.Controllers = slices.Concat([]string{"-" + wiring.ControllerName}, generic.Controllers)
	if !enabled {
		return stock.Run(ctx, c.Complete())
	}

	ours, err := newAutoscaling(c, added)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	if generic.LeaderElection.LeaderElect {
		held := lease.Follow(leaseName, &generic.LeaderElection, c.Kubeconfig, c.EventRecorder)
		c.EventRecorder, ours.fence = held, held.Fence
		running.Go(func() { held.WhileHeld(ctx, ours.run) })
	} else {
		running.Go(func() { ours.run(ctx) })
	}
	return stock.Run(ctx, c.Complete())
}

// leaseFor returns the lease under which this manager runs the HPA controller, and whether it runs it at all.
func leaseFor(generic *managerconfig.GenericControllerManagerConfiguration) (name string, enabled bool) {
	if !genericmanager.IsControllerEnabled(wiring.ControllerName, nil, generic.Controllers) {
		return "", false
	}
	if leadermigration.Enabled(generic) {
		migrator := leadermigration.NewLeaderMigrator(&generic.LeaderMigration, "kube-controller-manager")
		if owner := migrator.FilterFunc(wiring.ControllerName); owner != leadermigration.ControllerNonMigrated {
			return generic.LeaderMigration.LeaderName, owner == leadermigration.ControllerMigrated
		}
	}
	return generic.LeaderElection.ResourceName, true
}
