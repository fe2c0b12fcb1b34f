// Package metrics fetches samples from the resource, custom and external metrics APIs,
// within a rate limit and a bound on the queries in flight.
package metrics

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fair"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/pods"
)

const (
	minPlaces = 32
	// sideBySide is the most adapter queries that one HPA has in flight.
	sideBySide = 4
)

// PodCache is what the fetcher needs to know of pods other than an HPA's own.
type PodCache interface {
	Count(namespace string) int
	Has(namespace, name string) bool
}

// Fetcher fetches the metrics of all HPAs.
type Fetcher struct {
	api     API
	pods    PodCache
	limiter *fair.Limiter
	gate    *gate
}

// NewFetcher returns a fetcher that sends qps queries a second, and keeps 32 in flight, or workers if that is more.
func NewFetcher(api API, pods PodCache, qps float32, workers int) *Fetcher {
	burst := int(math.Ceil(min(float64(qps), math.MaxInt32)))
	return &Fetcher{api: api, pods: pods, limiter: fair.NewLimiter(qps, burst), gate: &gate{places: max(minPlaces, workers)}}
}

// Request is what one sync wants to know.
type Request struct {
	Namespace string
	Metrics   []decision.Metric
	// Selector is nil if the target has none. Pods are those that match it.
	Selector *pods.Selector
	Pods     []decision.Pod
	// Seat is the sync's place in a shared query for resource metrics. It is needed if there is such a metric.
	Seat *Seat
	// Paces says how each metric's query went last time. Fetch updates it.
	Paces []Pace
}

// Result has an entry for each metric of a Request.
type Result struct {
	Readings []decision.Reading
	Took     []time.Duration
	// Held is the longest that the limits held back a query that was not slow.
	Held time.Duration
}

// Fetch reads every metric that can be evaluated. It returns early, with errors, if ctx ends.
func (f *Fetcher) Fetch(ctx context.Context, r *Request) Result {
	result := Result{Readings: make([]decision.Reading, len(r.Metrics)), Took: make([]time.Duration, len(r.Metrics))}
	var resources, adapters []int
	for i := range r.Metrics {
		switch m := &r.Metrics[i]; {
		case m.Problem != "", m.NeedsPods() && r.Selector == nil, m.PerPod() && len(r.Pods) == 0:
		case m.IsResource():
			resources = append(resources, i)
		default:
			adapters = append(adapters, i)
		}
	}

	var usage *usageQuery
	if len(resources) > 0 {
		usage = r.Seat.join(ctx, r)
	}
	r.Seat.Release()
	if len(adapters) > 0 {
		slices.SortStableFunc(adapters, func(a, b int) int { return cmp.Compare(r.Paces[a], r.Paces[b]) })
		f.askAdapters(ctx, r, adapters, &result)
	}
	if usage != nil {
		answer := usage.wait(ctx)
		result.Held = max(result.Held, answer.held)
		for _, i := range resources {
			result.Readings[i], result.Took[i] = answer.reading(r, &r.Metrics[i]), answer.took
		}
	}
	return result
}

// askAdapters runs a few queries at a time, in order. Once one has hung, those that have not begun are skipped,
// so that a sync with many hung metrics takes about as long as one with a few.
func (f *Fetcher) askAdapters(ctx context.Context, r *Request, order []int, result *Result) {
	var mu sync.Mutex
	stuck := false
	next := func() (int, bool) {
		mu.Lock()
		defer mu.Unlock()
		if len(order) == 0 || stuck {
			return 0, false
		}
		i := order[0]
		order = order[1:]
		return i, true
	}
	work := func() {
		for i, ok := next(); ok; i, ok = next() {
			reading, o := f.askAdapter(ctx, r, i)
			result.Readings[i], result.Took[i], r.Paces[i] = reading, o.took, o.pace
			mu.Lock()
			result.Held, stuck = max(result.Held, o.held), stuck || o.pace == hung && o.took >= timeout
			mu.Unlock()
		}
	}
	var others sync.WaitGroup
	for range min(len(order), sideBySide) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	for _, i := range order {
		result.Readings[i].Error = "not queried, because other metrics of this HPA get no answer"
	}
}
