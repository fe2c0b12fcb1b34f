package app

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	serveroptions "k8s.io/apiserver/pkg/server/options"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/cli/globalflag"
	componentconfig "k8s.io/component-base/config"
	componentoptions "k8s.io/component-base/config/options"
	configdefaults "k8s.io/component-base/config/v1alpha1"
	"k8s.io/component-base/config/validation"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"
	"k8s.io/component-base/version/verflag"
	managerconfig "k8s.io/kube-controller-manager/config/v1alpha1"
	"k8s.io/kubernetes/pkg/cluster/ports"
	hpaconfig "k8s.io/kubernetes/pkg/controller/podautoscaler/config"
	hpadefaults "k8s.io/kubernetes/pkg/controller/podautoscaler/config/v1alpha1"

	"github.com/kube-hpa/kube-hpa/cmd/internal/wiring"
)

// flags have the names and the defaults of kube-controller-manager's. Its own options would link its other controllers.
type flags struct {
	kubeconfig string
	apiQPS     float32
	apiBurst   int
	election   componentconfig.LeaderElectionConfiguration
	hpa        hpaconfig.HPAControllerConfiguration
	added      wiring.AddedFlags
	logs       *logsapi.LoggingConfiguration

	webhookPort    int
	debugging      componentconfig.DebuggingConfiguration
	serving        *serveroptions.SecureServingOptions
	authentication *serveroptions.DelegatingAuthenticationOptions
	authorization  *serveroptions.DelegatingAuthorizationOptions
}

func newFlags() (*flags, cliflag.NamedFlagSets) {
	f := &flags{added: wiring.AddedFlags{ReadPods: true}, logs: logsapi.NewLoggingConfiguration()}
	var sections cliflag.NamedFlagSets
	f.bindAutoscaling(sections.FlagSet("autoscaling"))
	f.bindConnection(sections.FlagSet("connection"))
	f.bindElection(sections.FlagSet("leader election"))
	f.bindServing(sections.FlagSet("serving"))
	logsapi.AddFlags(f.logs, sections.FlagSet("logs"))
	verflag.AddFlags(sections.FlagSet("global"))
	globalflag.AddGlobalFlags(sections.FlagSet("global"), program, logs.SkipLoggingConfigurationFlags())
	return f, sections
}

func (f *flags) bindAutoscaling(set *pflag.FlagSet) {
	const prefix = "horizontal-pod-autoscaler-"
	var defaults managerconfig.HPAControllerConfiguration
	hpadefaults.RecommendedDefaultHPAControllerConfiguration(&defaults)
	set.DurationVar(&f.hpa.HorizontalPodAutoscalerSyncPeriod.Duration, prefix+"sync-period",
		defaults.HorizontalPodAutoscalerSyncPeriod.Duration, "The time between the decisions of an HPA that sets no period of its own.")
	set.DurationVar(&f.hpa.HorizontalPodAutoscalerDownscaleStabilizationWindow.Duration, prefix+"downscale-stabilization",
		defaults.HorizontalPodAutoscalerDownscaleStabilizationWindow.Duration, "The scale-down window of an HPA that sets none.")
	set.Float64Var(&f.hpa.HorizontalPodAutoscalerTolerance, prefix+"tolerance",
		defaults.HorizontalPodAutoscalerTolerance, "How far a metric may be off its target, as a share of that, before the count changes.")
	set.DurationVar(&f.hpa.HorizontalPodAutoscalerCPUInitializationPeriod.Duration, prefix+"cpu-initialization-period",
		defaults.HorizontalPodAutoscalerCPUInitializationPeriod.Duration, "How long after its start a pod's CPU counts only while it is ready.")
	set.DurationVar(&f.hpa.HorizontalPodAutoscalerInitialReadinessDelay.Duration, prefix+"initial-readiness-delay",
		defaults.HorizontalPodAutoscalerInitialReadinessDelay.Duration, "A pod that has been unready since this soon after its start has never been ready.")
	set.Int32Var(&f.hpa.ConcurrentHorizontalPodAutoscalerSyncs, "concurrent-"+prefix+"syncs",
		defaults.ConcurrentHorizontalPodAutoscalerSyncs, "How many requests of each kind one namespace may have in flight.")
	f.added.Bind(set)
}

func (f *flags) bindConnection(set *pflag.FlagSet) {
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "The path of a kubeconfig. Without it, the pod's service account is used.")
	set.Float32Var(&f.apiQPS, "kube-api-qps", 20, "Requests a second to the API server, for each kind of read or write.")
	set.IntVar(&f.apiBurst, "kube-api-burst", 30, "Requests of each kind that may be sent at once above --kube-api-qps.")
}

func (f *flags) bindElection(set *pflag.FlagSet) {
	defaults := configdefaults.LeaderElectionConfiguration{ResourceLock: resourcelock.LeasesResourceLock, ResourceNamespace: "kube-hpa", ResourceName: program}
	configdefaults.RecommendedDefaultLeaderElectionConfiguration(&defaults)
	utilruntime.Must(configdefaults.Convert_v1alpha1_LeaderElectionConfiguration_To_config_LeaderElectionConfiguration(&defaults, &f.election, nil))
	componentoptions.BindLeaderElectionFlags(&f.election, set)
}

func (f *flags) bindServing(set *pflag.FlagSet) {
	f.serving = serveroptions.NewSecureServingOptions()
	f.serving.BindPort = ports.KubeControllerManagerPort
	// Without a directory, the self-signed certificate stays in memory.
	f.serving.ServerCert.CertDirectory = ""
	f.serving.AddFlags(set)
	set.IntVar(&f.webhookPort, "webhook-port", 0, "The port of the webhook that sets aside the writes of Kubernetes' own controller. With 0, no native HPA is served.")

	f.authentication = serveroptions.NewDelegatingAuthenticationOptions()
	// The lookup would read a ConfigMap. Tokens need none, and client certificates have --client-ca-file.
	f.authentication.SkipInClusterLookup = true
	f.authentication.AddFlags(set)

	f.authorization = serveroptions.NewDelegatingAuthorizationOptions()
	f.authorization.AddFlags(set)
	set.BoolVar(&f.debugging.EnableProfiling, "profiling", true, "Serve profiles at /debug/pprof, to those who are authorized.")
}

func (f *flags) validate() error {
	errs := slices.Concat(f.serving.Validate(), f.authentication.Validate(), f.authorization.Validate())
	errs = append(errs, f.added.Validate(), validation.ValidateLeaderElectionConfiguration(&f.election, field.NewPath("leaderElection")).ToAggregate())
	if syncs := f.hpa.ConcurrentHorizontalPodAutoscalerSyncs; syncs < 1 {
		errs = append(errs, fmt.Errorf("--concurrent-horizontal-pod-autoscaler-syncs must be greater than 0, but is %d", syncs))
	}
	if f.apiBurst < 0 {
		errs = append(errs, fmt.Errorf("--kube-api-burst must not be negative, but is %d", f.apiBurst))
	}
	return errors.Join(errs...)
}
