package trouble

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/kubernetes/pkg/controller/podautoscaler"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/internal/stockmetrics"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/test/virtual"
	"github.com/kube-hpa/kube-hpa/test/virtual/stockapi"
)

const (
	stockTolerance          = 0.1
	cpuInitializationPeriod = 5 * time.Minute
	initialReadinessDelay   = 30 * time.Second
)

// stockFlags are flags of stock's manager.
type stockFlags struct {
	period, window time.Duration
	workers, burst int
	qps            float32
	// webhook is nil unless the chart is installed.
	webhook *chart
}

var defaultFlags = stockFlags{period: defaultPeriod, window: defaultWindow, workers: 5, qps: 20, burst: 30}

// flagsToKeep has limits under which any fleet keeps that period.
func flagsToKeep(period time.Duration) stockFlags {
	return stockFlags{period: period, window: defaultWindow, workers: 300, qps: 1000, burst: 1000}
}

// start starts stock's controller. As in the manager, it has five clients with a rate limit each:
// one for scales, one for statuses and events, and one for each metrics API.
func (f stockFlags) start(w *world) (stop func()) {
	return virtual.Run(logr.Discard(), func(ctx context.Context) {
		client := stockapi.Client{Cluster: w.Cluster, Throttle: f.newThrottle(ctx)}
		scales := throttledScales{cluster: w.Cluster, throttle: f.newThrottle(ctx), webhook: f.webhook}
		if f.webhook != nil {
			client.Cluster = stocksWrites{chart: f.webhook}
		}
		hpas, pods := stockapi.NewHPAInformer(w.Cluster), stockapi.NewPodInformer(w.Cluster)
		c := podautoscaler.NewHorizontalController(ctx, client, scales, client, virtual.Mapper, f.throttledMetrics(ctx, w).Client(),
			hpas, pods, f.period, f.window, stockTolerance, cpuInitializationPeriod, initialReadinessDelay)

		var informers sync.WaitGroup
		informers.Go(func() { hpas.RunWithContext(ctx) })
		informers.Go(func() { pods.RunWithContext(ctx) })
		c.Run(ctx, f.workers)
		informers.Wait()
	})
}

// newThrottle returns a wait for one client's rate limit. It ends early when the manager does, and the request then fails by itself.
func (f stockFlags) newThrottle(ctx context.Context) func() {
	limiter := flowcontrol.NewTokenBucketRateLimiter(f.qps, f.burst)
	return func() { _ = limiter.Wait(ctx) }
}

func (f stockFlags) throttledMetrics(ctx context.Context, w *world) stockmetrics.Answers {
	throttleUsage, throttleCustom, throttleExternal := f.newThrottle(ctx), f.newThrottle(ctx), f.newThrottle(ctx)
	return stockmetrics.Answers{
		Usage: func(namespace, podSelector string) ([]metricsv1beta1.PodMetrics, error) {
			throttleUsage()
			return w.usage(ctx, namespace, podSelector)
		},
		Values: func(_ string, m *decision.Metric) ([]metricsapi.Value, error) {
			if m.Type == autoscalingv2.ExternalMetricSourceType {
				throttleExternal()
			} else {
				throttleCustom()
			}
			return w.values(ctx, m.Name)
		},
	}
}

type throttledScales struct {
	scale.ScaleInterface
	cluster  *virtual.Cluster
	throttle func()
	webhook  *chart
}

func (s throttledScales) Scales(namespace string) scale.ScaleInterface {
	s.ScaleInterface = s.cluster.Scales(namespace)
	return s
}

func (s throttledScales) Get(ctx context.Context, resource schema.GroupResource, name string, options metav1.GetOptions) (*autoscalingv1.Scale, error) {
	s.throttle()
	return s.ScaleInterface.Get(ctx, resource, name, options)
}

func (s throttledScales) Update(ctx context.Context, resource schema.GroupResource, sent *autoscalingv1.Scale, options metav1.UpdateOptions) (*autoscalingv1.Scale, error) {
	s.throttle()
	if s.webhook != nil {
		if err := s.webhook.admitScale(ctx, resource, sent); err != nil {
			return nil, err
		}
	}
	return s.ScaleInterface.Update(ctx, resource, sent, options)
}
