package assess

import (
	"fmt"
	"maps"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

var start = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

// loop is an HPA in a closed loop. It keeps both records of its rescales: kube-hpa's status, and events as stock leaves them.
type loop struct {
	hpa      *hpav2.HorizontalPodAutoscaler
	settings *scaling.Settings
	past     *decision.History
	in       *decision.Input
	replicas int32

	clock      *clocktesting.FakeClock
	correlator *record.EventCorrelator
	events     map[string]*corev1.Event
}

func newLoop(metric autoscalingv2.MetricSpec, replicas, maxReplicas int32, behavior *hpav2.HorizontalPodAutoscalerBehavior) *loop {
	hpa := &hpav2.HorizontalPodAutoscaler{Spec: fixture.Spec("web", metric)}
	hpa.Spec.MaxReplicas, hpa.Spec.Behavior = maxReplicas, behavior
	config, clock := scaling.DefaultConfig(), clocktesting.NewFakeClock(start)
	return &loop{
		hpa: hpa, settings: config.Settings(hpa, start), past: decision.NewHistory(decision.FromCreation), replicas: replicas,
		clock: clock, correlator: record.NewEventCorrelator(clock), events: map[string]*corev1.Event{},
	}
}

func (l *loop) elapsed() time.Duration { return l.clock.Since(start) }

// sync takes a multiple of the target: for each pod, or for the whole if the metric is not of pods.
func (l *loop) sync(value float64) {
	l.clock.Step(l.settings.Period)
	now := l.clock.Now()
	milli := l.settings.Spec.Metrics[0].Target.Mul(exact.Of(int64(1000 * value))).Div(exact.Of(1000))
	reading := decision.Reading{Value: milli, Samples: map[string]decision.Sample{}}
	l.in = &decision.Input{Spec: l.settings.Spec, Began: now, Now: now, Replicas: l.replicas, StatusReplicas: l.replicas, Readings: []decision.Reading{reading}}
	for i := int32(0); l.settings.Claim.CountsPods && i < l.replicas; i++ {
		pod := &decision.PodState{Name: fmt.Sprint(i), Phase: corev1.PodRunning, Ready: corev1.ConditionTrue}
		l.in.Pods = append(l.in.Pods, decision.Pod{PodState: pod})
		reading.Samples[pod.Name] = decision.Sample{Value: milli}
	}
	result := decision.Assume(decision.Decide(l.in, l.past), now)
	l.past.Advance(l.in, result)
	if result.Rescaled() {
		l.replicas = result.Desired
		kept := l.hpa.Status.RecentRescales[:min(len(l.hpa.Status.RecentRescales), hpav2.MaxRecentRescales-1)]
		l.hpa.Status.RecentRescales = append([]hpav2.Rescale{explain.RescaleOf(explain.Report{Result: result, Time: now})}, kept...)
		l.record(result.Decision)
	}
}

func (l *loop) record(d *decision.Decision) {
	now, reason := metav1.NewTime(l.clock.Now()), "All metrics below target"
	if d.Desired > d.Current {
		reason = d.Spec.Metrics[0].Name + " above target"
	}
	result, _ := l.correlator.EventCorrelate(&corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: l.elapsed().String()}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
		Reason: explain.RescaleReason, Message: fmt.Sprintf("New size: %d; reason: %s", d.Desired, reason),
	})
	if result.Skip {
		return
	}
	maps.DeleteFunc(l.events, func(_ string, e *corev1.Event) bool { return now.Sub(e.LastTimestamp.Time) > eventLifetime })
	event := result.Event.DeepCopy()
	event.CreationTimestamp = now
	if stored := l.events[event.Name]; stored != nil {
		event.CreationTimestamp = stored.CreationTimestamp
	}
	l.events[event.Name] = event
}

// histories returns the history as each record gives it.
func (l *loop) histories() map[string]history {
	return map[string]history{
		"status": fromStatus(l.hpa.Status.RecentRescales),
		"events": fromEvents(slices.Collect(maps.Values(l.events)), l.clock.Now()),
	}
}

func (l *loop) subject() *Assessment {
	o := &live.Observation{Autoscaler: &live.Autoscaler{HorizontalPodAutoscaler: l.hpa, Settings: l.settings}, Input: l.in}
	return &Assessment{Observation: o, d: recommend(l.in)}
}
