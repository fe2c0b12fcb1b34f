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
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
)

const maxStartup = 24 * time.Hour

// Input is the flags that say which HPAs to replay, and on which load.
type Input struct {
	Manager *cli.Manager

	connection *genericclioptions.ConfigFlags
	files      []string
	load       string
	columns    []string
	requests   map[string]string
	capacity   map[string]string
	startup    time.Duration
	// replicas counts only if hasReplicas is set.
	replicas    int32
	hasReplicas bool
}

// Prepared is HPAs that are ready to be replayed on one load.
type Prepared struct {
	Subjects []*Subject
	Load     *load.Load
	// Reading says in one line how the load was read.
	Reading string
}

// NewInput adds the flags to a command.
func NewInput(cmd *cobra.Command, connection *genericclioptions.ConfigFlags) *Input {
	flags := cmd.Flags()
	in := &Input{Manager: cli.NewManager(flags), connection: connection}
	flags.StringSliceVarP(&in.files, "filename", "f", nil, "A manifest or a directory with HPAs and their workloads, or - for standard input; may be repeated")
	flags.StringVar(&in.load, "load", "", "Total demand over time, as CSV or Prometheus JSON, or - for standard input")
	flags.StringArrayVar(&in.columns, "column", nil, "METRIC=COLUMN, for a metric whose column has another name; may be repeated")
	flags.StringToStringVar(&in.requests, "requests", nil, "One pod's requests, such as cpu=500m,memory=1Gi, in place of the workload's")
	flags.StringToStringVar(&in.capacity, "capacity", nil, "What one pod can serve, such as cpu=800m,queue=50; more demand is overload (default: its requests)")
	flags.Int32Var(&in.replicas, "replicas", 0, "The first count (default: the workload's replicas, or else minReplicas)")
	flags.DurationVar(&in.startup, "startup", 30*time.Second, "How long a new pod takes to become ready")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
	_ = cmd.MarkFlagFilename("load", "csv", "tsv", "json")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	return in
}

func (in *Input) validate(command string) error {
	inputs := append(slices.Clone(in.files), in.load)
	fromStdin := slices.DeleteFunc(inputs, func(path string) bool { return path != cli.Stdin })
	switch {
	case len(in.files) == 0 || in.load == "":
		return fmt.Errorf("%s needs an HPA and a load, as in: kubectl hpa %[1]s -f hpa.yaml --load load.csv", command)
	case len(fromStdin) > 1:
		return errors.New("only one file can be standard input")
	case in.startup < 0 || in.startup > maxStartup:
		return fmt.Errorf("--startup must be from 0s to %s", cli.Duration(maxStartup))
	case in.replicas < 0:
		return errors.New("--replicas must not be negative")
	}
	return cmp.Or(checkQuantities("--requests", in.requests), checkQuantities("--capacity", in.capacity), in.Manager.Complete())
}

// Read checks the flags, and reads the HPAs of those names and their load. It writes its notes to standard error.
func (in *Input) Read(cmd *cobra.Command, names []string) (*Prepared, error) {
	in.hasReplicas = cmd.Flags().Changed("replicas")
	if err := in.validate(cmd.Name()); err != nil {
		return nil, err
	}
	subjects, err := in.readSubjects(names, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	l, err := load.Read(in.load, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	demands, err := in.prepare(subjects, l)
	if err != nil {
		return nil, err
	}
	for _, doubt := range doubts(l, demands) {
		cli.Note(cmd.ErrOrStderr(), "Note: %s", doubt)
	}
	return &Prepared{Subjects: subjects, Load: l, Reading: reading(l, demands)}, nil
}
