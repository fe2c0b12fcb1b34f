package metrics

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fair"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
)

// slowAfter is how long an adapter's query may take before it has to make way for others.
const slowAfter = 2 * time.Second

var errEvicted = errors.New("the query had to make way for others")

// A lane is a share of the places. A query that waits for an answer holds one of the API server's seats,
// which the scheduler and the other controllers need too, so there are few.
type lane uint8

const (
	// resourceLane is for the resource metrics API.
	resourceLane lane = iota
	// adapterLane is for custom and external queries that were quick last time.
	adapterLane
	// slowLane is for queries that were slow last time, but answered.
	slowLane
	// hungLane is for queries that have become slow, or failed slowly last time.
	hungLane
	// probeLane gives the latter a short chance to show that they have recovered.
	// Only here and in adapterLane can a query be evicted.
	probeLane
	lanes
)

var laneNames = [lanes]string{"resource", "adapter", "slow", "hung", "probe"}

// gate bounds the queries in flight.
type gate struct {
	places int

	mu      sync.Mutex
	running [lanes]int
	waiting [lanes]fair.Queue[*ticket]
	// overdue queries are slow and have found no place in the hung lane, oldest first.
	overdue []*ticket
	// evicting counts the evicted queries of each lane that have yet to leave.
	evicting [lanes]int
}

type ticket struct {
	lane          lane
	admitted      chan struct{}
	cancel        context.CancelCauseFunc
	timer         *time.Timer
	evicted, left bool
}

// enter waits for a place. The returned context ends with errEvicted if the place is taken back.
func (g *gate) enter(ctx context.Context, l lane) (context.Context, *ticket, error) {
	t := &ticket{lane: l, admitted: make(chan struct{})}
	ctx, t.cancel = context.WithCancelCause(ctx)
	g.update(func() { g.waiting[l].Push(t, fair.TenantOf(ctx)) })
	select {
	case <-t.admitted:
		return ctx, t, nil
	case <-time.After(timeout):
		t.cancel(errCrowded)
	case <-ctx.Done():
	}
	g.leave(t)
	return nil, nil, context.Cause(ctx)
}

func (g *gate) leave(t *ticket) {
	t.cancel(nil)
	g.update(func() {
		t.left = true
		if g.waiting[t.lane].Remove(t) {
			return
		}
		if t.timer != nil {
			t.timer.Stop()
		}
		if t.evicted {
			g.evicting[t.lane]--
		}
		g.overdue = slices.DeleteFunc(g.overdue, func(other *ticket) bool { return other == t })
		g.count(t.lane, -1)
	})
}

// update makes a change, then gives out the places that are free and takes back those that are needed.
func (g *gate) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	for len(g.overdue) > 0 && g.running[hungLane] < g.share(hungLane) {
		t := g.overdue[0]
		g.overdue = g.overdue[1:]
		g.count(t.lane, -1)
		t.lane = hungLane
		g.count(hungLane, +1)
	}
	g.admit(resourceLane, resourceLane)
	g.admit(adapterLane, adapterLane)
	g.admit(slowLane, slowLane)
	g.admit(hungLane, hungLane)
	g.admit(slowLane, hungLane)
	g.admit(probeLane, hungLane)
	g.admit(probeLane, probeLane)
	g.overdue = slices.DeleteFunc(g.overdue, g.evictIfNeeded)
}

// share is the most places that a lane may hold. All adapter lanes together hold no more than adapterLane may.
func (g *gate) share(l lane) int {
	return g.places * [lanes]int{resourceLane: 8, adapterLane: 12, slowLane: 3, hungLane: 3, probeLane: 2}[l] / 16
}

func (g *gate) hasRoom(l lane) bool {
	adapters := g.running[adapterLane] + g.running[slowLane] + g.running[hungLane] + g.running[probeLane]
	return adapters+g.running[resourceLane] < g.places && g.running[l] < g.share(l) &&
		(l == resourceLane || adapters < g.share(adapterLane))
}

func (g *gate) admit(from, to lane) {
	for g.waiting[from].Len() > 0 && g.hasRoom(to) {
		t := g.waiting[from].Pop()
		t.lane = to
		g.count(to, +1)
		if to == adapterLane || to == probeLane {
			t.timer = time.AfterFunc(slowAfter, func() { g.update(func() { g.markOverdue(t) }) })
		}
		close(t.admitted)
	}
}

func (g *gate) markOverdue(t *ticket) {
	if !t.left {
		g.overdue = append(g.overdue, t)
	}
}

// evictIfNeeded calls off an overdue query if a waiting one could have its place.
func (g *gate) evictIfNeeded(t *ticket) bool {
	wanted := g.waiting[adapterLane].Len() + min(g.waiting[slowLane].Len(), g.share(slowLane)-g.running[slowLane])
	othersWait := wanted > g.evicting[adapterLane]+g.evicting[probeLane]
	probeWaits := g.waiting[probeLane].Len() > g.evicting[t.lane] && (t.lane == probeLane || g.running[probeLane] == 0)
	if !othersWait && !probeWaits {
		return false
	}
	t.evicted = true
	g.evicting[t.lane]++
	t.cancel(errEvicted)
	return true
}

func (g *gate) count(l lane, delta int) {
	g.running[l] += delta
	telemetry.QueriesInFlight.WithLabelValues(laneNames[l]).Add(float64(delta))
}
