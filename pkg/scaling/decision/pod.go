package decision

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
)

// Ownership says whether a pod is the target's.
type Ownership uint8

// A pod's ownership is Unknown only when an owner could not be read.
const (
	Owned Ownership = iota
	NotOwned
	Unknown
)

// Pod is a pod that matches the target's selector.
type Pod struct {
	*PodState
	Ownership Ownership
	// Twins is the number of further pods that are just like this one. Its sample is then the sum of them all.
	Twins int32
	// Controller is the UID of the pod's controller, or empty. The pods of one controller are one revision.
	Controller types.UID
}

// PodState is what a decision needs to know of a pod.
type PodState struct {
	Name string
	// Finished is set for a pod that has succeeded, has failed or is terminating.
	Finished bool
	// PreviousRun is how many seconds the container that started last had run before it was restarted, or 0 if it never was.
	PreviousRun int32
	Phase       corev1.PodPhase
	// Ready is the status of the Ready condition, or empty if there is none.
	Ready corev1.ConditionStatus
	// Started and ReadyChanged are zero if they are not reported.
	Started, ReadyChanged time.Time

	// Containers are those that run for the pod's whole life, sidecars included.
	Containers []Container
	// InitContainers names the others, which have ended by the time that the pod runs.
	InitContainers []string
	// StartDelays has, for each of Containers that runs, the seconds from Started to its latest start. It is nil if all are 0.
	// It is apart from Containers so that replicas can share those.
	StartDelays []int32
	// PodRequests is set if the pod has pod-level requests, and then covers every resource.
	PodRequests Requests
}

// Container holds the requests that are in force for one container.
type Container struct {
	Name     string
	Requests Requests
}

// Requests has at most one entry for each resource.
type Requests []Request

// Request is an amount of one resource, in thousandths.
type Request struct {
	Resource string
	Amount   exact.Int
}

func (r Requests) of(resource string) (exact.Int, bool) {
	for i := range r {
		if r[i].Resource == resource {
			return r[i].Amount, true
		}
	}
	return exact.Int{}, false
}

func (p Pod) count() int32 { return 1 + p.Twins }

// Counts reports whether the pod's samples, requests and readiness count under the strategy.
func (p Pod) Counts(strategy hpav2.SelectionStrategy) bool {
	return !p.Finished && (strategy != hpav2.OwnerReferences || p.Ownership == Owned)
}

// ownerUnknown reports whether the pod counts as one without a sample, because its owner could not be read.
func (p Pod) ownerUnknown(strategy hpav2.SelectionStrategy) bool {
	return !p.Finished && strategy == hpav2.OwnerReferences && p.Ownership == Unknown
}

func (p *PodState) serving() bool {
	return p.Phase == corev1.PodRunning && p.Ready == corev1.ConditionTrue
}

// starting reports whether the pod has yet to get ready for the first time, and has not crashed on the way.
func (p *PodState) starting(defaults *Defaults) bool {
	neverReady := p.Ready != corev1.ConditionTrue && p.ReadyChanged.Before(p.Started.Add(defaults.InitialReadinessDelay))
	return p.Phase == corev1.PodPending || neverReady && p.PreviousRun == 0
}

// lacksContainer reports whether the metric is of a container that the pod does not have.
func (p *PodState) lacksContainer(m *Metric) bool {
	return m.Container != "" && !slices.ContainsFunc(p.Containers, func(c Container) bool { return c.Name == m.Container })
}

// warmingUp reports whether a CPU sample may reflect the pod's start rather than its load.
func (p *PodState) warmingUp(sample Sample, now time.Time, defaults *Defaults) bool {
	if p.Ready == "" || p.Started.IsZero() {
		return true
	}
	young := now.Before(p.Started.Add(defaults.CPUInitializationPeriod))
	if p.Ready != corev1.ConditionFalse {
		return young && sample.Since.Before(p.ReadyChanged)
	}
	neverReady := p.ReadyChanged.Before(p.Started.Add(defaults.InitialReadinessDelay))
	return young || neverReady
}

// restarting reports whether a CPU sample may reflect the restart of a measured container rather than the pod's load.
func (p *PodState) restarting(m *Metric, sample Sample, now time.Time, defaults *Defaults) bool {
	restarted := p.latestStart(m)
	if p.Ready != corev1.ConditionFalse {
		recent := now.Before(restarted.Add(defaults.CPUInitializationPeriod))
		return recent && sample.Since.Before(p.ReadyChanged)
	}
	// A pod that has been ready since may be unready from overload. One that stays unready has a container
	// that keeps crashing, which must not hide the others.
	notReadySince := p.ReadyChanged.Before(restarted.Add(defaults.InitialReadinessDelay))
	recentlyReady := now.Before(p.ReadyChanged.Add(defaults.CPUInitializationPeriod))
	return notReadySince && recentlyReady
}

func (p *PodState) latestStart(m *Metric) time.Time {
	var latest int32
	for i, delay := range p.StartDelays {
		if m.covers(p.Containers[i].Name) {
			latest = max(latest, delay)
		}
	}
	return p.Started.Add(seconds(latest))
}

// Request returns what the metric's utilization is measured against in this pod, or else what is missing.
func (p *PodState) Request(m *Metric) (total exact.Int, missing string) {
	if m.Container == "" && p.PodRequests != nil {
		amount, ok := p.PodRequests.of(m.Name)
		if !ok {
			return total, fmt.Sprintf("missing pod-level request for %s in Pod %s", m.Name, p.Name)
		}
		return amount, ""
	}
	found := m.Container == ""
	for _, container := range p.Containers {
		if !m.covers(container.Name) {
			continue
		}
		amount, ok := container.Requests.of(m.Name)
		if !ok {
			return total, fmt.Sprintf("missing request for %s in container %s of Pod %s", m.Name, container.Name, p.Name)
		}
		total = total.Add(amount)
		found = true
	}
	if !found {
		return total, fmt.Sprintf("container %s not found in Pod %s", m.Container, p.Name)
	}
	return total, ""
}

// otherContainer returns the advice for a pod in which only some containers have the request, as with an injected sidecar.
// Nothing says which is the sidecar, so the advice is conditional.
func (p *PodState) otherContainer(m *Metric) string {
	var name string
	var largest exact.Int
	for _, container := range p.Containers {
		amount, _ := container.Requests.of(m.Name)
		if amount.Cmp(largest) > 0 {
			name, largest = container.Name, amount
		}
	}
	if name == "" || m.Container != "" {
		return ""
	}
	return fmt.Sprintf("; add the request or, if container %s does the work, measure only that with a ContainerResource metric", name)
}

// Census counts the matching pods that have not finished.
type Census struct {
	Matched, NotOwned, UnknownOwner int32
	// Counted pods have full influence, and Ready and Starting are among them.
	// Unverified is the number of pods that only damp a change, because their owner matters and is unknown.
	Counted, Ready, Starting, Unverified int32
	// UnownedPod is the first by name of the running pods that count although the target does not own them.
	UnownedPod string
	// ForbiddenOwner is a resource that could not be listed for lack of permission, which leaves an owner unknown.
	ForbiddenOwner string
}

func takeCensus(pods []Pod, spec *Spec) (c Census) {
	strategy := spec.Strategy
	for _, pod := range pods {
		if pod.Finished {
			continue
		}
		c.Matched += pod.count()
		switch pod.Ownership {
		case NotOwned:
			c.NotOwned += pod.count()
		case Unknown:
			c.UnknownOwner += pod.count()
		}
		if pod.ownerUnknown(strategy) {
			c.Unverified += pod.count()
		}
		if !pod.Counts(strategy) {
			continue
		}
		c.Counted += pod.count()
		if pod.serving() {
			c.Ready += pod.count()
		}
		if pod.starting(spec.Defaults) {
			c.Starting += pod.count()
		}
		if pod.Ownership == NotOwned && pod.Phase == corev1.PodRunning && (c.UnownedPod == "" || pod.Name < c.UnownedPod) {
			c.UnownedPod = pod.Name
		}
	}
	return c
}
