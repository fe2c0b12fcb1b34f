package replay

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

var errNoValue = errors.New("the load has no value")

// workload is the simulated target, with its pods and their metrics. It implements the sources of an observe.Observer.
type workload struct {
	scenario *Scenario
	target   observe.Target
	template decision.PodState

	now time.Time
	// row is the row of the load that holds now.
	row int
	// pods has the oldest first, so the ready ones come before those that are still pending.
	pods  []*observe.Pod
	ready int
	steps []step
	// samples has a map for each metric, which every sync uses again.
	samples []map[string]decision.Sample
}

// step is a workload's pods from some time after the load's start.
type step struct {
	at              time.Duration
	replicas, ready int32
}

func newWorkload(s *Scenario) *workload {
	w := &workload{scenario: s, target: observe.NewTarget(&observe.Scale{Kind: observe.Deployment, Selector: "simulated"})}
	for _, m := range s.Metrics {
		w.samples = append(w.samples, map[string]decision.Sample{})
		if m.Request.Sign() > 0 {
			w.addRequest(m.Container, decision.Request{Resource: m.Name, Amount: m.Request})
		}
	}
	// The first pods are past any warm-up.
	w.now = s.Load.Start.Add(-s.Startup - s.Config.CPUInitializationPeriod)
	w.resize(s.Replicas)
	w.advance(s.Load.Start)
	w.steps = []step{{0, s.Replicas, s.Replicas}}
	return w
}

func (w *workload) addRequest(container string, request decision.Request) {
	t := &w.template
	requests := &t.PodRequests
	if container != "" {
		i := slices.IndexFunc(t.Containers, func(c decision.Container) bool { return c.Name == container })
		if i < 0 {
			i = len(t.Containers)
			t.Containers = append(t.Containers, decision.Container{Name: container})
		}
		requests = &t.Containers[i].Requests
	}
	if !slices.Contains(*requests, request) {
		*requests = append(*requests, request)
	}
}

// resize adds pending pods, or removes the newest.
func (w *workload) resize(replicas int32) {
	for len(w.pods) < int(replicas) {
		pod := &observe.Pod{PodState: w.template}
		pod.Name = strconv.Itoa(len(w.pods))
		pod.Phase, pod.Ready = corev1.PodPending, corev1.ConditionFalse
		pod.Started = w.now
		w.pods = append(w.pods, pod)
	}
	w.pods = w.pods[:replicas]
	w.ready = min(w.ready, int(replicas))
	w.record(w.now)
}

func (w *workload) advance(now time.Time) {
	w.now = now
	for w.ready < len(w.pods) {
		pod := w.pods[w.ready]
		readyAt := pod.Started.Add(w.scenario.Startup)
		if readyAt.After(now) {
			break
		}
		pod.Phase, pod.Ready = corev1.PodRunning, corev1.ConditionTrue
		pod.ReadyChanged = readyAt
		w.ready++
		w.record(readyAt)
	}
	l := w.scenario.Load
	for w.row+1 < len(l.Offsets) && l.Offsets[w.row+1] <= now.Sub(l.Start) {
		w.row++
	}
}

func (w *workload) record(at time.Time) {
	s := step{at.Sub(w.scenario.Load.Start), int32(len(w.pods)), int32(w.ready)}
	if last := len(w.steps) - 1; last >= 0 && w.steps[last].at == s.at {
		w.steps = w.steps[:last]
	}
	w.steps = append(w.steps, s)
}

func (w *workload) Target(context.Context, *observe.Claim) (observe.Target, error) {
	scale := *w.target.Scale
	scale.Replicas = int32(len(w.pods))
	scale.StatusReplicas = scale.Replicas
	target := w.target
	target.Scale = &scale
	return target, nil
}

func (*workload) Rivals(context.Context, *observe.Claim, []*observe.Pod) []observe.Rival { return nil }

func (w *workload) Select(string, *observe.Selector) []*observe.Pod { return slices.Clone(w.pods) }

func (w *workload) Read(_ context.Context, q *observe.Query) []decision.Reading {
	readings := make([]decision.Reading, len(w.scenario.Metrics))
	for i, m := range w.scenario.Metrics {
		demand := m.Demand[w.row]
		switch {
		case !q.Wants(m.Metric):
		case demand.Failed:
			readings[i] = metricsapi.Failed(m.Metric, errNoValue)
		case m.PerPod():
			readings[i].Samples = w.share(demand.Milli, w.samples[i])
		default:
			readings[i].Value = exact.Of(demand.Milli)
		}
	}
	return readings
}

// share gives each ready pod its part of the total, and the first ones a thousandth more, so that the parts add up.
func (w *workload) share(total int64, samples map[string]decision.Sample) map[string]decision.Sample {
	if len(samples) > w.ready {
		clear(samples)
	}
	for i, pod := range w.pods[:w.ready] {
		later := w.ready - 1 - i
		part := (total + int64(later)) / int64(w.ready)
		samples[pod.Name] = decision.Sample{Value: exact.Of(part), Since: w.now}
	}
	return samples
}
