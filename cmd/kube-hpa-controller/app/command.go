// Package app has the flags and the wiring of kube-hpa-controller.
package app

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection"
	cliflag "k8s.io/component-base/cli/flag"
	logsapi "k8s.io/component-base/logs/api/v1"
	"k8s.io/component-base/term"
	"k8s.io/component-base/version"
	"k8s.io/component-base/version/verflag"
	"k8s.io/klog/v2"

	"github.com/kube-hpa/kube-hpa/cmd/internal/wiring"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

const program = customkind.Controller

// NewCommand returns the kube-hpa-controller command.
func NewCommand() *cobra.Command {
	f, sections := newFlags()
	cmd := &cobra.Command{
		Use: program,
		Long: `kube-hpa-controller scales workloads by the native HorizontalPodAutoscalers that have
the label kube-hpa.io/enabled=true, and by those of autoscaling.kube-hpa.io/v2.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			verflag.PrintAndExitIfRequested()
			if err := errors.Join(logsapi.ValidateAndApply(f.logs, nil), f.validate()); err != nil {
				return err
			}
			klog.InfoS("Starting "+program, "version", version.Get().GitVersion)
			cliflag.PrintFlags(cmd.Flags())
			return f.run(server.SetupSignalContext())
		},
	}
	for _, name := range sections.Order {
		cmd.Flags().AddFlagSet(sections.FlagSet(name))
	}
	width, _, _ := term.TerminalSize(cmd.OutOrStdout())
	cliflag.SetUsageAndHelpFunc(cmd, sections, width)
	return cmd
}

func (f *flags) run(ctx context.Context) error {
	rest.SetDefaultWarningHandler(rest.NoWarnings{})
	config, err := f.connect()
	if err != nil {
		return err
	}
	options, err := f.added.Options(f.hpa, config, scaling.DefaultConfig().Features)
	if err != nil {
		return err
	}
	// The webhook outlasts the controller.
	answering, stopAnswering := context.WithCancel(context.WithoutCancel(ctx))
	defer stopAnswering()
	replica, err := f.startReplica(answering, config, options)
	if err != nil {
		return err
	}
	defer replica.drain()
	leading := leaderelection.NewLeaderHealthzAdaptor(f.election.LeaseDuration.Duration)
	var unlisted atomic.Bool
	if err := f.serve(ctx, leading, &unlisted, healthz.NamedCheck("webhook", replica.canAnswer)); err != nil {
		return err
	}

	ctx = klog.NewContext(ctx, klog.LoggerWithName(klog.Background(), wiring.ControllerName))
	controller := wiring.Controller{Program: program, EventSource: program, Reader: config, Writer: config, Options: options, Unlisted: &unlisted, Adapt: replica.adapt}
	if !f.election.LeaderElect {
		return controller.Run(ctx)
	}
	return f.runWhenElected(ctx, controller, leading)
}

func (f *flags) connect() (*rest.Config, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		&clientcmd.ClientConfigLoadingRules{ExplicitPath: f.kubeconfig}, &clientcmd.ConfigOverrides{}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("this is not a pod with a service account, so it needs --kubeconfig")
	}
	if err != nil {
		return nil, err
	}
	config.QPS, config.Burst = f.apiQPS, f.apiBurst
	// As in the manager. The clients of custom kinds and of metrics choose JSON themselves.
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	// Compression costs the API server more than it saves within a cluster.
	config.DisableCompression = true
	return config, nil
}
