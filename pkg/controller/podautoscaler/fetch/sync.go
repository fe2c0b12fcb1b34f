package fetch

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// One HPA has at most maxPerHPA adapter queries in flight.
const maxPerHPA = 4

// Under a backend's quota, the same places in the period would mean the same losers. So an HPA moves at its third failure in a row,
// and at each further one. If those that failed once or twice moved too, they would take as many turns from it as it gains.
const firstMove, maxMoves = 3, 24

// Memory is what one HPA's queries have shown. The zero value knows nothing.
type Memory struct {
	sharing sharing
	// metrics has an entry for each metric, unless all are of resources.
	metrics []metricMemory
	// failures is the number of syncs in a row in which a query failed.
	failures uint
	// Moves counts the times that the HPA is to take another place in the period.
	Moves uint8
	// unsent is the priority of a query that failed unsent. The next sync takes it over, so that each query is sent in the end.
	unsent *throttle.Priority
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
	// Waited is the longest that a query waited for the limits.
	Waited time.Duration
}

// result is what became of the query for one metric.
type result struct {
	reading decision.Reading
	err     error
	// waited is the time before the query was sent.
	waited time.Duration
}

// Begin announces a sync, so that others in its namespace can share a list with it. The caller must call End.
// The period is the time within which the sync should end.
func (f *Fetcher) Begin(namespace string, spec *decision.Spec, memory *Memory, priority throttle.Priority, period time.Duration) *Sync {
	if memory.unsent != nil {
		priority = *memory.unsent
	}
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

	results := make([]result, len(metrics))
	s.Took = make([]time.Duration, len(metrics))
	var all errgroup.Group
	if len(adapters) > 0 {
		all.Go(func() error { return s.readAdapters(ctx, q, adapters, results) })
	}
	if len(resources) > 0 {
		s.readResources(ctx, q, resources, results)
	}
	s.End()
	// Each error is in its metric's result.
	_ = all.Wait()
	return s.readings(metrics, results)
}

func (s *Sync) readResources(ctx context.Context, q *observe.Query, indexes []int, results []result) {
	request := s.askForUsage(q, s.memory.sharing.limit(time.Now()), s.priority)
	s.End()
	answer := s.awaitUsage(ctx, q, request)
	for _, i := range indexes {
		s.Took[i] = time.Since(request.asked)
		results[i] = result{reading: answer.Reading(q, &q.Spec.Metrics[i]), err: answer.Err, waited: answer.waited}
	}
}

func (s *Sync) readAdapters(ctx context.Context, q *observe.Query, indexes []int, results []result) error {
	if len(s.memory.metrics) != len(results) {
		s.memory.metrics = make([]metricMemory, len(results))
	}
	var queries errgroup.Group
	queries.SetLimit(maxPerHPA)
	for _, i := range indexes {
		queries.Go(func() error {
			began := time.Now()
			results[i] = s.readMetric(ctx, q, &q.Spec.Metrics[i], &s.memory.metrics[i])
			s.Took[i] = time.Since(began)
			return results[i].err
		})
	}
	return queries.Wait()
}

func (s *Sync) readings(metrics []decision.Metric, results []result) []decision.Reading {
	readings := make([]decision.Reading, len(results))
	failures := s.memory.failures
	s.memory.unsent, s.memory.failures = nil, 0
	for i, r := range results {
		readings[i] = r.reading
		if r.err != nil {
			readings[i] = metricsapi.Failed(&metrics[i], r.err)
			s.memory.failures = failures + 1
		}
		if errors.Is(r.err, errSilent) {
			s.memory.unsent = new(s.priority)
		}
		s.Waited = max(s.Waited, r.waited)
	}
	if n := s.memory.failures; n >= firstMove && n < firstMove+maxMoves {
		s.memory.Moves++
	}
	return readings
}
