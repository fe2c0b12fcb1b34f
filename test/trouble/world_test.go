package trouble

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

	// stop is nil while no manager leads. One starts at leaderDue.
	stop      func()
	leaderDue time.Duration
	// phase is from 0 to 1, and says how late within a period each manager starts.
	phase float64
}

type backup struct {
	etcd      virtual.Snapshot
	workloads []stored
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
	}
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

// watched is the ways in which the lists and watches of a resource can fail.
type watched interface {
	Stall(bool)
	Expire()
	RefuseLists(error)
	RefuseWatches(error)
	HangLists(bool)
}

func (w *world) eachStore(t *trouble, change func(watched)) {
	for resource, store := range map[string]watched{
		"hpas": w.HPAs, "pods": w.Pods, "deployments": w.Deployments, "replicasets": w.ReplicaSets,
		"statefulsets": w.StatefulSets, "widgets": w.Widgets, "crds": w.CRDs, "replicationcontrollers": w.ReplicationControllers,
	} {
		if t.covers(resource) {
			change(store)
		}
	}
}

func refuse(lists, watches error) func(watched) {
	return func(store watched) {
		store.RefuseLists(lists)
		store.RefuseWatches(watches)
	}
}

func (w *world) begin(t *trouble) {
	busy := apierrors.NewTooManyRequests("the storage is initializing", 1)
	switch t.kind {
	case watchStalls:
		w.eachStore(t, func(store watched) { store.Stall(true) })
	case watchRefused:
		w.eachStore(t, refuse(nil, busy))
	case undecodable:
		w.eachStore(t, refuse(apierrors.NewInternalError(errors.New("no key decrypts an object")), busy))
	case serverAway:
		w.eachStore(t, refuse(errServerAway, errServerAway))
	case listsHang:
		w.eachStore(t, func(store watched) { store.HangLists(true) })
		w.eachStore(t, watched.Expire)
	case etcdRestored, etcdRestoredUnseen:
		w.backUp(t)
	case noLeader:
		w.stopManager()
		w.leaderDue = t.until + time.Duration(w.phase*float64(defaultPeriod)).Truncate(tick)
		w.shiftStatuses(t.delay)
	}
}

func (w *world) end(t *trouble) {
	switch t.kind {
	case watchStalls:
		w.eachStore(t, func(store watched) { store.Stall(false) })
	case watchRefused, undecodable, serverAway:
		w.eachStore(t, refuse(nil, nil))
	case listsHang:
		w.eachStore(t, func(store watched) { store.HangLists(false) })
	case etcdRestored:
		w.eachStore(t, watched.Expire)
		w.restore(t)
	case etcdRestoredUnseen:
		w.restore(t)
	}
}

func (w *world) backUp(t *trouble) {
	b := backup{etcd: w.Snapshot()}
	for _, load := range w.workloads {
		state := load.stored
		state.pods = slices.Clone(state.pods)
		b.workloads = append(b.workloads, state)
	}
	w.backups[t] = b
}

func (w *world) restore(t *trouble) {
	w.Restore(w.backups[t].etcd)
	for i, load := range w.workloads {
		load.stored = w.backups[t].workloads[i]
	}
}

func (w *world) stopManager() {
	if w.stop != nil {
		w.stop()
		w.stop = nil
	}
}

// shiftStatuses makes the statuses look as if a manager had written them whose clock is that far ahead.
func (w *world) shiftStatuses(ahead time.Duration) {
	shift := func(t *metav1.Time) {
		if t != nil {
			t.Time = t.Add(ahead)
		}
	}
	for _, load := range w.workloads {
		hpa := w.HPAs.Get(load.namespace, load.name)
		status := &hpa.Status
		shift(status.LastScaleTime)
		for i := range status.Conditions {
			shift(&status.Conditions[i].LastTransitionTime)
		}
		for i := range status.RecentRescales {
			shift(&status.RecentRescales[i].Time)
		}
		if status.LastScaleDecision != nil {
			shift(&status.LastScaleDecision.LastTransitionTime)
		}
		w.HPAs.Put(hpa)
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
	return nil
}

func (w *world) serverIsAway() bool {
	now := w.now()
	return slices.ContainsFunc(w.troubles, func(t trouble) bool { return t.kind == serverAway && t.activeAt(now) })
}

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
		if err := sleep(ctx, t.delay); err != nil {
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
