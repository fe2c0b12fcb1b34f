package history

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	historyv1 "github.com/kube-hpa/api/loadhistory/v1"
	"github.com/kube-hpa/kube-hpa/pkg/apis/loadhistory"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/forecast"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	saveInterval = time.Hour
	// createDelay leaves a tool that is restoring a backup the time to create the object.
	createDelay = 5 * time.Minute
)

// saveGrid gives each HPA the same minute of the hour under every leader.
var saveGrid = scaling.Grid{Epoch: time.Unix(0, 0), Global: saveInterval}

// Keeper keeps the loads of one decision.History stored. Like that, it belongs to the HPA's running sync:
// each sync takes the answer to the last request, and may send the next.
type Keeper struct {
	store   *Store
	subject loadhistory.Subject
	history *decision.History
	outbox  *report.Outbox

	// pending is set from when a request is queued until its answer is taken.
	pending <-chan answer
	// merged are the series into which the stored object was merged. It is valid if isRead is set.
	merged []*forecast.Series
	isRead bool
	// stored is the metadata of that object. It is empty if there was none.
	stored metav1.ObjectMeta
	// saveAt is when the next save is due, and createAt the earliest time at which that may create the object.
	saveAt, createAt time.Time
	trouble
}

// Keep returns a keeper, which has sent no request yet.
func (s *Store) Keep(hpa report.Identity, target observe.Key, history *decision.History, outbox *report.Outbox) *Keeper {
	subject := loadhistory.Subject{APIVersion: hpa.APIVersion, Name: hpa.Name, UID: hpa.UID, Target: target}
	now := time.Now()
	k := &Keeper{store: s, subject: subject, history: history, outbox: outbox, createAt: now.Add(createDelay)}
	k.saveAfter(now)
	return k
}

// Keeps reports whether this is the keeper of that history.
func (k *Keeper) Keeps(history *decision.History) bool { return k.history == history }

// Sync gives the history what has been read, and queues the request that is due. It never waits.
func (k *Keeper) Sync() {
	now := time.Now()
	k.catchUp(now)
	switch {
	case k.pending != nil || now.Before(k.retryAt):
	case !k.isRead && k.cause == "":
		k.pending = k.store.read(k.store.Reads, k.subject)
	case !k.isRead:
		k.pending = k.store.read(k.store.Saves, k.subject)
	case !now.Before(k.saveAt) && k.canSave() && k.store.hasRoom():
		k.pending = k.store.save(k.encode())
	}
}

// Close queues a last save. The object stays for as long as its HPA does.
func (k *Keeper) Close() {
	k.catchUp(time.Now())
	if k.pending == nil && k.canSave() && k.store.hasRoom() {
		k.store.save(k.encode())
	}
}

func (k *Keeper) saveAfter(t time.Time) {
	k.saveAt = saveGrid.Next(t, saveInterval, schedule.Phase(string(k.subject.UID)))
}

// catchUp takes in what has happened since the last sync.
func (k *Keeper) catchUp(now time.Time) {
	// A series that has started anew, as after an edit that was undone, must not replace a longer one.
	isNew := func(load decision.Load) bool { return !slices.Contains(k.merged, load.Series) }
	if k.isRead && slices.ContainsFunc(k.history.Loads(), isNew) {
		k.isRead = false
	}
	select {
	case a := <-k.pending:
		k.pending = nil
		k.take(a, now)
	default:
	}
	// This lets go of the series that the history has dropped.
	clear(k.merged)
	k.merged = k.merged[:0]
	for _, load := range k.history.Loads() {
		k.merged = append(k.merged, load.Series)
	}
}

func (k *Keeper) take(a answer, now time.Time) {
	switch {
	case errors.Is(a.err, loadhistory.ErrChanged):
		k.isRead = false
		return
	case a.err != nil:
		k.failed(a.err, now, k.outbox)
		return
	case errors.Is(a.damage, loadhistory.ErrNewerFormat):
		k.failed(a.damage, now, k.outbox)
		return
	}
	k.trouble = trouble{}
	k.stored = metav1.ObjectMeta{}
	if a.object != nil {
		k.stored = a.object.ObjectMeta
	}
	if a.isRead {
		k.merge(a, now)
	} else {
		k.saveAfter(a.queued)
	}
}

// merge gives the history the stored loads. An object that is damaged, or that would not go with this HPA, is saved at once.
func (k *Keeper) merge(a answer, now time.Time) {
	for _, load := range a.loads {
		k.history.RestoreLoad(load)
	}
	k.isRead = true
	if a.damage != nil {
		k.outbox.Add(corev1.EventTypeWarning, explain.Event{
			Reason: "DamagedLoadHistory", Message: "dropped from LoadHistory " + k.stored.Name + ", and learned anew: " + a.damage.Error(),
		})
	}
	switch {
	case a.object == nil && k.saveAt.Before(k.createAt):
		k.saveAt = k.saveAt.Add(createDelay)
	case a.object != nil && (a.damage != nil || !k.subject.Owns(a.object)):
		k.saveAt = now
	}
}

// canSave is false while a save could replace what is stored with less.
func (k *Keeper) canSave() bool { return k.isRead && len(k.history.Loads()) > 0 }

// encode keeps the labels and other metadata that the stored object has.
func (k *Keeper) encode() *historyv1.LoadHistory {
	object := k.subject.Encode(k.history.Loads())
	if k.stored.ResourceVersion != "" {
		owners := object.OwnerReferences
		object.ObjectMeta = k.stored
		object.OwnerReferences = owners
	}
	return object
}
