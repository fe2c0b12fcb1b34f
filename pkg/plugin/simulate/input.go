package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
)

const maxStartup = 24 * time.Hour

// Input is the flags that say which HPAs to replay, and on which load.
type Input struct {
	Manager *cli.Manager
	// OnlyOne is set for a command that cannot take several HPAs.
	OnlyOne bool
	// MayLabel is set for a command to which --stock=false allows kube-hpa's label. A live HPA then still starts from what runs it.
	MayLabel bool

	connection     *genericclioptions.ConfigFlags
	stock          *stock.Cluster
	files          []string
	load           string
	prometheus     prometheusFlags
	columns        []string
	requests       map[string]string
	capacity       map[string]string
	startup        time.Duration
	metricDelay    time.Duration
	hasMetricDelay func() bool
	start          time.Time
	// replicas counts only if hasReplicas is set.
	replicas    int32
	hasReplicas bool

	// cluster is nil unless the HPAs are live.
	cluster *live.Cluster
	// release asks the cluster for its version, once.
	release func() (*stock.Cluster, error)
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
	in.stock = stock.NewCluster(flags, in.Manager)
	in.release = sync.OnceValues(in.readRelease)
	flags.StringSliceVarP(&in.files, "filename", "f", nil, "A manifest or a directory with HPAs and their workloads, or - for standard input; may be repeated")
	flags.StringVar(&in.load, "load", "", "Total demand over time, as CSV or Prometheus JSON, or - for standard input")
	flags.StringArrayVar(&in.columns, "column", nil, "METRIC=COLUMN, for a metric whose column has another name; may be repeated")
	flags.StringToStringVar(&in.requests, "requests", nil, "One pod's requests, such as cpu=500m,memory=1Gi, in place of the workload's")
	flags.StringToStringVar(&in.capacity, "capacity", nil, "What one pod can serve, such as cpu=800m,queue=50; more demand is overload (default: its request for cpu)")
	flags.Int32Var(&in.replicas, "replicas", 0, "The first count (default: the manifest's replicas or minReplicas; for a live HPA, what the load needs)")
	flags.DurationVar(&in.startup, "startup", 30*time.Second, "How long a new pod takes to become ready")
	flags.DurationVar(&in.metricDelay, "metric-delay", usualDelay, "How old a sample is when the HPA reads it; by default one period for a metric from the pods' own pages")
	in.hasMetricDelay = func() bool { return flags.Changed("metric-delay") }
	flags.TimeVar(&in.start, "start", time.Time{}, []string{time.RFC3339, time.DateOnly}, "Move the load to begin at this time, such as 2027-11-26T00:00:00Z, to try schedules on it")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
	_ = cmd.MarkFlagFilename("load", "csv", "tsv", "json")
	in.prometheus.add(cmd)
	cmd.ValidArgsFunction = live.CompleteNames(connection)
	return in
}

func (in *Input) validate(cmd *cobra.Command) error {
	inputs := append(slices.Clone(in.files), in.load, in.prometheus.tokenFile)
	fromStdin := slices.DeleteFunc(inputs, func(path string) bool { return path != cli.Stdin })
	switch {
	case len(in.files) > 0 && in.load == "" && in.prometheus.URL == "":
		return errors.New("an HPA in a file needs a load; give --load FILE or --prometheus URL")
	case in.load != "" && in.prometheus.URL != "":
		return errors.New("give --load or --prometheus, not both")
	case in.load == "" && len(in.columns) > 0:
		return errors.New("--column needs --load")
	case len(fromStdin) > 1:
		return errors.New("only one file can be standard input")
	case in.startup < 0 || in.startup > maxStartup:
		return fmt.Errorf("--startup must be from 0s to %s", cli.Duration(maxStartup))
	case in.metricDelay < 0 || in.metricDelay > maxDelay:
		return fmt.Errorf("--metric-delay must be from 0s to %s", cli.Duration(maxDelay))
	case in.replicas < 0:
		return errors.New("--replicas must not be negative")
	}
	return cmp.Or(checkQuantities("--requests", in.requests), checkQuantities("--capacity", in.capacity), in.prometheus.validate(cmd), in.Manager.Complete(), in.stock.Complete())
}

// Read checks the flags, and reads the HPAs of those names and their load. It writes its notes to standard error.
func (in *Input) Read(cmd *cobra.Command, names []string) (*Prepared, error) {
	in.hasReplicas = cmd.Flags().Changed("replicas")
	if len(in.files) == 0 && len(names) == 0 {
		return nil, fmt.Errorf("%s needs an HPA and a load, as in: kubectl hpa %[1]s web --prometheus URL, or kubectl hpa %[1]s -f hpa.yaml --load load.csv", cmd.Name())
	}
	if err := in.validate(cmd); err != nil {
		return nil, err
	}
	subjects, err := in.readSubjects(cmd, names)
	if err != nil {
		return nil, err
	}
	l, err := in.readLoad(cmd, subjects)
	if err != nil {
		return nil, err
	}
	return in.prepared(subjects, l, cmd.ErrOrStderr())
}

func (in *Input) prepared(subjects []*Subject, l *load.Load, notes io.Writer) (*Prepared, error) {
	if !in.start.IsZero() {
		l.Start, l.Relative = in.start.UTC(), false
	}
	demands, err := in.prepare(subjects, l)
	if err != nil {
		return nil, err
	}
	for _, doubt := range doubts(l, demands) {
		cli.Note(notes, "Note: %s", doubt)
	}
	return &Prepared{Subjects: subjects, Load: l, Reading: reading(l, demands)}, nil
}

// FromFiles reports whether -f is given.
func (in *Input) FromFiles() bool { return len(in.files) > 0 }

// readSubjects finds all that can be found wrong without the load, which may take a while to get.
func (in *Input) readSubjects(cmd *cobra.Command, names []string) (subjects []*Subject, err error) {
	if len(in.files) > 0 {
		subjects, err = in.fileSubjects(cmd, names)
	} else {
		subjects, err = in.liveSubjects(cmd, names)
	}
	if err != nil {
		return nil, err
	}
	label(subjects)
	if err := in.checkCount(cmd, subjects); err != nil {
		return nil, err
	}
	for _, s := range subjects {
		notes, err := in.findStock(cmd, s)
		if err := cmp.Or(in.addMetrics(s), err); err != nil {
			return nil, err
		}
		for _, note := range notes {
			cli.Note(cmd.ErrOrStderr(), "Note: %s: %s", s.Label, note)
		}
	}
	keys := keysOfAll(subjects)
	return subjects, cmp.Or(checkMetricNames("--requests", in.requests, keys), checkMetricNames("--capacity", in.capacity, keys), in.checkRequests(subjects))
}

func (in *Input) readLoad(cmd *cobra.Command, subjects []*Subject) (*load.Load, error) {
	switch {
	case in.load != "":
		return load.Read(in.load, cmd.InOrStdin(), zoneOf(subjects))
	case in.prometheus.URL != "":
		return in.prometheus.read(cmd, subjects)
	default:
		return in.storedLoad(cmd.Context(), subjects)
	}
}

// zoneOf returns the time zone of the first HPA that has one, or UTC.
func zoneOf(subjects []*Subject) *time.Location {
	for _, s := range subjects {
		if values, _ := annotations.Parse(s.Stored.Annotations); values.TimeZone != nil {
			return values.TimeZone
		}
	}
	return time.UTC
}
