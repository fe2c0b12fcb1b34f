package check

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
)

// checked is the outcome for one HPA.
type checked struct {
	findings []Finding
	unread   []string
	err      error
}

func (o *options) checkCluster(cmd *cobra.Command) (*Report, error) {
	if o.metricsQPS < 1 {
		return nil, errors.New("--metrics-qps must be 1 or more")
	}
	cluster, err := live.Connect(o.choice.Connection, &o.manager.Config, o.metricsQPS)
	if err != nil {
		return nil, err
	}
	progress := cli.NewProgress(cmd.ErrOrStderr(), "Checking HPAs", 0)
	defer progress.Stop()
	chosen, err := o.choice.Resolve(cmd.Context(), cluster)
	if err != nil {
		return nil, err
	}
	if !o.fresh && len(o.choice.Names) == 0 {
		cluster.Trust = live.NewTrust(chosen, time.Now())
	}

	report := &Report{Findings: []Finding{}, Unchecked: chosen.Unread, hpas: chosen.Count}
	connection := ConnectionFlags(cmd)
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	controllers := stock.NewPool(ctx, o.manager)
	visit := func(ctx context.Context, namespace *live.Namespace, a *live.Autoscaler) checked {
		observed := namespace.Observe(ctx, a)
		controller := controllers.Get()
		defer controllers.Put(controller)
		findings, err := examine(ctx, observed, controller, connection)
		return checked{findings, observed.Unread, err}
	}
	err = live.Survey(ctx, cluster, chosen, progress, visit, func(c checked) error {
		report.Findings = append(report.Findings, c.findings...)
		report.Unchecked = append(report.Unchecked, c.unread...)
		return c.err
	})
	report.FromStatus = cluster.Trust.Spared()
	return report, err
}

// ConnectionFlags returns the flags that chose the cluster, so that a suggested command does not go to another. Tokens and passwords are left out.
func ConnectionFlags(cmd *cobra.Command) (words []string) {
	for _, name := range []string{"kubeconfig", "context", "cluster", "user", "server"} {
		if flag := cmd.Flag(name); flag.Changed {
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	return words
}
