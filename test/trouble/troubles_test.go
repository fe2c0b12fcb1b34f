package trouble

import (
	"fmt"
	"strings"
	"time"
)

// trouble is something that goes wrong from one time until another.
type trouble struct {
	kind        troubleKind
	from, until time.Duration
	// group, if set, limits it to that group of the fleet, and share to that share of the workloads.
	group string
	share float64
	// subject, if set, limits it to one metrics API, one kind of write or one watched resource.
	subject string
	// level is the share of the requests, items or pods that it affects.
	level    float64
	delay    time.Duration
	replicas int32
	// lowFor is how long metrics take to climb from zero to their true values afterwards, as a rate over a range does.
	lowFor time.Duration
}

type troubleKind string

// These meet each request while they last.
const (
	metricsFail    troubleKind = "queries fail"
	metricsSlow    troubleKind = "queries are slow"
	metricsHang    troubleKind = "queries hang"
	metricsMissing troubleKind = "items are missing from metrics"
	metricsNaN     troubleKind = "items of metrics are NaN"
	writesRefused  troubleKind = "writes are refused"
	writesHang     troubleKind = "writes hang"
	answersLost    troubleKind = "writes succeed but their answers are lost"
)

// These grow with the controller's own requests. The delay is what one request costs.
const (
	backendQuota troubleKind = "a backend fails the queries that are over its quota"
	backendSlows troubleKind = "a backend slows with each query in flight"
	levelFull    troubleKind = "the priority level is full"
)

// These befall the control plane.
const (
	cacheLags    troubleKind = "the API server's cache lags behind healthy watches"
	watchStalls  troubleKind = "watches stall"
	watchRefused troubleKind = "watches get a 429"
	undecodable  troubleKind = "an object cannot be decoded, so lists fail and watches get a 429"
	listsHang    troubleKind = "watches expire and lists hang"
	serverAway   troubleKind = "the API server is away"
	// A backup is taken when these two begin, and restored when they end.
	etcdRestored       troubleKind = "etcd loses these changes to a restore, and watches expire"
	etcdRestoredUnseen troubleKind = "etcd loses these changes to a restore, and watches resume"
	// The delay is how far the last leader's clock was ahead of the next one's.
	noLeader troubleKind = "no manager leads"
)

// These befall workloads.
const (
	targetReset       troubleKind = "someone scales the target"
	targetRecreated   troubleKind = "the target is deleted, then created again"
	allRecreated      troubleKind = "the target and its HPA are deleted, then created again"
	hpaRecreated      troubleKind = "the HPA is deleted and created again"
	targetParked      troubleKind = "the target is parked at zero"
	copyParked        troubleKind = "a copy of the target and its HPA is parked at zero"
	rollout           troubleKind = "a rolling update begins"
	brokenRollout     troubleKind = "a rolling update never gets ready"
	idleCanary        troubleKind = "a canary runs without traffic"
	containersRestart troubleKind = "containers restart"
	sidecarsCrash     troubleKind = "sidecars keep crashing"
)

// luckSlot is how long a request that is affected only by chance keeps its luck.
const luckSlot = 15 * time.Second

func (t *trouble) activeAt(now time.Duration) bool { return t.from <= now && now < t.until }

func (t *trouble) reaches(seed uint64, group, workload string) bool {
	return (t.group == "" || t.group == group) && chance(seed, workload, int64(t.until)) < t.share
}

func (t *trouble) covers(subject string) bool { return t.subject == "" || t.subject == subject }

// affects reports whether the pod or item of that name is among those that suffer.
func (t *trouble) affects(seed uint64, name string) bool {
	return chance(seed, name, int64(t.from)) < t.level
}

// strikes reports whether a request about that workload suffers, if it is sent now.
func (t *trouble) strikes(s *scenario, workload string, now time.Duration) bool {
	return s.luck(workload, int64(t.from+now/luckSlot)) < t.level
}

func (t trouble) String() string {
	when := clock(t.from)
	if t.until > t.from {
		when += " to " + clock(t.until)
	}
	parts := []string{when + ": " + string(t.kind)}
	for _, detail := range []struct {
		applies bool
		text    string
	}{
		{t.subject != "", t.subject},
		{t.level < 1, fmt.Sprintf("%.0f%% of them", 100*t.level)},
		{t.delay != 0 && t.kind != noLeader, t.delay.String()},
		{t.delay != 0 && t.kind == noLeader, "the last one's clock is ahead by " + t.delay.String()},
		{t.lowFor != 0, "then too low for " + t.lowFor.String()},
		{t.replicas != 0, fmt.Sprint("to ", t.replicas)},
		{t.group != "", "in " + t.group},
		{t.share < 1, fmt.Sprintf("for %.0f%% of the workloads", 100*t.share)},
	} {
		if detail.applies {
			parts = append(parts, detail.text)
		}
	}
	return strings.Join(parts, "; ")
}
