// Package tune is kubectl hpa tune, which searches for a better HPA by replaying a load through variants of it.
package tune

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/chart"
)

type options struct {
	input  *simulate.Input
	choice *live.Choice
	goal   goal
	output cli.Output
	plot   chart.File
	page   pageFile
	// withLabel is set by --stock=false.
	withLabel bool
}

// NewCommand returns kubectl hpa tune.
func NewCommand(connection *genericclioptions.ConfigFlags) *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "tune [NAME | -f FILE | -A] [--load FILE | --prometheus URL]",
		Short: "Find a better target and behavior for an HPA or a fleet, from its past load",
		Long: `Find a better target and behavior for an HPA, from its past load. It searches the targets, windows,
tolerances, policies and looking ahead for the least overload at no more replica-hours than today.

It chooses on the earlier half of the load and reports on the later half, and keeps the HPA unless
the choice is clearly better there. It changes nothing in a cluster. The HPA and the load are given
as for simulate; two weeks of load are best.

With no name, or with -A or -l, it searches briefly for the least cost of each HPA, and prints a row for
each and a total. Their start-up times then come from their pods, unless --startup is given.

For an HPA that stock runs, it says apart what kube-hpa's label would gain. --stock=false allows that label.`,
		Example: `  # Tune a live HPA, whose pods take two minutes to become ready
  kubectl hpa tune web --prometheus http://localhost:9090 --startup 2m

  # See what a cluster can save, also as a page with charts
  kubectl hpa tune -A --prometheus http://localhost:9090 --report hpas.html

  # Look for the cheapest HPA that is overloaded no more than today's
  kubectl hpa tune -f web.yaml --load load.csv --least cost

  # Keep to what unmodified Kubernetes 1.34 supports, and save the result
  kubectl hpa tune -f web.yaml --load load.csv --kube-version 1.34 -o yaml > tuned.yaml`,
		RunE: o.run,
	}
	o.input = simulate.NewInput(cmd, connection)
	o.input.OnlyOne, o.input.MayLabel = true, true
	o.choice = live.NewChoice(cmd, connection)
	o.output.AddFlag(cmd)
	cmd.Flag("output").Usage = "Print only the tuned HPAs, with yaml, or those and all the figures, with json"
	o.plot.AddFlag(cmd)
	cmd.Flags().Var(&o.goal, "least", "What to lower: overload, at no more replica-hours, or cost, at no more overload (default: overload for one HPA, and cost for several)")
	cmd.Flags().Var(&o.page, "report", "Write a page with the table of several HPAs and a chart of each to this .html file")
	_ = cmd.MarkFlagFilename("report", "html")
	_ = cmd.RegisterFlagCompletionFunc("least", cobra.FixedCompletions([]string{string(leastOverload), string(leastCost)}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (o *options) run(cmd *cobra.Command, names []string) error {
	o.choice.Names = names
	stock, _ := cmd.Flags().GetBool("stock")
	o.withLabel = cmd.Flags().Changed("stock") && !stock
	if o.choice.AllNamespaces || o.choice.Selector != "" || o.page != "" || len(names) != 1 && !o.input.FromFiles() {
		o.goal = cmp.Or(o.goal, leastCost)
		return o.runFleet(cmd)
	}
	o.goal = cmp.Or(o.goal, leastOverload)
	return o.runOne(cmd, names)
}

func (o *options) runOne(cmd *cobra.Command, names []string) error {
	prepared, err := o.input.Read(cmd, names)
	if err != nil {
		return err
	}
	subject := prepared.Subjects[0]
	r, charts, err := o.tune(cmd, subject)
	if err != nil {
		return fmt.Errorf("%s: %w. %s", subject.Label, err, prepared.Reading)
	}
	if err := o.plot.Save(charts); err != nil {
		return err
	}

	method := prepared.Reading + "\n" + o.input.Settings(prepared.Subjects) + "\nA pod serves " + cli.Line(subject.Serves()) + "."
	var printed any = r
	if o.output == "yaml" {
		printed = r.HPA
	}
	text := func() string { return chart.TextFor(cmd.OutOrStdout(), charts) + method + "\n\n" + r.text() }
	if err := o.output.Print(cmd.OutOrStdout(), printed, text); err != nil {
		return err
	}
	if o.output != "" {
		cli.Note(cmd.ErrOrStderr(), "%s", prepared.Reading)
		cli.Note(cmd.ErrOrStderr(), "%s", r.verdict())
		_, _ = fmt.Fprint(cmd.ErrOrStderr(), r.offer())
	}
	for _, note := range r.Notes {
		cli.Note(cmd.ErrOrStderr(), "Note: %s", note)
	}
	return nil
}

func (o *options) tune(cmd *cobra.Command, subject *simulate.Subject) (*report, []chart.Run, error) {
	p, err := newProblem(subject, o.goal)
	if err != nil {
		return nil, nil, err
	}
	progress := cli.NewProgress(cmd.ErrOrStderr(), "Trying changes", 0)
	defer progress.Stop()
	a, err := p.advise(cmd.Context(), progress)
	if err != nil {
		return nil, nil, err
	}
	if o.withLabel && a.withLabel != nil {
		a = advice{result: a.withLabel}
	}
	r, err := newReport(p, a)
	return r, p.charts(a.result), err
}

func (o *options) runFleet(cmd *cobra.Command) error {
	if o.plot != "" {
		return errors.New("--plot is for one HPA; for several, use --report FILE.html")
	}
	fleet, err := o.input.ReadFleet(cmd, o.choice)
	if err != nil {
		return err
	}
	progress := cli.NewProgress(cmd.ErrOrStderr(), "Tuning HPAs", len(fleet.Members))
	r, err := tuneFleet(cmd.Context(), fleet, o.goal, progress)
	progress.Stop()
	if err != nil {
		return err
	}
	notes := r.Unchecked
	if o.output == "yaml" {
		err = r.printChanged(cmd.OutOrStdout(), cmd.ErrOrStderr(), o.withLabel)
		notes = slices.Concat([]string{r.header()}, r.summary(), notes)
	} else {
		err = o.output.Print(cmd.OutOrStdout(), r, r.text)
	}
	for _, note := range notes {
		cli.Note(cmd.ErrOrStderr(), "%s", note)
	}
	return errors.Join(err, o.page.save(r), cmp.Or(fleet.Outage(), r.failure()))
}
