// Package why is kubectl hpa why, which explains an HPA's count.
package why

import (
	"context"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
)

type options struct {
	choice  *live.Choice
	manager *cli.Manager
	output  cli.Output
	watch   cli.Watch
	fresh   bool
}

// NewCommand returns kubectl hpa why.
func NewCommand(connection *genericclioptions.ConfigFlags) *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "why [NAME...]",
		Short: "Explain an HPA's count: its metrics, its pods and what limits it",
		Long: `Explain an HPA's count: each metric's value, target and proposal, the pods that count, and what limits the count.

It shows the decision that kube-hpa's controller stored, if that is current. Otherwise it starts with what the
cluster's controller did, by the HPA's status, and works out the arithmetic now by kube-hpa's rules. It then
knows no earlier sync, so it shows a hold only if the HPA's conditions report one. It also says if the count is
refused, if the pods do not come, or if the controller ignores a setting.

A name that both kinds have means both. Write hpa/NAME or khpa/NAME for one, and deploy/NAME for the HPA of a workload.`,
		Example: `  # Explain the HPA "web"
  kubectl hpa why web

  # Decide now, for a manager that has another tolerance
  kubectl hpa why web --fresh --tolerance=0.05

  # Explain it again whenever its decision changes
  kubectl hpa why web --watch

  # Print the decision for a script
  kubectl hpa why web -o json`,
		RunE: func(cmd *cobra.Command, names []string) error {
			o.choice.Names = names
			if err := o.manager.Complete(); err != nil {
				return err
			}
			printer := newPrinter(cmd, o)
			return o.watch.Run(cmd, func(ctx context.Context) error { return o.look(ctx, cmd, printer) })
		},
	}
	o.choice, o.manager = live.NewChoice(cmd, connection), cli.NewManager(cmd.Flags())
	o.output.AddFlag(cmd)
	o.watch.AddFlags(cmd)
	cmd.Flags().BoolVar(&o.fresh, "fresh", false, "Observe and decide now, even if a current decision is stored")
	return cmd
}

// look explains the chosen HPAs as they are now.
func (o *options) look(ctx context.Context, cmd *cobra.Command, printer *printer) error {
	cluster, err := live.Connect(o.choice.Connection, &o.manager.Config, live.DefaultMetricsQPS)
	if err != nil {
		return err
	}
	progress := cli.NewProgress(cmd.ErrOrStderr(), "Reading HPAs", 0)
	defer progress.Stop()
	chosen, err := o.choice.Resolve(ctx, cluster)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	assessor := assess.Assessor{View: assess.Why, Stock: stock.NewPool(ctx, o.manager), Connection: cli.ConnectionFlags(cmd)}
	visit := func(ctx context.Context, namespace *live.Namespace, a *live.Autoscaler) entry {
		e, err := o.explain(ctx, namespace, a, assessor)
		if err != nil {
			return entry{err: err}
		}
		return printer.render(e)
	}
	printer.begin(chosen)
	err = live.Survey(ctx, cluster, chosen, progress, visit, func(e entry) (err error) {
		progress.Above(func() { err = printer.add(e) })
		return err
	})
	if err != nil {
		return err
	}
	progress.Stop()
	return printer.end()
}
