package app

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/kubernetes/scheme"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/transport"
	controllersmetrics "k8s.io/component-base/metrics/prometheus/controllers"
	"k8s.io/controller-manager/pkg/clientbuilder"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app/config"
	kubefeatures "k8s.io/kubernetes/pkg/features"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/pkg/features"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// identity names the controller's service account, user agent and events.
const identity = "horizontal-pod-autoscaler"

// autoscaling is the HPA controller, configured and ready to connect.
type autoscaling struct {
	options podautoscaler.Options
	manager *rest.Config
	builder clientbuilder.ControllerClientBuilder
	// fence wraps the transport of every client that writes.
	fence transport.WrapperFunc
}

func newAutoscaling(c *config.Config, metricsQPS float32) (*autoscaling, error) {
	flags := c.ComponentConfig.HPAController
	tolerance, err := resource.ParseQuantity(strconv.FormatFloat(flags.HorizontalPodAutoscalerTolerance, 'f', 9, 64))
	if err != nil {
		return nil, fmt.Errorf("--horizontal-pod-autoscaler-tolerance must be a number, but is %v", flags.HorizontalPodAutoscalerTolerance)
	}
	period := flags.HorizontalPodAutoscalerSyncPeriod.Duration
	if period <= 0 {
		return nil, fmt.Errorf("--horizontal-pod-autoscaler-sync-period must be greater than 0, but is %v", period)
	}
	a := &autoscaling{
		manager: rest.AddUserAgent(rest.CopyConfig(c.Kubeconfig), identity+"-informers"),
		builder: clientbuilder.SimpleControllerClientBuilder{ClientConfig: rest.CopyConfig(c.Kubeconfig)},
		options: podautoscaler.Options{
			Config: scaling.Config{
				Defaults: decision.Defaults{
					Tolerance:               exact.RatioOf(tolerance),
					DownscaleWindow:         flags.HorizontalPodAutoscalerDownscaleStabilizationWindow.Duration,
					CPUInitializationPeriod: flags.HorizontalPodAutoscalerCPUInitializationPeriod.Duration,
					InitialReadinessDelay:   flags.HorizontalPodAutoscalerInitialReadinessDelay.Duration,
				},
				SyncPeriod: period,
				Features:   enabledFeatures(),
			},
			Workers:    int(flags.ConcurrentHorizontalPodAutoscalerSyncs),
			APIQPS:     cmp.Or(c.Kubeconfig.QPS, rest.DefaultQPS),
			APIBurst:   cmp.Or(c.Kubeconfig.Burst, rest.DefaultBurst),
			MetricsQPS: metricsQPS,
			Phase:      schedule.Phase,
		},
	}
	if c.ComponentConfig.KubeCloudShared.UseServiceAccountCredentials {
		a.builder = clientbuilder.NewDynamicClientBuilder(rest.AnonymousClientConfig(c.Kubeconfig), c.Client.CoreV1(), metav1.NamespaceSystem)
	}
	return a, nil
}

func enabledFeatures() scaling.Features {
	on := utilfeature.DefaultFeatureGate.Enabled
	return scaling.Features{
		Features: explain.Features{
			DecisionTrace: on(features.HPAStatusDecisionTrace),
			ScaleToZero:   on(kubefeatures.HPAScaleToZero),
			Generation:    on(kubefeatures.HPAGeneration),
		},
		SelectionStrategy: on(features.HPASelectionStrategy),
		SyncPeriod:        on(features.HPAConfigurableSyncPeriod),
		Tolerance:         on(kubefeatures.HPAConfigurableTolerance),
		PodLevelResources: on(kubefeatures.PodLevelResources),
	}
}

// run scales until ctx ends. Connecting creates the service account, so it is retried until the API server answers.
func (a *autoscaling) run(ctx context.Context) {
	logger := klog.LoggerWithName(klog.FromContext(ctx), controllerName)
	ctx = klog.NewContext(ctx, logger)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := a.connectAndRun(ctx); err != nil {
			logger.Error(err, "Cannot start the HPA controller yet")
		}
	}, time.Second)
}

func (a *autoscaling) connectAndRun(ctx context.Context) error {
	controller, err := a.builder.Config(identity)
	if err != nil {
		return err
	}
	controller.Wrap(a.fence)
	core, err := coreclient.NewForConfig(controller)
	if err != nil {
		return err
	}
	events := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(report.Correlation))
	defer events.Shutdown()
	events.StartStructuredLogging(3)
	events.StartRecordingToSink(&coreclient.EventSinkImpl{Interface: core.Events(metav1.NamespaceAll)})

	clients, err := podautoscaler.NewClients(a.manager, controller, events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: identity}))
	if err != nil {
		return err
	}
	controllersmetrics.Register()
	gauge := controllersmetrics.NewControllerManagerMetrics("kube-controller-manager")
	gauge.ControllerStarted(controllerName)
	defer gauge.ControllerStopped(controllerName)
	podautoscaler.Run(ctx, clients, a.options)
	return nil
}
