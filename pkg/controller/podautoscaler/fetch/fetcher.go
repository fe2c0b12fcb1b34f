// Package fetch gets the metrics of all HPAs within the limits: it shares lists of resource usage among the HPAs of a
// namespace, and keeps slow adapters apart from quick ones.
package fetch

import (
	"math"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/metricsapi"
)

// Fetcher fetches the metrics of all HPAs.
type Fetcher struct {
	api metricsapi.API
	// countPods returns the number of pods in a namespace.
	countPods func(namespace string) int
	batches   cache.ByNamespace[batch]

	// Each query that awaits an answer holds one of the API server's seats, so the lanes are small.
	resource *lane
	adapters adapterLanes
}

// New returns a fetcher that sends qps queries a second, in the pools that newPool makes.
// A namespace can have more queries in flight than Kubernetes' own controller has with that many workers.
func New(api metricsapi.API, countPods func(string) int, qps float32, workers int, newPool func(throttle.Limits) *throttle.Pool) *Fetcher {
	rate := throttle.NewRate(qps, int(math.Ceil(min(float64(qps), math.MaxInt32))))
	newLane := func(name string, slots int) *lane {
		return &lane{Pool: newPool(throttle.Limits{
			Rate: rate, Slots: max(slots, 2*workers+2), Timeout: queryTimeout, Running: telemetry.QueriesInFlight.WithLabelValues(name),
		})}
	}
	return &Fetcher{
		api: api, countPods: countPods, resource: newLane("resource", 16),
		adapters: adapterLanes{quick: newLane("quick", 32), slow: newLane("slow", 16), hung: newLane("hung", 12)},
	}
}
