// Package app runs Kubernetes' controller manager with its HPA controller turned off, and kube-hpa's beside it.
package app

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/server"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/rest"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/cli/globalflag"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"
	"k8s.io/component-base/term"
	"k8s.io/component-base/version/verflag"
	managerfeatures "k8s.io/controller-manager/pkg/features"
	stock "k8s.io/kubernetes/cmd/kube-controller-manager/app"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app/options"

	"github.com/kube-hpa/kube-hpa/cmd/internal/wiring"
)

type command struct {
	*options.KubeControllerManagerOptions
	added wiring.AddedFlags
}

// NewCommand returns the kube-controller-manager command.
func NewCommand() *cobra.Command {
	stockOptions, err := options.NewKubeControllerManagerOptions()
	utilruntime.Must(err)
	c := &command{KubeControllerManagerOptions: stockOptions}
	cmd := &cobra.Command{
		Use: "kube-controller-manager",
		Long: `The Kubernetes controller manager runs the control loops that move a cluster toward
its desired state. This build has kube-hpa's HorizontalPodAutoscaler controller.`,
		Args: func(cmd *cobra.Command, args []string) error {
			return cobra.NoArgs(cmd, slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "" }))
		},
		PersistentPreRunE: func(*cobra.Command, []string) error {
			rest.SetDefaultWarningHandler(rest.NoWarnings{})
			return c.ComponentGlobalsRegistry.Set()
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	c.addFlags(cmd)
	return cmd
}

func (c *command) addFlags(cmd *cobra.Command) {
	sections := c.Flags(stock.KnownControllers(), stock.ControllersDisabledByDefault(), stock.ControllerAliases())
	c.ParsedFlags = &sections
	c.added.Bind(sections.FlagSet(wiring.ControllerName))
	global := sections.FlagSet("global")
	verflag.AddFlags(global)
	globalflag.AddGlobalFlags(global, cmd.Name(), logs.SkipLoggingConfigurationFlags())
	for _, name := range sections.Order {
		cmd.Flags().AddFlagSet(sections.FlagSet(name))
	}
	width, _, _ := term.TerminalSize(cmd.OutOrStdout())
	cliflag.SetUsageAndHelpFunc(cmd, sections, width)
}

func (c *command) run(cmd *cobra.Command) error {
	verflag.PrintAndExitIfRequested()
	gates := utilfeature.DefaultMutableFeatureGate
	if err := logsapi.ValidateAndApply(c.Logs, gates); err != nil {
		return err
	}
	cliflag.PrintFlags(cmd.Flags())
	if err := c.added.Validate(); err != nil {
		return err
	}

	ctx := context.Background()
	config, err := c.Config(ctx, stock.KnownControllers(), stock.ControllersDisabledByDefault(), stock.ControllerAliases())
	if err != nil {
		return err
	}
	gates.AddMetrics()
	c.ComponentGlobalsRegistry.AddMetrics()
	if gates.Enabled(managerfeatures.ControllerManagerReleaseLeaderElectionLockOnExit) {
		ctx = server.SetupSignalContext()
	}
	return runManager(ctx, config, &c.added)
}
