// Package why is kubectl hpa why, which explains an HPA's count.
package why

import (
	"context"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
)

type options struct {
	choice  *live.Choice
	manager *cli.Manager
	output  cli.Output
	watch   cli.Watch
	fresh   bool
}

// List is the output for any choice of HPAs but one name.
type List struct {
	Items []Item `json:"items"`
}

// Item is the decision for one HPA.
type Item struct {
	APIVersion string               `json:"apiVersion"`
	Namespace  string               `json:"namespace"`
	Name       string               `json:"name"`
	Decision   *hpav2.ScaleDecision `json:"decision"`
}

// NewCommand returns kubectl hpa why.
func NewCommand(connection *genericclioptions.ConfigFlags) *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "why [NAME...]",
		Short: "Explain an HPA's count: its metrics, its pods and what limits it",
		Long: `Explain an HPA's count: each metric's value, target and proposal, the pods that count, and what limits the count.

It shows the decision that kube-hpa's controller stored, if that is current. Otherwise it observes the
cluster and decides now, as that controller would. It then knows no earlier sync, so it shows a hold only
if the HPA's conditions report one.

A name that both kinds have means both. Write hpa/NAME or khpa/NAME for one.`,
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
	visit := func(ctx context.Context, namespace *live.Namespace, a *live.Autoscaler) entry {
		return printer.render(o.explain(ctx, namespace, a))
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
