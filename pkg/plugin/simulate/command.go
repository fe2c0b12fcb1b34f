// Package simulate is kubectl hpa simulate, which replays a load through the decisions of HPAs.
package simulate

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/chart"
)

type options struct {
	input  *Input
	output cli.Output
	plot   chart.File
}

// NewCommand returns kubectl hpa simulate.
func NewCommand(connection *genericclioptions.ConfigFlags) *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "simulate (NAME... | -f FILE) [--prometheus URL | --load FILE]",
		Short: "Replay a load through an HPA's decisions",
		Long: `Replay a load through an HPA's decisions. Ready pods share the demand, and new ones take --startup to
become ready. The HPAs are compared side by side, first by the time in which the demand was more than
their ready pods could serve. They are those named in the cluster or, with -f, in the files.

The load is the total demand of all pods over time. It comes from --prometheus, from --load, or else from
the history that kube-hpa stores for an HPA that looks ahead.

--load is a CSV file with a time column and a column for each metric, or the JSON of a Prometheus range
query. A value holds until the next row, the last row ends the load, and an empty cell or NaN is a failed
metric. CPU is in cores, and memory in bytes:

  time,cpu
  0s,500m
  5m,4
  30m,4`,
		Example: `  # Replay the last two weeks of the HPA "web"
  kubectl hpa simulate web --prometheus http://localhost:9090

  # Without a cluster. Requests come from the workload in the same file
  kubectl hpa simulate -f web.yaml --load load.csv

  # Compare two HPAs, and draw a picture
  kubectl hpa simulate -f now.yaml -f tuned.yaml --load load.csv --requests cpu=500m --startup 90s --plot web.png

  # Say which column is which metric
  kubectl hpa simulate web --load grafana.csv --column 'cpu=Total CPU'`,
		RunE: o.run,
	}
	o.input = NewInput(cmd, connection)
	o.output.AddFlag(cmd)
	o.plot.AddFlag(cmd)
	return cmd
}

func (o *options) run(cmd *cobra.Command, names []string) error {
	p, err := o.input.Read(cmd, names)
	if err != nil {
		return err
	}
	r := &report{Start: p.Load.Start, End: p.Load.Start.Add(p.Load.Length())}
	for _, s := range p.Subjects {
		replayed, err := s.Scenario.Run(cmd.Context())
		if err != nil {
			return fmt.Errorf("%s: %w. %s", s.Label, err, p.Reading)
		}
		r.Runs = append(r.Runs, newRun(s, replayed))
	}
	for _, run := range r.Runs {
		for _, note := range run.Notes {
			cli.Note(cmd.ErrOrStderr(), "Note: %s: %s", run.chart.Title, note)
		}
	}
	if o.output != "" {
		cli.Note(cmd.ErrOrStderr(), "%s", p.Reading)
	}
	if err := o.plot.Save(r.charts()); err != nil {
		return err
	}
	return o.output.Print(cmd.OutOrStdout(), r, func() string {
		return chart.TextFor(cmd.OutOrStdout(), r.charts()) + r.summaryTable() + "\n" + p.Reading + "\n" + o.input.Settings(p.Subjects) + "\n"
	})
}
