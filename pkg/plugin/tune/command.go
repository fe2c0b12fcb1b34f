// Package tune is kubectl hpa tune, which searches for a better HPA by replaying a load through variants of it.
package tune

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/chart"
)

type options struct {
	input  *simulate.Input
	goal   goal
	output cli.Output
	plot   chart.File
}

// NewCommand returns kubectl hpa tune.
func NewCommand(connection *genericclioptions.ConfigFlags) *cobra.Command {
	o := &options{goal: leastOverload}
	cmd := &cobra.Command{
		Use:   "tune [NAME] [-f FILE] [--load FILE | --prometheus URL]",
		Short: "Find a better target and behavior for an HPA, from its past load",
		Long: `Find a better target and behavior for an HPA, from its past load. It searches the targets, windows,
tolerances, policies and looking ahead for the least overload at no more replica-hours than today.

It chooses on the earlier half of the load and reports on the later half, and keeps the HPA unless
the choice is clearly better there. It changes nothing in a cluster. The HPA and the load are given
as for simulate; two weeks of load are best.`,
		Example: `  # Tune a live HPA, whose pods take two minutes to become ready
  kubectl hpa tune web --prometheus http://localhost:9090 --startup 2m

  # Look for the cheapest HPA that is overloaded no more than today's
  kubectl hpa tune -f web.yaml --load load.csv --least cost

  # Keep to what unmodified Kubernetes 1.34 supports, and save the result
  kubectl hpa tune -f web.yaml --load load.csv --kube-version 1.34 -o yaml > tuned.yaml`,
		RunE: o.run,
	}
	o.input = simulate.NewInput(cmd, connection)
	o.input.OnlyOne = true
	o.output.AddFlag(cmd)
	cmd.Flag("output").Usage = "Print only the tuned HPA, with yaml, or the HPA and all the figures, with json"
	o.plot.AddFlag(cmd)
	cmd.Flags().Var(&o.goal, "least", "What to lower: overload, at no more replica-hours, or cost, at no more overload")
	_ = cmd.RegisterFlagCompletionFunc("least", cobra.FixedCompletions([]string{string(leastOverload), string(leastCost)}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (o *options) run(cmd *cobra.Command, names []string) error {
	prepared, err := o.input.Read(cmd, names)
	if err != nil {
		return err
	}
	subject := prepared.Subjects[0]
	r, err := o.tune(cmd, subject)
	if err != nil {
		return fmt.Errorf("%s: %w. %s", subject.Label, err, prepared.Reading)
	}
	if err := o.plot.Save(r.charts); err != nil {
		return err
	}

	method := prepared.Reading + "\n" + o.input.Settings(prepared.Subjects) + "\nA pod serves " + cli.Line(subject.Serves()) + "."
	var printed any = r
	if o.output == "yaml" {
		printed = r.HPA
	}
	if err := o.output.Print(cmd.OutOrStdout(), printed, func() string { return r.text(cmd.OutOrStdout(), method) }); err != nil {
		return err
	}
	if o.output != "" {
		cli.Note(cmd.ErrOrStderr(), "%s", prepared.Reading)
		cli.Note(cmd.ErrOrStderr(), "%s", r.verdict())
	}
	for _, note := range r.Notes {
		cli.Note(cmd.ErrOrStderr(), "Note: %s", note)
	}
	return nil
}

func (o *options) tune(cmd *cobra.Command, subject *simulate.Subject) (*report, error) {
	p, err := newProblem(subject, o.goal)
	if err != nil {
		return nil, err
	}
	progress := cli.NewProgress(cmd.ErrOrStderr(), "Trying changes", 0)
	defer progress.Stop()
	result, err := p.solve(cmd.Context(), progress)
	if err != nil {
		return nil, err
	}
	return newReport(p, result)
}
