package wiring

import (
	"cmp"
	"context"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	controllersmetrics "k8s.io/component-base/metrics/prometheus/controllers"
	"k8s.io/kubernetes/cmd/kube-controller-manager/names"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
)

// ControllerName names the controller in logs and metrics.
const ControllerName = names.HorizontalPodAutoscalerController

// Controller is the HPA controller, with all that differs between the programs that run it.
type Controller struct {
	// Program labels the metric of running controllers, and EventSource the events.
	Program, EventSource string
	// Reader and Writer are the identities of podautoscaler.NewClients.
	Reader, Writer *rest.Config
	Options        podautoscaler.Options
	// Unlisted, if set, is true while the controller runs and has no list of the HPAs.
	Unlisted *atomic.Bool
	// Adapt, if set, changes the clients before the controller gets them.
	Adapt func(*podautoscaler.Clients, *rest.Config) error
}

// Run scales until ctx ends.
func (c Controller) Run(ctx context.Context) error {
	events, err := StartEvents(ctx, c.Writer, c.EventSource)
	if err != nil {
		return err
	}
	clients, err := podautoscaler.NewClients(c.Reader, c.Writer, events)
	if err != nil {
		return err
	}
	if c.Adapt != nil {
		if err := c.Adapt(&clients, c.Writer); err != nil {
			return err
		}
	}
	controllersmetrics.Register()
	gauge := controllersmetrics.NewControllerManagerMetrics(c.Program)
	gauge.ControllerStarted(ControllerName)
	defer gauge.ControllerStopped(ControllerName)
	unlisted := cmp.Or(c.Unlisted, &atomic.Bool{})
	unlisted.Store(true)
	c.Options.OnListed = func() { unlisted.Store(false) }
	podautoscaler.Run(ctx, clients, c.Options)
	return nil
}

// StartEvents returns a recorder that sends its events until ctx ends.
func StartEvents(ctx context.Context, config *rest.Config, source string) (record.EventRecorder, error) {
	core, err := coreclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	events := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(report.Correlation))
	events.StartStructuredLogging(3)
	events.StartRecordingToSink(&coreclient.EventSinkImpl{Interface: core.Events(metav1.NamespaceAll)})
	return events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: source}), nil
}
