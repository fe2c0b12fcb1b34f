package trouble

import (
	"fmt"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// crashInterval is how often a sidecar that keeps crashing is started again.
const crashInterval = 2 * time.Minute

// workload is a target with its pods, and plays the parts of their controllers and kubelets.
type workload struct {
	*group
	world           *world
	name, namespace string
	labels          labels.Set
	// troubles are those that reach it.
	troubles []*trouble

	stored
	podsCreated, hpasCreated int
	// sampled is the load at the latest scrape, and sampledPerPod what each serving pod had of it.
	sampled, sampledPerPod float64
	// failing has the metrics APIs whose latest query went wrong.
	failing  map[string]bool
	observer observer
}

// stored is the part of a workload that a backup of etcd holds.
type stored struct {
	// pods are in the order of their creation.
	pods                []pod
	revision, creations int
	// trial is a revision that runs beside the current one without replacing it, or zero.
	trial     int
	trialKind troubleKind
}

type pod struct {
	name     string
	revision int
	// These are times.
	created, restarted, sidecarRestarted, readyChanged time.Duration
	// slowerBy keeps pods from getting ready in step with syncs and scrapes.
	slowerBy time.Duration
	// started is set once the application has warmed up. It then works even while its sidecar is down.
	started, sidecarDown bool
	sample               *sample
}

func (p *pod) ready() bool { return p.started && !p.sidecarDown }

func (w *workload) serves(p *pod) bool { return p.started && p.revision != w.trial }

func (w *workload) serving() (count int) {
	for i := range w.pods {
		if w.serves(&w.pods[i]) {
			count++
		}
	}
	return count
}

// needed is the count that the load asks for, within the HPA's bounds.
func (w *workload) needed(load float64) int32 { return min(w.max, max(w.min, int32(math.Ceil(load)))) }

// create makes a workload that has been on target for an hour.
func (w *workload) create() {
	replicas := w.needed(w.loadAt(0))
	w.createTarget(replicas)
	for range replicas {
		p := w.newPod(w.revision, -time.Hour)
		p.started, p.readyChanged = true, p.created+w.startup
		w.addPod(p)
	}
	w.putTarget(w.name, replicas, replicas)
	w.putHPA(w.name)
}

func (w *workload) createTarget(replicas int32) {
	w.creations++
	w.putTarget(w.name, replicas, 0)
	w.revision = w.newRevision()
}

func (w *workload) newRevision() int {
	revision := max(w.revision, w.trial) + 1
	w.putReplicaSet(revision)
	return revision
}

func (w *workload) newPod(revision int, now time.Duration) pod {
	w.podsCreated++
	return pod{
		name: fmt.Sprint(w.name, ".", w.podsCreated), revision: revision, created: now, restarted: now, sidecarRestarted: now, readyChanged: now,
		slowerBy: time.Duration(w.world.luck(w.name, -int64(w.podsCreated)) * float64(scrapeInterval)),
	}
}

func (w *workload) addPod(p pod) {
	w.pods = append(w.pods, p)
	w.putPod(&p)
}

// changePod stores the pod if the change has altered it.
func (w *workload) changePod(p *pod, now time.Duration, change func()) {
	before := *p
	change()
	if p.ready() != before.ready() {
		p.readyChanged = now
	}
	if *p != before {
		w.putPod(p)
	}
}

// runContainers lets applications warm up, and sidecars crash or recover.
func (w *workload) runContainers(now time.Duration) {
	crash := w.troubleAt(now, sidecarsCrash, "")
	for i := range w.pods {
		p := &w.pods[i]
		broken := p.revision == w.trial && w.trialKind == brokenRollout
		down := crash != nil && crash.affects(w.world.seed, p.name)
		w.changePod(p, now, func() {
			p.started = now >= p.restarted+w.startup+p.slowerBy && !broken
			if down != p.sidecarDown || down && now >= p.sidecarRestarted+crashInterval {
				p.sidecarDown, p.sidecarRestarted = down, now
			}
		})
	}
}

// reconcile creates and deletes pods as a Deployment does whose maxSurge is 25% and whose maxUnavailable is 0.
func (w *workload) reconcile(now time.Duration) {
	replicas, reported, exists := w.target()
	wanted := int(replicas)
	surge := (wanted + 3) / 4
	isCurrent := func(p *pod) bool { return p.revision == w.revision }
	isTrial := func(p *pod) bool { return p.revision == w.trial }
	isOld := func(p *pod) bool { return !isCurrent(p) && !isTrial(p) }

	available := w.count(func(p *pod) bool { return isCurrent(p) && p.ready() })
	w.removeBeyond(max(0, wanted-available), func(p *pod) bool { return isOld(p) && p.started })
	w.removeBeyond(0, func(p *pod) bool { return isOld(p) && !p.started })
	w.resize(w.revision, min(wanted, max(0, wanted+surge-w.count(isOld))), now)
	switch w.trialKind {
	case brokenRollout:
		w.resize(w.trial, surge, now)
	case idleCanary:
		w.resize(w.trial, (wanted+1)/2, now)
	}
	if pods := int32(len(w.pods)); exists && pods != reported {
		w.putTarget(w.name, replicas, pods)
	}
}

func (w *workload) count(matches func(*pod) bool) (count int) {
	for i := range w.pods {
		if matches(&w.pods[i]) {
			count++
		}
	}
	return count
}

func (w *workload) resize(revision, wanted int, now time.Duration) {
	ofRevision := func(p *pod) bool { return p.revision == revision }
	for range wanted - w.count(ofRevision) {
		w.addPod(w.newPod(revision, now))
	}
	w.removeBeyond(wanted, ofRevision)
}

// removeBeyond deletes matching pods until that many are left: the unready ones first, and then the youngest.
func (w *workload) removeBeyond(wanted int, matches func(*pod) bool) {
	excess := w.count(matches) - wanted
	for _, readyToo := range []bool{false, true} {
		for i := len(w.pods) - 1; i >= 0 && excess > 0; i-- {
			if p := &w.pods[i]; matches(p) && (readyToo || !p.ready()) {
				w.world.Pods.Delete(w.namespace, p.name)
				w.pods = slices.Delete(w.pods, i, i+1)
				excess--
			}
		}
	}
}

// troubleAt returns a trouble of that kind that the workload is in, or nil.
func (w *workload) troubleAt(now time.Duration, kind troubleKind, subject string) *trouble {
	for _, t := range w.troubles {
		if t.kind == kind && t.activeAt(now) && t.covers(subject) {
			return t
		}
	}
	return nil
}

// struckBy is troubleAt for a request, which may be lucky.
func (w *workload) struckBy(now time.Duration, kind troubleKind, subject string) *trouble {
	if t := w.troubleAt(now, kind, subject); t != nil && t.strikes(&w.world.scenario, w.name, now) {
		return t
	}
	return nil
}

func (w *workload) scaleByHand(replicas int32) {
	if _, pods, exists := w.target(); exists {
		w.putTarget(w.name, replicas, pods)
	}
}

func (w *workload) copyName() string { return w.name + ".copy" }

func (w *workload) begin(t *trouble) {
	switch t.kind {
	case targetReset:
		w.scaleByHand(t.replicas)
	case targetParked:
		w.scaleByHand(0)
	case targetRecreated, allRecreated:
		w.deleteTarget(w.name)
	case hpaRecreated:
		w.recreateHPA()
	case copyParked:
		w.putTarget(w.copyName(), 0, 0)
		w.putHPA(w.copyName())
	case rollout:
		w.revision = w.newRevision()
	case brokenRollout, idleCanary:
		w.endTrial()
		w.trial, w.trialKind = w.newRevision(), t.kind
	case containersRestart:
		for i := range w.pods {
			if p := &w.pods[i]; t.affects(w.world.seed, p.name) {
				w.changePod(p, t.from, func() { p.started, p.restarted = false, t.from })
			}
		}
	}
}

func (w *workload) end(t *trouble) {
	switch t.kind {
	case targetParked:
		w.scaleByHand(t.replicas)
	case targetRecreated:
		w.createTarget(t.replicas)
	case allRecreated:
		w.createTarget(t.replicas)
		w.recreateHPA()
	case copyParked:
		w.world.HPAs.Delete(w.namespace, w.copyName())
		w.deleteTarget(w.copyName())
	case brokenRollout, idleCanary:
		w.endTrial()
	}
}

func (w *workload) recreateHPA() {
	w.world.HPAs.Delete(w.namespace, w.name)
	w.putHPA(w.name)
}

func (w *workload) endTrial() {
	w.removeBeyond(0, func(p *pod) bool { return p.revision == w.trial })
	w.trial, w.trialKind = 0, ""
}
