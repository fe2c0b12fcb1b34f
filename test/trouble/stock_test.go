package trouble

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/kubernetes/pkg/controller/podautoscaler"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/metricsapi"
	"github.com/kube-hpa/kube-hpa/test/virtual"
	"github.com/kube-hpa/kube-hpa/test/virtual/stockapi"
)

// These are the manager's default flags.
const (
	stockWorkers            = 5
	stockQPS, stockBurst    = 20, 30
	stockTolerance          = 0.1
	cpuInitializationPeriod = 5 * time.Minute
	initialReadinessDelay   = 30 * time.Second
)

// stock returns stock's controller with that sync period and scale-down window. As in the manager, it has five clients with a rate limit each:
// one for scales, one for statuses and events, and one for each metrics API.
func stock(period, window time.Duration) controller {
	return func(w *world) func() {
		return virtual.Run(logr.Discard(), func(ctx context.Context) {
			client := stockapi.Client{Cluster: w.Cluster, Throttle: newThrottle(ctx)}
			scales := throttledScales{cluster: w.Cluster, throttle: newThrottle(ctx)}
			hpas, pods := stockapi.NewHPAInformer(w.Cluster), stockapi.NewPodInformer(w.Cluster)
			c := podautoscaler.NewHorizontalController(ctx, client, scales, client, virtual.Mapper, throttledMetrics(ctx, w).Client(),
				hpas, pods, period, window, stockTolerance, cpuInitializationPeriod, initialReadinessDelay)

			var informers sync.WaitGroup
			informers.Go(func() { hpas.RunWithContext(ctx) })
			informers.Go(func() { pods.RunWithContext(ctx) })
			c.Run(ctx, stockWorkers)
			informers.Wait()
		})
	}
}

// newThrottle returns a wait for one client's rate limit. It ends early when the manager does, and the request then fails by itself.
func newThrottle(ctx context.Context) func() {
	limiter := flowcontrol.NewTokenBucketRateLimiter(stockQPS, stockBurst)
	return func() { _ = limiter.Wait(ctx) }
}

func throttledMetrics(ctx context.Context, w *world) stockapi.Metrics {
	adapter := func(throttle func()) func(string) ([]metricsapi.Value, error) {
		return func(metric string) ([]metricsapi.Value, error) {
			throttle()
			return w.values(ctx, metric)
		}
	}
	throttleUsage := newThrottle(ctx)
	return stockapi.Metrics{
		Usage: func(namespace, podSelector string) ([]metricsv1beta1.PodMetrics, error) {
			throttleUsage()
			return w.usage(ctx, namespace, podSelector)
		},
		Custom: adapter(newThrottle(ctx)), External: adapter(newThrottle(ctx)),
	}
}

type throttledScales struct {
	scale.ScaleInterface
	cluster  *virtual.Cluster
	throttle func()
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
	return s.ScaleInterface.Update(ctx, resource, sent, options)
}
