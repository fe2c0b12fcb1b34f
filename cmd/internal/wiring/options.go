// Package wiring is what kube-controller-manager and kube-hpa-controller share: from flags to a running controller.
package wiring

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/rest"
	hpaconfig "k8s.io/kubernetes/pkg/controller/podautoscaler/config"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/internal/prometheus"
	"github.com/kube-hpa/kube-hpa/internal/sources"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

const metricsQPSFlag = "horizontal-pod-autoscaler-metrics-qps"

// AddedFlags are the controller's flags that Kubernetes' own lacks.
type AddedFlags struct {
	// ReadPods starts as the default. A control plane may not reach the pods, and has no business there unless its admin says so.
	ReadPods   bool
	metricsQPS float32
	prometheus prometheus.Flags
	trusted    []string
}

// Bind adds the flags to a set.
func (f *AddedFlags) Bind(flags *pflag.FlagSet) {
	flags.Float32Var(&f.metricsQPS, metricsQPSFlag, 1000,
		"The most queries a second that the horizontal pod autoscaler sends to each of the resource, custom and external metrics APIs. "+
			"It starts at --kube-api-qps, and sends more while the API bears it. Over the limit, the extra syncs of a short period wait longest.")
	flags.BoolVar(&f.ReadPods, sources.ReadPodsFlag, f.ReadPods, "Read the metrics pages of the pods whose HPA names them as a source.")
	f.prometheus.Bind(flags)
	flags.StringSliceVar(&f.trusted, "prometheus-trusted-namespaces", nil, "The namespaces whose HPAs may query every series in Prometheus. Any other sees only its own.")
}

// Validate checks the flags.
func (f *AddedFlags) Validate() error {
	if !(f.metricsQPS > 0) {
		return fmt.Errorf("--%s must be greater than 0, but is %v", metricsQPSFlag, f.metricsQPS)
	}
	_, err := f.sources()
	return err
}

func (f *AddedFlags) sources() (sources.Config, error) {
	config := sources.Config{Trusted: f.trusted}
	if f.ReadPods {
		config.Pods = sources.NewTransport()
	}
	client, err := f.prometheus.Client()
	if client != nil {
		config.Prometheus = client
	}
	return config, err
}

// Options joins the added flags with Kubernetes' own, the rate limit of the kubeconfig and the features.
func (f *AddedFlags) Options(flags hpaconfig.HPAControllerConfiguration, kubeconfig *rest.Config, features scaling.Features) (podautoscaler.Options, error) {
	tolerance, err := resource.ParseQuantity(strconv.FormatFloat(flags.HorizontalPodAutoscalerTolerance, 'f', 9, 64))
	if err != nil {
		return podautoscaler.Options{}, fmt.Errorf("--horizontal-pod-autoscaler-tolerance must be a number, but is %v", flags.HorizontalPodAutoscalerTolerance)
	}
	period := flags.HorizontalPodAutoscalerSyncPeriod.Duration
	if period <= 0 {
		return podautoscaler.Options{}, fmt.Errorf("--horizontal-pod-autoscaler-sync-period must be greater than 0, but is %v", period)
	}
	allowed, err := f.sources()
	return podautoscaler.Options{
		Sources: allowed,
		Config: scaling.Config{
			Defaults: decision.Defaults{
				Tolerance:               exact.RatioOf(tolerance),
				DownscaleWindow:         flags.HorizontalPodAutoscalerDownscaleStabilizationWindow.Duration,
				CPUInitializationPeriod: flags.HorizontalPodAutoscalerCPUInitializationPeriod.Duration,
				InitialReadinessDelay:   flags.HorizontalPodAutoscalerInitialReadinessDelay.Duration,
			},
			SyncPeriod: period,
			Features:   features,
		},
		Workers:    int(flags.ConcurrentHorizontalPodAutoscalerSyncs),
		APIQPS:     cmp.Or(kubeconfig.QPS, rest.DefaultQPS),
		APIBurst:   cmp.Or(kubeconfig.Burst, rest.DefaultBurst),
		MetricsQPS: f.metricsQPS,
		Phase:      schedule.Phase,
	}, err
}
