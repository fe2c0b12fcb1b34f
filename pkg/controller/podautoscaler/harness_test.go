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
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

const shop = "shop"

// harness runs the controller in a bubble, with its real clients and limits. A workload, its HPA and its External metric share one name.
type harness struct {
	*testing.T
	*virtual.Cluster
	server  *virtual.Server
	options podautoscaler.Options
	began   time.Time
	stop    func()

	mu sync.Mutex
	// answer gives a metric's value, in thousandths of a replica. By default every workload is on target.
	answer func(ctx context.Context, metric string) (int64, error)
	hook   hook
	// usage answers a list of the pods that match.
	usage func(ctx context.Context, pods []*corev1.Pod) ([]podMetrics, error)
	// requests has the time of each request, by metric name, by verb and name, or by "usage" and selector.
	requests       map[string][]time.Duration
	pods           map[string][]*corev1.Pod
	inFlight, most int
}

type hook = func(ctx context.Context, verb virtual.Verb, name string) error

func TestMain(m *testing.M) {
	// Informers report errors through handlers that sleep by a clock which all bubbles share.
	utilruntime.ErrorHandlers = nil
	m.Run()
}

func inBubble(t *testing.T, test func(*harness)) {
	synctest.Test(t, func(t *testing.T) {
		h := &harness{T: t, Cluster: virtual.NewCluster(), options: virtual.Options(), began: time.Now(), stop: func() {}, requests: map[string][]time.Duration{}, pods: map[string][]*corev1.Pod{}}
		h.answerWith(func(context.Context, string) (int64, error) { return 2000, nil })
		h.on(func(context.Context, virtual.Verb, string) error { return nil })
		h.server = virtual.NewServer(h.Cluster)
		h.serveMetrics()
		h.Intercept = func(ctx context.Context, verb virtual.Verb, name string) error {
			h.note(string(verb) + " " + name)
			return locked(h, &h.hook)(ctx, verb, name)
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
	h.stop = h.StartOn(h.server, h.options)
}

func (h *harness) answerWith(answer func(context.Context, string) (int64, error)) {
	h.with(func() { h.answer = answer })
}

func (h *harness) ask(replicas int64) {
	h.answerWith(func(context.Context, string) (int64, error) { return 1000 * replicas, nil })
}

func (h *harness) on(hook hook) { h.with(func() { h.hook = hook }) }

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
		pod.Spec.Containers = []corev1.Container{{Name: "app", Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("100Mi")},
		}}}
		h.Pods.Put(pod)
		h.with(func() { h.pods[namespace] = append(h.pods[namespace], pod) })
	}
}

func (h *harness) editWeb(e edit) {
	h.changeWeb(func(hpa *hpav2.HorizontalPodAutoscaler) { e(&hpa.Spec); hpa.Generation++ })
}

func (h *harness) changeWeb(change func(*hpav2.HorizontalPodAutoscaler)) {
	synctest.Wait()
	hpa := h.HPAs.Get(shop, "web")
	change(hpa)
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

// wait is an answer's delay, which ends early if the query is canceled.
func wait(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
