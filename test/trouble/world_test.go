package trouble

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-hpa/kube-hpa/test/virtual"
)

const (
	// The world moves, and is measured, once in a tick.
	tick = 3 * time.Second
	// Every request takes at least apiLatency. So none reads the world during a tick, and the world needs no lock.
	apiLatency = 3 * time.Millisecond

	defaultPeriod = 15 * time.Second
	defaultWindow = 5 * time.Minute
)

var errServerAway = fmt.Errorf("dial: %w", syscall.ECONNREFUSED)

// controller starts a controller in a world.
type controller func(*world) (stop func())

// world is one run of a scenario.
type world struct {
	scenario
	*virtual.Cluster
	// zero is when the scenario begins.
	zero        time.Time
	workloads   []*workload
	byName      map[string]*workload
	byNamespace map[string][]*workload
	backups     map[*trouble]backup
	// failingLock guards each workload's failing against other queries.
	failingLock sync.Mutex
	backends    backends

	// stop is nil while no manager leads. One starts at leaderDue.
	stop      func()
	leaderDue time.Duration
	// phase is from 0 to 1, and says how late within a period each manager starts.
	phase float64
}

// run returns what the users of each HPA saw.
func run(t *testing.T, s scenario, start controller, phase float64) timelines {
	seen := timelines{}
	synctest.Test(t, func(*testing.T) {
		w := newWorld(s, phase)
		w.stop = start(w)
		for now := time.Duration(0); now < s.length; now += tick {
			virtual.Advance(time.Until(w.zero.Add(now)))
			w.step(now)
			if w.stop == nil && now >= w.leaderDue {
				w.stop = start(w)
			}
		}
		w.stopManager()
		for _, load := range w.workloads {
			seen[load.name] = load.observer.timeline
		}
	})
	return seen
}

func newWorld(s scenario, phase float64) *world {
	w := &world{
		scenario: s, Cluster: virtual.NewCluster(), phase: phase,
		byName: map[string]*workload{}, byNamespace: map[string][]*workload{}, backups: map[*trouble]backup{},
		backends: backends{quotas: map[string]*rate.Limiter{}, inFlight: map[string]int{}},
	}
	// No HPA has the luck to be first in each run.
	w.HPAs.ListFrom = phase
	w.Intercept, w.AfterWrite = w.intercept, w.afterWrite
	longestPeriod := defaultPeriod
	for _, g := range s.fleet {
		longestPeriod = max(longestPeriod, g.period)
	}
	w.zero = time.Now().Add(time.Duration(phase * float64(longestPeriod)).Truncate(time.Second))
	// In the other scenarios, Widgets come from an aggregated API and cannot be watched.
	if s.seed%4 != 3 {
		w.CRDs.Put(virtual.WidgetCRD())
	}
	for i := range s.fleet {
		g := &s.fleet[i]
		for _, name := range g.names() {
			w.add(g, name)
		}
	}
	return w
}

func (w *world) add(g *group, name string) {
	load := &workload{group: g, world: w, name: name, namespace: "shop", labels: labels.Set{"app": name}, failing: map[string]bool{}}
	if g.spread {
		load.namespace = name
	}
	for i := range w.troubles {
		if t := &w.troubles[i]; t.reaches(w.seed, g.name, name) {
			load.troubles = append(load.troubles, t)
		}
	}
	w.workloads = append(w.workloads, load)
	w.byName[name] = load
	w.byNamespace[load.namespace] = append(w.byNamespace[load.namespace], load)
	load.create()
	load.scrape(w.now())
}

func (w *world) now() time.Duration { return time.Since(w.zero) }

func (w *world) step(now time.Duration) {
	for i := range w.troubles {
		t := &w.troubles[i]
		if t.from == now {
			w.begin(t)
		}
		if t.until == now {
			w.end(t)
		}
	}
	for _, load := range w.workloads {
		for _, t := range load.troubles {
			if t.from == now {
				load.begin(t)
			}
			if t.until == now {
				load.end(t)
			}
		}
		load.runContainers(now)
		load.reconcile(now)
		if now%scrapeInterval == 0 {
			load.scrape(now)
		}
		load.observer.observe(load, now)
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// reachServer is the start of every request.
func (w *world) reachServer(ctx context.Context) error {
	if err := sleep(ctx, apiLatency); err != nil {
		return err
	}
	if w.serverIsAway() {
		return errServerAway
	}
	return w.waitForLevel(ctx)
}

func (w *world) serverIsAway() bool { return w.shared(serverAway, "") != nil }

// workloadOf returns the workload that a target or an HPA belongs to.
func (w *world) workloadOf(name string) *workload {
	name, _, _ = strings.Cut(name, ".")
	return w.byName[name]
}

func (w *world) intercept(ctx context.Context, verb virtual.Verb, name string) error {
	err := w.reachServer(ctx)
	if err != nil || verb != virtual.WriteScale && verb != virtual.WriteStatus {
		return err
	}
	load := w.workloadOf(name)
	if t := load.struckBy(w.now(), writesHang, string(verb)); t != nil {
		// Like a query, a write hangs no longer than the trouble lasts.
		if err := sleep(ctx, min(t.delay, t.until-w.now())); err != nil {
			return err
		}
		return apierrors.NewInternalError(errors.New("a webhook did not answer"))
	}
	if load.struckBy(w.now(), writesRefused, string(verb)) != nil {
		return apierrors.NewForbidden(schema.GroupResource{}, name, errors.New("a webhook denied the request"))
	}
	return nil
}

func (w *world) afterWrite(_ context.Context, verb virtual.Verb, name string) error {
	if w.workloadOf(name).struckBy(w.now(), answersLost, string(verb)) != nil {
		return apierrors.NewTimeoutError("the request may still be processed", 0)
	}
	return nil
}
