// Package fetch gets the metrics of all HPAs within the limits: it shares lists of resource usage among the HPAs of a
// namespace, and keeps slow adapters apart from quick ones.
package fetch

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// timeout bounds one query, and also its wait for a slot.
const timeout = time.Minute

var errNoSlot = fmt.Errorf("not sent within %.0fs, because too many queries await an answer", timeout.Seconds())

// Fetcher fetches the metrics of all HPAs.
type Fetcher struct {
	api metricsapi.API
	// countPods returns the number of pods in a namespace.
	countPods func(namespace string) int
	batches   cache.ByNamespace[batch]

	// Each query that awaits an answer holds one of the API server's seats, so the pools are small.
	resource, quick, slow, hung, probe *throttle.Pool
}

// New returns a fetcher that sends qps queries a second, in the pools that newPool makes.
// A namespace can have at least as many queries in flight as there are workers, as in Kubernetes' own controller.
func New(api metricsapi.API, countPods func(string) int, qps float32, workers int, newPool func(throttle.Limits) *throttle.Pool) *Fetcher {
	rate := throttle.NewRate(qps, int(math.Ceil(min(float64(qps), math.MaxInt32))))
	pool := func(lane string, slots int) *throttle.Pool {
		return newPool(throttle.Limits{Rate: rate, Slots: slots, Timeout: timeout, Running: telemetry.QueriesInFlight.WithLabelValues(lane)})
	}
	return &Fetcher{
		api: api, countPods: countPods,
		resource: pool("resource", max(16, 2*workers)), quick: pool("quick", max(24, 2*workers)),
		slow: pool("slow", max(12, 2*workers)), hung: pool("hung", max(12, 2*workers)), probe: pool("probe", 4),
	}
}

// Memory is what one HPA's queries have shown. The zero value knows nothing.
type Memory struct {
	sharing sharing
	// paces has an entry for each metric, if the HPA asks an adapter.
	paces []pace
}

// Sync is one sync's use of the fetcher. It implements observe.Metrics.
type Sync struct {
	fetcher   *Fetcher
	namespace string
	memory    *Memory
	priority  throttle.Priority
	period    time.Duration
	// expected is set while the namespace's batch waits for this sync to ask.
	expected bool

	// Took has the time that each metric took to fetch.
	Took []time.Duration
	// Held is the longest that the limits held back a query that was not slow.
	Held time.Duration
}

// Begin announces a sync, so that others in its namespace can share a list with it. The caller must call End.
// The period is the time within which the sync should end.
func (f *Fetcher) Begin(namespace string, spec *decision.Spec, memory *Memory, priority throttle.Priority, period time.Duration) *Sync {
	s := &Sync{fetcher: f, namespace: namespace, memory: memory, priority: priority, period: period, expected: spec.ReadsResources()}
	if s.expected {
		f.batches.Write(namespace, func(b *batch) { b.expected++ })
	}
	return s
}

// End lets the namespace's other syncs go on without this one. It may be called more than once.
func (s *Sync) End() {
	if s.expected {
		s.expected = false
		s.fetcher.changeBatch(s.namespace, func(b *batch) { b.expected-- })
	}
}

// Read fetches every metric that the query wants. It returns early, with errors, if ctx ends.
func (s *Sync) Read(ctx context.Context, q *observe.Query) []decision.Reading {
	metrics := q.Spec.Metrics
	readings := make([]decision.Reading, len(metrics))
	s.Took = make([]time.Duration, len(metrics))
	var resources, adapters []int
	for i := range metrics {
		switch m := &metrics[i]; {
		case !q.Wants(m):
		case m.IsResource():
			resources = append(resources, i)
		default:
			adapters = append(adapters, i)
		}
	}

	var usage *usageRequest
	if len(resources) > 0 {
		usage = s.askForUsage(q, s.memory.sharing.limit(time.Now()))
	}
	s.End()
	waitForAdapters := s.askAdapters(ctx, q, adapters, readings)
	if usage != nil {
		answer := s.awaitUsage(ctx, q, usage)
		s.Held = answer.held
		for _, i := range resources {
			if s.Took[i] = time.Since(usage.asked); answer.err != nil {
				readings[i] = metricsapi.Failed(&metrics[i], answer.err)
			} else {
				readings[i] = answer.usage.Reading(q, &metrics[i])
			}
		}
	}
	s.Held = max(s.Held, waitForAdapters())
	return readings
}
