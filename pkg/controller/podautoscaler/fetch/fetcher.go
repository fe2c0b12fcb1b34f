// Package fetch gets the metrics of all HPAs. It shares lists of resource usage among the HPAs of a namespace,
// and asks each metrics API no harder than that can bear.
package fetch

import (
	"golang.org/x/time/rate"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/internal/sources"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
)

// maxSlots is small because each query that awaits an answer holds one of the API server's seats.
const maxSlots = 32

// Fetcher fetches the metrics of all HPAs.
type Fetcher struct {
	api     metricsapi.API
	sources *sources.Config
	// countPods returns the number of pods in a namespace.
	countPods func(namespace string) int
	batches   cache.ByNamespace[batch]

	resource, custom, external, prometheus *backend
}

// Limits apply to each metrics API.
type Limits struct {
	// Stock is how hard Kubernetes' own controller would ask, with Burst queries at once. A rate of 0 or less is none.
	Stock  Size
	Burst  int
	MaxQPS float64
}

// New returns a fetcher whose queries wait in the pools that newPool makes.
func New(api metricsapi.API, own *sources.Config, countPods func(string) int, limits Limits, newPool func(throttle.Limits) *throttle.Pool) *Fetcher {
	floor, ceiling := limits.Stock, Size{Slots: max(maxSlots, limits.Stock.Slots), QPS: limits.MaxQPS}
	if floor.QPS <= 0 || floor.QPS > ceiling.QPS {
		floor.QPS = ceiling.QPS
	}
	inFlight := func(lane string) throttle.Gauge { return telemetry.QueriesInFlight.WithLabelValues(lane) }
	newBackend := func(name string) *backend {
		b := &backend{
			rate:  rate.NewLimiter(rate.Limit(floor.QPS), max(limits.Burst, 1)),
			limit: limit{Size: floor, floor: floor, ceiling: ceiling}, inFlight: map[*flight]struct{}{},
		}
		b.Pool = newPool(throttle.Limits{Rate: b.rate, Slots: floor.Slots, Share: floor.Slots, Timeout: queryTimeout, Running: inFlight(name)})
		b.hung = newPool(throttle.Limits{Rate: throttle.NewRate(0, 0), Slots: floor.Slots + 1, Share: floor.Slots + 1, Timeout: queryTimeout + silenceLimit, Running: inFlight("hung")})
		return b
	}
	return &Fetcher{
		api: api, sources: own, countPods: countPods,
		resource: newBackend("resource"), custom: newBackend("custom"), external: newBackend("external"), prometheus: newBackend("prometheus"),
	}
}
