// Package check is kubectl hpa check, which lists what is wrong with HPAs in a cluster or in files.
package check

import (
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
)

type options struct {
	choice     *live.Choice
	manager    *cli.Manager
	stock      *stock.Cluster
	output     cli.Output
	files      []string
	metricsQPS int
	fresh      bool
}

// NewCommand returns kubectl hpa check.
func NewCommand(connection *genericclioptions.ConfigFlags) *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "check [NAME...]",
		Short: "List what is wrong with HPAs, worst first, with a fix for each",
		Long: `List what is wrong with HPAs, worst first, with a fix for each. That includes every HPA for which
unmodified ("stock") Kubernetes and kube-hpa recommend different counts.

The exit code is 0 for no findings, 1 for findings, and 2 if it could not check.`,
		Example: `  # Check the HPAs of the current namespace
  kubectl hpa check

  # Before installing kube-hpa, see which HPAs would get another count
  kubectl hpa check -A

  # Check manifests in CI, without a cluster
  helm template ./chart | kubectl hpa check -f -

  # The same, for a cluster that runs unmodified Kubernetes 1.33
  kubectl hpa check -f manifests/ --kube-version 1.33`,
		RunE: func(cmd *cobra.Command, names []string) error {
			return o.run(cmd, names)
		},
	}
	o.choice = live.NewChoice(cmd, connection)
	o.manager = cli.NewManager(cmd.Flags())
	o.stock = stock.NewCluster(cmd.Flags(), o.manager)
	o.output.AddFlag(cmd)
	cmd.Flags().StringArrayVarP(&o.files, "filename", "f", nil, "Check the manifests in a file, under a directory or, for -, in standard input, and no cluster")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
	cmd.MarkFlagsMutuallyExclusive("filename", "selector")
	cmd.Flags().IntVar(&o.metricsQPS, "metrics-qps", live.DefaultMetricsQPS, "The most queries in a second to the metrics APIs")
	cmd.Flags().BoolVar(&o.fresh, "fresh", true, "Ask adapters for every metric. With --fresh=false the statuses stand in, which is quicker and can miss a new failure")
	return cmd
}

func (o *options) check(cmd *cobra.Command, args []string) (*Report, error) {
	if err := o.manager.Complete(); err != nil {
		return nil, err
	}
	if err := o.stock.Complete(); err != nil {
		return nil, err
	}
	if len(o.files) > 0 {
		// A shell turns -f *.yaml into one flag and arguments.
		return o.checkFiles(cmd, append(o.files, args...))
	}
	if o.stock.Assumed() {
		return nil, errors.New("--stock and --kube-version are for -f; in a cluster, check finds out which controller runs the HPAs")
	}
	o.choice.Names = args
	return o.checkCluster(cmd)
}

func (o *options) run(cmd *cobra.Command, args []string) error {
	report, err := o.check(cmd, args)
	if err != nil {
		return err
	}
	report.sort()
	report.Findings = assess.MergeOutages(report.Findings)
	for _, unchecked := range report.Unchecked {
		cli.Note(cmd.ErrOrStderr(), "Not checked: %s", unchecked)
	}
	if err := o.output.Print(cmd.OutOrStdout(), report, report.text); err != nil {
		return err
	}
	switch {
	case len(report.Findings) > 0:
		return cli.ErrFindings
	case len(report.Unchecked) > 0:
		return errors.New("not everything could be checked")
	default:
		return nil
	}
}
