package replay

import (
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// longAgo is how long before the load the first pods were made, which is past any start-up or warm-up.
const longAgo = 365 * 24 * time.Hour

// workload is the simulated target, with its pods and their metrics. Its times count from the load's start.
//
// A pod is pending, then ready, and at last settled: so old that no rule asks about its age. The pending pods
// are alike, as are the settled ones and the others of one scale-up. So a decision sees a few pods with their twins, whatever the count.
type workload struct {
	scenario *Scenario
	// settling is the age at which a pod is settled, also in the samples with the longest delay.
	settling, longestDelay time.Duration

	// ready includes the settled pods.
	replicas, ready, settled int32
	// young has the pods that are not settled, the oldest first. The first readyBatches of them are ready.
	young        []batch
	readyBatches int
	steps        []step
	// changed is set if the pods or the demand differ from what observe last saw.
	changed bool

	// Every sync uses these again.
	settledPod, pendingPod decision.PodState
	readyPods              []*decision.PodState
	pipelines              []pipeline
}

// batch is the pods of one scale-up.
type batch struct {
	made time.Duration
	pods int32
}

// step is a workload's pods from some time on.
type step struct {
	at              time.Duration
	replicas, ready int32
}

func newWorkload(s *Scenario) *workload {
	w := &workload{scenario: s, replicas: s.Replicas, ready: s.Replicas, settled: s.Replicas}
	w.record(0)
	pod := decision.PodState{Phase: corev1.PodRunning, Ready: corev1.ConditionTrue}
	pod.Started = s.Load.Start.Add(-longAgo)
	pod.ReadyChanged = pod.Started
	for _, m := range s.Metrics {
		w.pipelines = append(w.pipelines, pipeline{Metric: &m, samples: map[string]decision.Sample{}})
		if m.Request.Sign() > 0 {
			addRequest(&pod, m.Container, decision.Request{Resource: m.Name, Amount: m.Request})
		}
	}
	w.longestDelay = s.LongestDelay()
	w.settling = max(s.Startup, s.Settings.Spec.WarmUp) + w.longestDelay
	w.settledPod, w.pendingPod = pod, pod
	w.settledPod.Name, w.pendingPod.Name = "settled", "pending"
	w.pendingPod.Phase, w.pendingPod.Ready = corev1.PodPending, corev1.ConditionFalse
	return w
}

func addRequest(pod *decision.PodState, container string, request decision.Request) {
	requests := &pod.PodRequests
	if container != "" {
		i := slices.IndexFunc(pod.Containers, func(c decision.Container) bool { return c.Name == container })
		if i < 0 {
			i = len(pod.Containers)
			pod.Containers = append(pod.Containers, decision.Container{Name: container})
		}
		requests = &pod.Containers[i].Requests
	}
	if !slices.Contains(*requests, request) {
		*requests = append(*requests, request)
	}
}

// resize adds pending pods, or removes the newest.
func (w *workload) resize(now time.Duration, replicas int32) {
	if replicas > w.replicas {
		w.young = append(w.young, batch{now, replicas - w.replicas})
	}
	for surplus := w.replicas - replicas; surplus > 0 && len(w.young) > 0; {
		newest := &w.young[len(w.young)-1]
		removed := min(surplus, newest.pods)
		surplus -= removed
		newest.pods -= removed
		if newest.pods == 0 {
			w.young = w.young[:len(w.young)-1]
		}
	}
	w.replicas = replicas
	w.ready, w.settled = min(w.ready, replicas), min(w.settled, replicas)
	w.readyBatches = min(w.readyBatches, len(w.young))
	w.record(now)
}

// advance ages the pods, and moves on in the load.
func (w *workload) advance(now time.Duration) {
	for _, b := range w.young[w.readyBatches:] {
		readyAt := b.made + w.scenario.Startup
		if readyAt > now {
			break
		}
		w.ready += b.pods
		w.readyBatches++
		w.record(readyAt)
	}
	for w.readyBatches > 0 && w.young[0].made+w.settling <= now {
		w.settled += w.young[0].pods
		w.young = w.young[1:]
		w.readyBatches--
		w.changed = true
	}
	// The samples of a young pod come, and leave its warm-up, at times of their own.
	w.changed = w.changed || w.readyBatches > 0 && w.longestDelay > 0
	for i := range w.pipelines {
		w.changed = w.pipelines[i].advance(w, now) || w.changed
	}
}

func (w *workload) record(at time.Duration) {
	if last := len(w.steps) - 1; last >= 0 && w.steps[last].at == at {
		w.steps = w.steps[:last]
	}
	w.steps = append(w.steps, step{at, w.replicas, w.ready})
	w.changed = true
}

// observe completes an input that has its time. It uses the input's slices again.
func (w *workload) observe(in *decision.Input) {
	w.changed = false
	in.Replicas, in.StatusReplicas = w.replicas, w.replicas
	in.Pods = in.Pods[:0]
	start := w.scenario.Load.Start
	if w.settled > 0 {
		in.Pods = append(in.Pods, decision.Pod{PodState: &w.settledPod, Twins: w.settled - 1})
	}
	for i, b := range w.young[:w.readyBatches] {
		if i == len(w.readyPods) {
			w.readyPods = append(w.readyPods, new(w.settledPod))
			w.readyPods[i].Name = "ready-" + strconv.Itoa(i)
		}
		pod := w.readyPods[i]
		pod.Started, pod.ReadyChanged = start.Add(b.made), start.Add(b.made+w.scenario.Startup)
		in.Pods = append(in.Pods, decision.Pod{PodState: pod, Twins: b.pods - 1})
	}
	in.Readings = in.Readings[:0]
	for i := range w.pipelines {
		in.Readings = append(in.Readings, w.pipelines[i].read(in.Pods, start))
	}
	if w.replicas > w.ready {
		w.pendingPod.Started = start.Add(w.young[w.readyBatches].made)
		in.Pods = append(in.Pods, decision.Pod{PodState: &w.pendingPod, Twins: w.replicas - w.ready - 1})
	}
}
