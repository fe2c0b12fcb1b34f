package app

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/controller-manager/pkg/clientbuilder"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app/config"
	kubefeatures "k8s.io/kubernetes/pkg/features"

	"github.com/kube-hpa/kube-hpa/cmd/internal/wiring"
	"github.com/kube-hpa/kube-hpa/pkg/apis/features"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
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

func newAutoscaling(c *config.Config, added *wiring.AddedFlags) (*autoscaling, error) {
	options, err := added.Options(c.ComponentConfig.HPAController, c.Kubeconfig, enabledFeatures())
	if err != nil {
		return nil, err
	}
	a := &autoscaling{
		options: options,
		manager: rest.AddUserAgent(rest.CopyConfig(c.Kubeconfig), identity+"-informers"),
		builder: clientbuilder.SimpleControllerClientBuilder{ClientConfig: rest.CopyConfig(c.Kubeconfig)},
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
	logger := klog.LoggerWithName(klog.FromContext(ctx), wiring.ControllerName)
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
	return wiring.Controller{
		Program: "kube-controller-manager", EventSource: identity, Reader: a.manager, Writer: controller, Options: a.options,
	}.Run(ctx)
}
