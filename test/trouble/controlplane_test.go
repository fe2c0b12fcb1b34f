package trouble

import (
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/test/virtual"
)

type backup struct {
	etcd      virtual.Snapshot
	workloads []stored
}

// watched is the ways in which the lists and watches of a resource can fail.
type watched interface {
	Stall(bool)
	Lag(bool)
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
	case cacheLags:
		w.eachStore(t, func(store watched) { store.Lag(true) })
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
	case cacheLags:
		w.eachStore(t, func(store watched) { store.Lag(false) })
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
