package podautoscaler_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/metrics"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

const shop = "shop"

// harness runs the controller in a bubble. A workload, its HPA and its External metric share one name.
type harness struct {
	*testing.T
	*virtual.Cluster
	options podautoscaler.Options
	began   time.Time
	stop    func()

	mu sync.Mutex
	// answer gives a metric's value, in thousandths of a replica. By default every workload is on target.
	answer func(ctx context.Context, metric string) (int64, error)
	hook   func(verb virtual.Verb, name string) error
	// requests has the time of each request, by metric name, by verb and name, or by "usage" and selector.
	requests       map[string][]time.Duration
	pods           []*corev1.Pod
	inFlight, most int
	usageHangs     bool
}

func inBubble(t *testing.T, test func(*harness)) {
	synctest.Test(t, func(t *testing.T) {
		h := &harness{T: t, Cluster: virtual.NewCluster(), options: virtual.Options(), began: time.Now(), stop: func() {}, requests: map[string][]time.Duration{}}
		h.answerWith(func(context.Context, string) (int64, error) { return 2000, nil })
		h.on(func(virtual.Verb, string) error { return nil })
		h.Metrics = h
		h.Intercept = func(verb virtual.Verb, name string) error {
			h.note(string(verb) + " " + name)
			return locked(h, &h.hook)(verb, name)
		}
		defer func() { h.stop() }()
		test(h)
	})
}

func locked[T any](h *harness, field *T) T {
	h.mu.Lock()
	defer h.mu.Unlock()
	return *field
}

func (h *harness) with(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

func (h *harness) start() {
	h.stop()
	h.stop = h.Start(h.options)
}

func (h *harness) answerWith(answer func(context.Context, string) (int64, error)) {
	h.with(func() { h.answer = answer })
}

func (h *harness) ask(replicas int64) {
	h.answerWith(func(context.Context, string) (int64, error) { return 1000 * replicas, nil })
}

func (h *harness) on(hook func(virtual.Verb, string) error) { h.with(func() { h.hook = hook }) }

func (h *harness) note(request string) {
	h.with(func() { h.requests[request] = append(h.requests[request], time.Since(h.began)) })
}

func (h *harness) times(request string) (times []time.Duration) {
	h.with(func() { times = slices.Clone(h.requests[request]) })
	return times
}

// seconds returns the times of a request in whole seconds, and fails if one has a fraction.
func (h *harness) seconds(request string) []int {
	h.Helper()
	seconds := []int{}
	for _, at := range h.times(request) {
		if at%time.Second != 0 {
			h.Errorf("%s at %s", request, at)
		}
		seconds = append(seconds, int(at/time.Second))
	}
	return seconds
}

func (h *harness) Values(ctx context.Context, _, _ string, m *decision.Metric) ([]metrics.Value, error) {
	h.note(m.Name)
	h.with(func() { h.inFlight++; h.most = max(h.most, h.inFlight) })
	defer h.with(func() { h.inFlight-- })
	milli, err := locked(h, &h.answer)(ctx, m.Name)
	return []metrics.Value{{Quantity: resource.NewMilliQuantity(milli, resource.DecimalSI)}}, err
}

// Usage has every pod use half of its request.
func (h *harness) Usage(ctx context.Context, namespace, podSelector string) (items []metricsv1beta1.PodMetrics, _ error) {
	h.note("usage " + podSelector)
	if locked(h, &h.usageHangs) {
		return nil, wait(ctx, time.Hour)
	}
	selector, err := labels.Parse(podSelector)
	for _, pod := range locked(h, &h.pods) {
		if err == nil && pod.Namespace == namespace && selector.Matches(labels.Set(pod.Labels)) {
			items = append(items, metricsv1beta1.PodMetrics{ObjectMeta: pod.ObjectMeta, Containers: []metricsv1beta1.ContainerMetrics{
				{Usage: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("50Mi")}},
			}})
		}
	}
	return items, err
}

type edit = func(*hpav2.HorizontalPodAutoscalerSpec)

func every(seconds int32) edit {
	return func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.Behavior.SyncPeriodSeconds = &seconds }
}

func onMemory(spec *hpav2.HorizontalPodAutoscalerSpec) {
	spec.Metrics = []autoscalingv2.MetricSpec{fixture.Resource(corev1.ResourceMemory, fixture.Utilization(50))}
}

func meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(namespace + "/" + name), Generation: 1}
}

// add creates a Deployment of two replicas with an HPA that scales it at once.
func (h *harness) add(namespace, name string, edits ...edit) {
	h.Deployments.Put(&appsv1.Deployment{
		ObjectMeta: meta(namespace, name), Status: appsv1.DeploymentStatus{Replicas: 2},
		Spec: appsv1.DeploymentSpec{Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}},
	})
	synctest.Wait()
	hpa := &hpav2.HorizontalPodAutoscaler{ObjectMeta: meta(namespace, name), Spec: fixture.Spec(name, fixture.External(name, fixture.Average("1")))}
	hpa.Spec.Behavior = fixture.Unhindered()
	for _, e := range edits {
		e(&hpa.Spec)
	}
	h.HPAs.Put(hpa)
	synctest.Wait()
}

func (h *harness) addPods(namespace, app string, count int) {
	for i := range count {
		pod := &corev1.Pod{ObjectMeta: meta(namespace, fmt.Sprint(app, "-", i)), Status: corev1.PodStatus{Phase: corev1.PodRunning}}
		pod.Labels = map[string]string{"app": app}
		pod.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("100Mi")},
		}}}
		h.Pods.Put(pod)
		h.with(func() { h.pods = append(h.pods, pod) })
	}
}

func (h *harness) editWeb(e edit) {
	hpa := h.HPAs.Get(shop, "web")
	e(&hpa.Spec)
	hpa.Generation++
	h.HPAs.Put(hpa)
	synctest.Wait()
}

// until lets time pass up to that many seconds after the start of the test.
func (h *harness) until(seconds int) {
	virtual.Advance(time.Until(h.began.Add(time.Duration(seconds) * time.Second)))
}

func (h *harness) replicas(name string) int32 { return h.Scale(shop, name).Spec.Replicas }

func (h *harness) decision(name string) *hpav2.ScaleDecision {
	return h.HPAs.Get(shop, name).Status.LastScaleDecision
}

func expect[T any](h *harness, what string, got, want T) {
	h.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		h.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// wait is an answer's delay, which ends early if the query is called off.
func wait(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
