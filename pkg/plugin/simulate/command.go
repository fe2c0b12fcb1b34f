// Package simulate is kubectl hpa simulate, which replays a load through the decisions of HPAs in files.
package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/chart"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
)

const maxStartup = 24 * time.Hour

type options struct {
	namespace *string
	manager   *cli.Manager
	output    cli.Output
	files     []string
	load      string
	plot      string
	columns   []string
	requests  map[string]string
	capacity  map[string]string
	startup   time.Duration
	// replicas is nil unless the flag is given.
	replicas *int32
}

// NewCommand returns kubectl hpa simulate.
func NewCommand(connection *genericclioptions.ConfigFlags) *cobra.Command {
	o := &options{namespace: connection.Namespace}
	var replicas int32
	cmd := &cobra.Command{
		Use:   "simulate [NAME...] -f FILE --load FILE",
		Short: "Replay a load through an HPA's decisions, without a cluster",
		Long: `Replay a load through an HPA's decisions, without a cluster. Ready pods share the demand, and new
ones take --startup to become ready. The HPAs in the files, or those named, are compared side by side,
first by the time in which the demand was more than their ready pods could serve.

The load is the total demand of all pods over time: a CSV file with a time column and a column for each
metric, or the JSON of a Prometheus range query. A value holds until the next row, the last row ends
the load, and an empty cell or NaN is a failed metric. CPU is in cores, and memory in bytes:

  time,cpu
  0s,500m
  5m,4
  30m,4`,
		Example: `  # See what an HPA does with a load. Requests come from the workload in the same file
  kubectl hpa simulate -f web.yaml --load load.csv

  # Compare two HPAs, and draw a picture
  kubectl hpa simulate -f now.yaml -f tuned.yaml --load load.csv --requests cpu=500m --startup 90s --plot web.png

  # Take the HPA and its workload from a cluster, and say which column is which metric
  kubectl get hpa/web deployment/web -o yaml | kubectl hpa simulate -f - --load grafana.csv --column 'cpu=Total CPU'`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, names []string) error {
			if cmd.Flags().Changed("replicas") {
				o.replicas = &replicas
			}
			return o.run(cmd, names)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&o.files, "filename", "f", nil, "A manifest or a directory with HPAs and their workloads, or - for standard input; may be repeated")
	flags.StringVar(&o.load, "load", "", "Total demand over time, as CSV or Prometheus JSON, or - for standard input")
	flags.StringArrayVar(&o.columns, "column", nil, "METRIC=COLUMN, for a metric whose column has another name; may be repeated")
	flags.StringToStringVar(&o.requests, "requests", nil, "One pod's requests, such as cpu=500m,memory=1Gi, in place of the workload's")
	flags.StringToStringVar(&o.capacity, "capacity", nil, "What one pod can serve, such as cpu=800m,queue=50; more demand is overload (default: its requests)")
	flags.Int32Var(&replicas, "replicas", 0, "The first count (default: the workload's replicas, or else minReplicas)")
	flags.DurationVar(&o.startup, "startup", 30*time.Second, "How long a new pod takes to become ready")
	flags.StringVar(&o.plot, "plot", "", "Write a picture to this .png or .svg file")
	o.manager = cli.NewManager(flags)
	o.output.AddFlag(cmd)
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
	_ = cmd.MarkFlagFilename("load", "csv", "tsv", "json")
	_ = cmd.MarkFlagFilename("plot", "png", "svg")
	return cmd
}

func (o *options) validate() error {
	inputs := append(slices.Clone(o.files), o.load)
	fromStdin := slices.DeleteFunc(inputs, func(path string) bool { return path != cli.Stdin })
	switch {
	case len(o.files) == 0 || o.load == "":
		return errors.New("simulate needs an HPA and a load, as in: kubectl hpa simulate -f hpa.yaml --load load.csv")
	case len(fromStdin) > 1:
		return errors.New("only one file can be standard input")
	case o.startup < 0 || o.startup > maxStartup:
		return fmt.Errorf("--startup must be from 0s to %s", cli.Duration(maxStartup))
	case o.replicas != nil && *o.replicas < 0:
		return errors.New("--replicas must not be negative")
	}
	if o.plot != "" {
		if err := chart.CheckPath(o.plot); err != nil {
			return fmt.Errorf("--plot: %w", err)
		}
	}
	return cmp.Or(checkQuantities("--requests", o.requests), checkQuantities("--capacity", o.capacity), o.manager.Complete())
}

func (o *options) run(cmd *cobra.Command, names []string) error {
	if err := o.validate(); err != nil {
		return err
	}
	subjects, err := o.readSubjects(names, cmd.InOrStdin())
	if err != nil {
		return err
	}
	l, err := load.Read(o.load, cmd.InOrStdin())
	if err != nil {
		return err
	}
	demands, err := o.prepare(subjects, l)
	if err != nil {
		return err
	}
	for _, doubt := range doubts(l, demands) {
		cli.Note(cmd.ErrOrStderr(), "Note: %s", doubt)
	}

	r := &report{Start: l.Start, End: l.Start.Add(l.Length()), reading: reading(l, demands)}
	for _, s := range subjects {
		replayed, err := s.scenario.Run(cmd.Context())
		if err != nil {
			return fmt.Errorf("%s: %w. %s", s.label, err, r.reading)
		}
		r.Runs = append(r.Runs, newRun(s, replayed))
	}
	for _, run := range r.Runs {
		for _, note := range run.Notes {
			cli.Note(cmd.ErrOrStderr(), "Note: %s: %s", run.chart.Title, note)
		}
	}
	if o.output != "" {
		cli.Note(cmd.ErrOrStderr(), "%s", r.reading)
	}
	if o.plot != "" {
		if err := chart.Save(r.charts(), o.plot); err != nil {
			return err
		}
	}
	return o.output.Print(cmd.OutOrStdout(), r, func() string { return r.text(cli.TerminalWidth(cmd.OutOrStdout()), o.manager) })
}
