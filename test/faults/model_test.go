package faults

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// The spec of every HPA in the fault scenarios.
const (
	minReplicas, maxReplicas = 2, 9
	period                   = time.Second
	window                   = 5 * time.Second
	policyPods               = 4
	policyPeriod             = 3 * time.Second
)

// resolution is that of the controller's clock, which counts whole seconds from when a sync was due.
const resolution = time.Second

type eventKind string

const (
	// started: the manager's process began.
	started eventKind = "started"
	// leased: the API server accepted the manager's write to the lease.
	leased eventKind = "leased"
	// sampled: the manager was given a sound sample that asks for the count "to".
	sampled eventKind = "sampled"
	// recovered: the metrics APIs answer again, after failing for a whole window.
	recovered eventKind = "recovered"
	// attempted: the manager sent a scale write.
	attempted eventKind = "attempted"
	// scaled: the API server accepted a scale write.
	scaled eventKind = "scaled"
)

// event is something seen outside the managers. Its time is when the request reached the proxy.
type event struct {
	kind      eventKind
	at        time.Time
	manager   string
	namespace string
	from, to  int32
	// unconditional marks an attempt without a resourceVersion.
	unconditional bool
}

func (e event) String() string {
	return fmt.Sprintf("%s %s %s %s %d->%d", e.at.Format("15:04:05.000"), e.manager, e.kind, e.namespace, e.from, e.to)
}

// journal holds events in the order in which their outcome was known.
type journal struct {
	mu     sync.Mutex
	events history
}

func (j *journal) add(e event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.events = append(j.events, e)
}

func (j *journal) history() history {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.events)
}

type history []event

func (h history) where(kind eventKind, namespace string) history {
	return slices.DeleteFunc(slices.Clone(h), func(e event) bool { return e.kind != kind || e.namespace != namespace })
}

func (h history) last() event {
	if len(h) == 0 {
		return event{}
	}
	return h[len(h)-1]
}

// tenure is the event with which the present leader's process took the lease.
func (h history) tenure() (first event) {
	for _, e := range h {
		switch {
		case e.kind == leased && e.manager != first.manager:
			first = e
		case e.kind == started && e.manager == first.manager:
			first = event{}
		}
	}
	return first
}

// A rule says whether an event is safe after those before it.
type rule struct {
	name  string
	kind  eventKind
	holds func(before history, e event) bool
}

var rules = []rule{
	{"only the lease holder writes", attempted, func(before history, e event) bool {
		return before.tenure().manager == e.manager
	}},
	{"a write names the version that it read", attempted, func(_ history, e event) bool {
		return !e.unconditional
	}},
	{"a count is within min and max", attempted, func(_ history, e event) bool {
		return e.to == clamp(e.to)
	}},
	{"a write moves towards the latest sample and not past it", scaled, followsSample},
	{"a scale-down waits for the window", scaled, waitsForWindow},
	{"a new leader or an outage restarts the window", scaled, waitsForFreshWindow},
	{"a scale-down keeps to the policy", scaled, keepsToPolicy},
}

// violations checks the events from an index on against every rule.
func (h history) violations(from int) (found []string) {
	for i := from; i < len(h); i++ {
		for _, r := range rules {
			if h[i].kind == r.kind && !r.holds(h[:i], h[i]) {
				found = append(found, fmt.Sprintf("%s: broken by %s", r.name, h[i]))
			}
		}
	}
	return found
}

func followsSample(before history, e event) bool {
	asked := clamp(before.where(sampled, e.namespace).last().to)
	return min(e.from, asked) <= e.to && e.to <= max(e.from, asked)
}

// waitsForWindow forgives one period, since a fault may cost the manager the last sample it was sent.
func waitsForWindow(before history, e event) bool {
	return e.to >= e.from || !slices.ContainsFunc(before.where(sampled, e.namespace), func(sample event) bool {
		return clamp(sample.to) > e.to && e.at.Sub(sample.at) < window-period-resolution
	})
}

func waitsForFreshWindow(before history, e event) bool {
	return e.to >= e.from || e.at.Sub(before.tenure().at) >= window && e.at.Sub(before.where(recovered, "").last().at) >= window-resolution
}

// keepsToPolicy dates an earlier write by its sample, which is the soonest that it can have been decided.
func keepsToPolicy(before history, e event) bool {
	removed := e.from - e.to
	var decided time.Time
	for _, earlier := range before {
		switch {
		case earlier.namespace != e.namespace:
		case earlier.kind == sampled:
			decided = earlier.at
		case earlier.kind == scaled && e.at.Sub(decided) < policyPeriod-resolution:
			removed += earlier.from - earlier.to
		}
	}
	return removed <= policyPods
}

func clamp(replicas int32) int32 { return min(max(replicas, minReplicas), maxReplicas) }
