// Package plugin is kubectl hpa, which explains, checks, simulates, tunes and converts HPAs on any cluster. It only reads.
package plugin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/pkg/version"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/check"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/convert"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/top"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/tune"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/why"
)

// The exit codes besides 0.
const (
	exitFindings = 1
	exitFailure  = 2
)

// Run runs a command line, and returns its exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	root := NewCommand()
	root.SetArgs(args)
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, cli.ErrFindings):
		return exitFindings
	default:
		cli.Note(streams.ErrOut, "error: %s", strings.Join(strings.Fields(err.Error()), " "))
		return exitFailure
	}
}

// NewCommand returns the plugin's command, with all that are under it.
func NewCommand() *cobra.Command {
	root := &cobra.Command{
		Use:         "kubectl-hpa",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl hpa"},
		Short:       "Explain, check, simulate, tune and convert HorizontalPodAutoscalers",
		Long: `Explain, check, simulate, tune and convert HorizontalPodAutoscalers, with kube-hpa's own decision code.
It works on any cluster, needs nothing installed there, and only reads. It takes native HPAs
and those of autoscaling.kube-hpa.io (khpa) alike.`,
		Example: `  kubectl hpa top -A
  kubectl hpa why web
  kubectl hpa check -A
  kubectl hpa simulate -f hpa.yaml --load load.csv
  kubectl hpa tune -f hpa.yaml --load load.csv
  kubectl hpa convert web`,
		Version:      version.Get().GitVersion,
		SilenceUsage: true, SilenceErrors: true,
		// kubectl completes its plugins itself, through kubectl_complete-hpa.
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	connection := genericclioptions.NewConfigFlags(true)
	connection.AddFlags(root.PersistentFlags())
	root.AddCommand(top.NewCommand(connection), why.NewCommand(connection), check.NewCommand(connection))
	root.AddCommand(simulate.NewCommand(connection), tune.NewCommand(connection), convert.NewCommand(connection))
	completeConnection(root, connection)

	// The manager's flags may be pasted as they are.
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.TrimPrefix(name, "horizontal-pod-autoscaler-"))
	})
	return root
}

func completeConnection(root *cobra.Command, connection *genericclioptions.ConfigFlags) {
	_ = root.RegisterFlagCompletionFunc("namespace", func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if cluster, err := live.Connect(connection, nil, live.DefaultMetricsQPS); err == nil {
			names, _ = cluster.Namespaces(cmd.Context())
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	_ = root.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := connection.ToRawKubeConfigLoader().RawConfig()
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
}
