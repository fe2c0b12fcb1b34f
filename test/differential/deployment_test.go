package differential

import (
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// never is the time of what does not happen.
const never = 1000 * time.Hour

// replica is a simulated pod. Its times are offsets from the start of the scenario.
type replica struct {
	name, revision string
	// The container last started at running. unready is when the pod was created, or its container stopped.
	created, unready, running, ready time.Duration
	// crashes is set for a container that never lives long enough to be measured.
	crashes bool
	// shown is the pod as the cluster has it, until it changes.
	shown *corev1.Pod
}

// deployment plays the workload controller and the kubelets of a scenario.
type deployment struct {
	scenario
	began time.Time
	now   time.Duration
	// spec is spec.replicas, as it was last acted on.
	spec          int
	old, next     []*replica
	made          int
	updating, ran bool
}

func newDeployment(s scenario) *deployment {
	d := &deployment{scenario: s, began: time.Now(), now: -time.Hour, spec: s.Replicas}
	d.resize(&d.old, oldRevision, s.Replicas)
	d.now = 0
	return d
}

func (d *deployment) all() []*replica { return slices.Concat(d.old, d.next) }

func (d *deployment) isReady(r *replica) bool { return d.now >= r.ready }

func (d *deployment) serves(r *replica) bool {
	return d.isReady(r) && (d.Incident != idleCanary || r.revision == oldRevision || d.now >= promotionAt)
}

func (d *deployment) serving() (count int) {
	for _, r := range d.all() {
		count += oneIf(d.serves(r))
	}
	return count
}

func (d *deployment) share(fraction float64) int { return int(math.Ceil(fraction * float64(d.spec))) }

// resize removes the pods that were ready last, as a ReplicaSet does.
func (d *deployment) resize(set *[]*replica, revision string, count int) {
	slices.SortStableFunc(*set, func(a, b *replica) int { return int((a.ready - b.ready) / time.Second) })
	for *set = (*set)[:min(count, len(*set))]; len(*set) < count; d.made++ {
		r := &replica{name: fmt.Sprint(revision, "-", d.made), revision: revision, created: d.now, unready: d.now, running: d.now + d.Pending}
		r.ready = r.running + d.Startup
		if d.Incident == brokenUpdate && revision == newRevision {
			r.ready, r.crashes = never, d.Crashes
			if !d.Crashes {
				r.running = never
			}
		}
		*set = append(*set, r)
	}
}

// advance brings the pods to that time and that spec.replicas.
func (d *deployment) advance(now time.Duration, spec int) {
	scaled := spec != d.spec
	d.now, d.spec = now, spec
	if now >= incidentAt && !d.ran {
		d.ran, d.updating = true, d.Incident == rollingUpdate || d.Incident == brokenUpdate || d.hasCanary()
		if d.Incident == podRestarts {
			for _, r := range d.old[:min(len(d.old), d.share(d.Size/2))] {
				r.unready, r.running, r.ready, r.shown = now, now, now+d.Startup, nil
			}
		}
	}
	switch {
	case !d.updating && len(d.next) > 0:
		d.resize(&d.next, newRevision, spec)
	case !d.updating:
		d.resize(&d.old, oldRevision, spec)
	case d.hasCanary() && now < promotionAt:
		d.resize(&d.old, oldRevision, spec)
		d.resize(&d.next, newRevision, d.share(d.Size))
	default:
		d.roll(scaled)
	}
}

// roll takes one step of a rolling update. A new count is first shared between the revisions in proportion.
func (d *deployment) roll(scaled bool) {
	most := d.spec + d.share(d.Size)
	if scaled {
		old := int(math.Round(float64(len(d.old)*most) / float64(len(d.all()))))
		d.resize(&d.old, oldRevision, old)
		d.resize(&d.next, newRevision, min(d.spec, most-old))
	}
	starting := 0
	for _, r := range d.next {
		starting += oneIf(!d.isReady(r))
	}
	spare := len(d.all()) - starting - (d.spec - int(d.Unavailable*float64(d.spec)))
	d.resize(&d.old, oldRevision, max(0, len(d.old)-max(0, spare)))
	d.resize(&d.next, newRevision, min(d.spec, most-len(d.old)))
	d.updating = len(d.old) > 0
}

// pod returns the same object for as long as nothing in it changes.
func (d *deployment) pod(r *replica) *corev1.Pod {
	phase, ready, changed := corev1.PodRunning, corev1.ConditionFalse, r.unready
	if d.now < r.running {
		phase = corev1.PodPending
	}
	if d.isReady(r) {
		ready, changed = corev1.ConditionTrue, r.ready
	}
	if r.shown != nil && r.shown.Status.Phase == phase && r.shown.Status.Conditions[0].Status == ready {
		return r.shown
	}
	r.shown = readyPod(r.name, amounts(100))
	r.shown.Status = corev1.PodStatus{
		Phase: phase, StartTime: new(metav1.NewTime(d.began.Add(r.created))),
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.NewTime(d.began.Add(changed))}},
	}
	ofRevision(r.revision)(r.shown)
	if phase == corev1.PodRunning {
		startedAt("app", d.began.Add(r.running))(r.shown)
	}
	return r.shown
}
