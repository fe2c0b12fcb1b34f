// Package apiserver runs stock's API server with kube-hpa's autoscaling group in place of its own.
package apiserver

import (
	"context"

	"github.com/spf13/cobra"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apiserver/pkg/server/flagz"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/tools/cache"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/cli/globalflag"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"
	"k8s.io/component-base/term"
	"k8s.io/component-base/version"
	"k8s.io/component-base/version/verflag"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
)

// NewCommand returns stock's command with another body. Stock keeps its options private,
// so the flags are bound anew, to options of our own.
func NewCommand() *cobra.Command {
	cmd := app.NewAPIServerCommand()
	opts := options.NewServerRunOptions()
	rebindFlags(cmd, opts)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		verflag.PrintAndExitIfRequested()
		if err := logsapi.ValidateAndApply(opts.Logs, utilfeature.DefaultFeatureGate); err != nil {
			return err
		}
		cliflag.PrintFlags(cmd.Flags())
		return run(cmd.Context(), opts)
	}
	return cmd
}

func rebindFlags(cmd *cobra.Command, opts *options.ServerRunOptions) {
	sections := opts.Flags()
	global := sections.FlagSet("global")
	verflag.AddFlags(global)
	globalflag.AddGlobalFlags(global, cmd.Name(), logs.SkipLoggingConfigurationFlags())
	opts.Flagz = flagz.NamedFlagSetsReader{FlagSets: sections}

	cmd.ResetFlags()
	for _, section := range sections.FlagSets {
		cmd.Flags().AddFlagSet(section)
	}
	width, _, _ := term.TerminalSize(cmd.OutOrStdout())
	cliflag.SetUsageAndHelpFunc(cmd, sections, width)
}

func run(ctx context.Context, opts *options.ServerRunOptions) error {
	completed, err := opts.Complete(ctx)
	if err != nil {
		return err
	}
	if err := utilerrors.NewAggregate(completed.Validate()); err != nil {
		return err
	}
	utilfeature.DefaultMutableFeatureGate.AddMetrics()
	opts.GenericServerRunOptions.ComponentGlobalsRegistry.AddMetrics()
	klog.FromContext(ctx).Info("Starting", "version", version.Get())

	if completed.InformerName, err = cache.NewInformerName("kube-apiserver"); err != nil {
		return err
	}
	server, err := newServer(completed)
	if err != nil {
		return err
	}
	prepared, err := server.PrepareRun()
	if err != nil {
		return err
	}
	return prepared.Run(ctx)
}
