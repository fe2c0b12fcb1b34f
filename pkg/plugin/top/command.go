// Package top is kubectl hpa top, which shows the HPAs that need a look first.
package top

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

type options struct {
	choice  *live.Choice
	manager *cli.Manager
	output  cli.Output
	watch   cli.Watch
	fresh   bool
}

// List is the output of top.
type List struct {
	// Items are in order, the worst first.
	Items []Row `json:"items"`
	// Unchecked says what could not be read.
	Unchecked []string `json:"unchecked,omitempty"`
}

// NewCommand returns kubectl hpa top.
func NewCommand(connection *genericclioptions.ConfigFlags) *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "top [NAME...]",
		Short: "List HPAs, worst first, with their load, their count and what is wrong",
		Long: `List HPAs, worst first: the load against its target, the count between its bounds, and the cause in a few words.

STATE has the findings of "kubectl hpa check", and these marks:
  Unreachable  no count can bring the metric to its target
  Flapping     the count keeps going up and down
  Idle         it is at a minimum of 2 or more, far below its target
  Unknown      not everything could be read`,
		Example: `  # Which HPA should I look at?
  kubectl hpa top -A

  # Follow one team's HPAs through an incident
  kubectl hpa top -A -l team=shop --watch`,
		RunE: func(cmd *cobra.Command, names []string) error {
			o.choice.Names = names
			if err := o.manager.Complete(); err != nil {
				return err
			}
			printer := &printer{options: o, out: cmd.OutOrStdout(), errOut: cmd.ErrOrStderr()}
			return o.watch.Run(cmd, func(ctx context.Context) error {
				list, err := o.look(ctx, cmd)
				if err != nil {
					return err
				}
				return printer.print(list)
			})
		},
	}
	o.choice = live.NewChoice(cmd, connection)
	o.manager = cli.NewManager(cmd.Flags())
	o.output.AddFlag(cmd)
	o.watch.AddFlags(cmd)
	cmd.Flags().BoolVar(&o.fresh, "fresh", false, "Ask adapters for their metrics, even if an HPA's status has the values")
	return cmd
}

func (o *options) look(ctx context.Context, cmd *cobra.Command) (*List, error) {
	cluster, err := live.Connect(o.choice.Connection, &o.manager.Config, live.DefaultMetricsQPS)
	if err != nil {
		return nil, err
	}
	progress := cli.NewProgress(cmd.ErrOrStderr(), "Reading HPAs", 0)
	defer progress.Stop()
	chosen, err := o.choice.Resolve(ctx, cluster)
	if err != nil {
		return nil, err
	}
	list, unread := &List{Items: []Row{}}, sets.New(chosen.Unread...)
	err = live.Survey(ctx, cluster, chosen, progress, o.visit, func(row Row) error {
		list.Items = append(list.Items, row)
		unread.Insert(row.unread...)
		return nil
	})
	sortRows(list.Items)
	list.Unchecked = sets.List(unread)
	return list, err
}

func (o *options) visit(ctx context.Context, namespace *live.Namespace, a *live.Autoscaler) Row {
	if assess.NeedsEvents(&a.Status, time.Now()) {
		namespace.ListEventsAhead(ctx, explain.RescaleReason)
	}
	// Only the question to stock can fail, and top does not ask it.
	assessed, _ := assess.Assessor{View: assess.Top}.Assess(ctx, namespace.Observe(ctx, a, o.fresh))
	return newRow(assessed)
}
