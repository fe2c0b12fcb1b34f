package simulate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// bubbleStart is when virtual time begins.
var bubbleStart = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// source is a metric, with its column and about the demand, in thousandths, that one pod is on target at.
type source struct {
	column string
	spec   autoscalingv2.MetricSpec
	perPod int64
}

var sources = []source{
	{"cpu", fixture.CPU(60), 300},
	{"cpu", fixture.Resource(corev1.ResourceCPU, fixture.Average("333m")), 333},
	{"memory", fixture.Container("app", corev1.ResourceMemory, fixture.Utilization(80)), 80_000 << 20},
	{"sessions", fixture.Pods("sessions", "7"), 7000},
	{"hits", fixture.Object("hits", fixture.Average("100")), 100_000},
	{"delay", fixture.Object("delay", fixture.Value("10")), 1000},
	{"queue", fixture.External("queue", fixture.Average("30")), 30_000},
	{"lag", fixture.External("lag", fixture.Value("5")), 500},
}

// trial is a generated HPA, workload and load.
type trial struct {
	hpa            *hpav2.HorizontalPodAutoscaler
	deployment     *appsv1.Deployment
	startup, delay time.Duration
	// cpuLimit is that of a pod, in thousandths, or 0.
	cpuLimit int64
	sources  []source
	rows     []trialRow
}

// trialRow lacks the columns of the metrics that fail.
type trialRow struct {
	at     time.Time
	demand map[string]int64
}

func drawTrial(t *rapid.T) *trial {
	seconds := func(label string, least, most int) time.Duration {
		return time.Duration(rapid.IntRange(least, most).Draw(t, label)) * time.Second
	}
	oneIn := func(n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }
	c := &trial{startup: seconds("startup", 0, 200)}
	if !oneIn(4, "no delay") {
		c.delay = seconds("delay", 1, 90)
	}
	c.sources = rapid.SliceOfNDistinct(rapid.SampledFrom(sources), 1, 3, func(s source) string { return s.column }).Draw(t, "metrics")

	meta := metav1.ObjectMeta{Namespace: "default", Name: "web", UID: "web", Annotations: map[string]string{}}
	c.hpa = &hpav2.HorizontalPodAutoscaler{
		TypeMeta: metav1.TypeMeta{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler"}, ObjectMeta: *meta.DeepCopy(), Spec: fixture.Spec("web"),
	}
	spec := &c.hpa.Spec
	spec.MinReplicas, spec.MaxReplicas = new(rapid.Int32Range(1, 3).Draw(t, "min")), rapid.Int32Range(8, 30).Draw(t, "max")
	for _, s := range c.sources {
		spec.Metrics = append(spec.Metrics, s.spec)
		canWake := s.spec.Object != nil || s.spec.External != nil
		if canWake && !oneIn(3, "stays above zero") {
			spec.MinReplicas = new(int32(0))
		}
	}
	if !oneIn(3, "no behavior") {
		rules := func(label string, longest int32) *autoscalingv2.HPAScalingRules {
			r := &autoscalingv2.HPAScalingRules{StabilizationWindowSeconds: new(rapid.Int32Range(0, longest).Draw(t, label))}
			if oneIn(2, "policy") {
				r.Policies = append(r.Policies, fixture.PodsPer(rapid.Int32Range(1, 6).Draw(t, "pods"), rapid.Int32Range(1, 120).Draw(t, "per")))
			}
			if oneIn(3, "tolerance") {
				r.Tolerance = resource.NewMilliQuantity(rapid.Int64Range(0, 300).Draw(t, "thousandths"), resource.DecimalSI)
			}
			return r
		}
		spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{ScaleUp: rules("up", 60), ScaleDown: rules("down", 200)}
	}
	if period := rapid.SampledFrom([]int32{0, 0, 2, 7, 20, 45, 60}).Draw(t, "period"); period > 0 && spec.Behavior != nil {
		spec.Behavior.SyncPeriodSeconds = &period
	} else if period > 0 {
		c.hpa.Annotations[annotations.SyncPeriodSeconds] = fmt.Sprint(period)
	}
	if oneIn(4, "pause") {
		c.hpa.Annotations[annotations.Paused] = bubbleStart.Add(seconds("until", 1, 400)).Format(time.RFC3339)
	}
	if oneIn(3, "schedules") {
		c.hpa.Annotations[annotations.Schedules] = fmt.Sprintf(
			`[{name: a, cron: "*/4 * * * *", for: %s, minReplicas: 6}, {name: b, from: %s, for: 5m, maxReplicas: %d}]`,
			seconds("for", 1, 300), bubbleStart.Add(seconds("from", -100, 600)).Format(time.RFC3339), rapid.IntRange(0, 40).Draw(t, "scheduled max"))
	}
	if oneIn(3, "warm-up") {
		c.hpa.Annotations[annotations.WarmUpSeconds] = fmt.Sprint(rapid.IntRange(1, 300).Draw(t, "warm-up seconds"))
	}
	if oneIn(2, "fallback") {
		c.hpa.Annotations[annotations.FallbackReplicas] = "8"
		c.hpa.Annotations[annotations.FallbackAfterSeconds] = fmt.Sprint(rapid.IntRange(1, 60).Draw(t, "after"))
	}

	labels := map[string]string{"app": "web"}
	container := func(name, cpu string) corev1.Container {
		return corev1.Container{Name: name, Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse("100Mi")}}}
	}
	c.deployment = &appsv1.Deployment{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: new(rapid.Int32Range(1, 12).Draw(t, "replicas")), Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{container("app", "400m"), container("proxy", "100m")}}},
	}}
	if oneIn(2, "limit") {
		c.cpuLimit = rapid.Int64Range(500, 900).Draw(t, "millicores")
		containers := c.deployment.Spec.Template.Spec.Containers
		containers[0].Resources.Limits = corev1.ResourceList{"cpu": *resource.NewMilliQuantity(c.cpuLimit-100, resource.DecimalSI)}
		containers[1].Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse("100m")}
	}

	for at := bubbleStart; len(c.rows) < 10; at = at.Add(seconds("step", 20, 400)) {
		row, idle := trialRow{at, map[string]int64{}}, oneIn(4, "idle")
		for _, s := range c.sources {
			row.demand[s.column] = 0
			if oneIn(8, "fails") {
				delete(row.demand, s.column)
			} else if !idle {
				row.demand[s.column] = s.perPod*rapid.Int64Range(1, 25).Draw(t, "pods") - rapid.Int64Range(0, s.perPod).Draw(t, "less")
			}
		}
		c.rows = append(c.rows, row)
	}
	return c
}

func (c *trial) files() (manifest, load string) {
	hpa, _ := json.Marshal(c.hpa)
	deployment, _ := json.Marshal(c.deployment)
	load = "time"
	for _, s := range c.sources {
		load += "," + s.column
	}
	for _, row := range c.rows {
		load += "\n" + row.at.Format(time.RFC3339)
		for _, s := range c.sources {
			load += ","
			if milli, ok := row.demand[s.column]; ok {
				load += fmt.Sprint(milli, "m")
			}
		}
	}
	return string(hpa) + "\n---\n" + string(deployment), load
}

// world plays the Deployment controller, the kubelet and the metrics APIs for the whole controller.
type world struct {
	*trial
	*virtual.Cluster
	pods []*corev1.Pod
	made int

	mu    sync.Mutex
	ready []string
	// wasReady has the pods that were ready at the start, and then after the syncs of each second.
	wasReady [][]string
}

// reconcile makes the pods that were asked for at one time, and readies those that are due by another.
func (w *world) reconcile(asked, due time.Time) {
	d := w.Deployments.Get("default", "web")
	for ; len(w.pods) > int(*d.Spec.Replicas); w.pods = w.pods[:len(w.pods)-1] {
		w.Pods.Delete("default", w.pods[len(w.pods)-1].Name)
	}
	for ; len(w.pods) < int(*d.Spec.Replicas); w.made++ {
		pod := &corev1.Pod{ObjectMeta: d.Spec.Template.ObjectMeta, Spec: d.Spec.Template.Spec, Status: corev1.PodStatus{Phase: corev1.PodPending, StartTime: &metav1.Time{Time: asked}}}
		pod.Namespace, pod.Name = "default", fmt.Sprint("web-", w.made)
		w.pods = append(w.pods, pod)
		w.Pods.Put(pod)
	}
	if d.Status.Replicas != *d.Spec.Replicas {
		d.Status.Replicas = *d.Spec.Replicas
		w.Deployments.Put(d)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ready = nil
	var wasReady []string
	for _, pod := range w.pods {
		if at := pod.Status.StartTime.Add(w.startup); pod.Status.Phase == corev1.PodPending && !at.After(due) {
			pod.Status.Phase = corev1.PodRunning
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(at)}}
			w.Pods.Put(pod)
		}
		if pod.Status.Phase == corev1.PodRunning {
			w.ready = append(w.ready, pod.Name)
		}
		if !pod.Status.StartTime.Add(w.startup).After(asked) || asked.Before(bubbleStart) {
			wasReady = append(wasReady, pod.Name)
		}
	}
	w.wasReady = append(w.wasReady, wasReady)
}

// sampled is the time that the metrics APIs show now.
func (w *world) sampled() time.Time { return time.Now().Add(-w.delay) }

func (w *world) demand(column string) (milli int64, ok bool) {
	for i, row := range w.rows {
		if i == 0 || !row.at.After(w.sampled()) {
			milli, ok = row.demand[column]
		}
	}
	return milli, ok
}

// shares divides a column's demand among the ready pods. The oldest get what does not divide.
func (w *world) shares(column string) map[string]int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	left, ok := w.demand(column)
	if !ok {
		return nil
	}
	ready := w.ready
	if w.delay > 0 {
		ready = w.wasReady[max(0, (w.sampled().Sub(bubbleStart)+time.Second)/time.Second)]
	}
	if column == "cpu" && w.cpuLimit > 0 {
		left = min(left, w.cpuLimit*int64(len(ready)))
	}
	shares := map[string]int64{}
	for i, name := range ready {
		sharers := int64(len(ready) - i)
		shares[name] = (left + sharers - 1) / sharers
		left -= shares[name]
		if !slices.Contains(w.ready, name) {
			delete(shares, name)
		}
	}
	return shares
}

func (w *world) Usage(context.Context, string, string) (metricsapi.Usage, error) {
	usage := metricsapi.Usage{}
	for _, column := range []string{"cpu", "memory"} {
		for pod, milli := range w.shares(column) {
			if usage[pod].Containers == nil {
				usage[pod] = metricsapi.PodUsage{Since: w.sampled(), Containers: []metricsapi.ContainerUsage{{Name: "app", Usage: map[string]metricsapi.Amount{}}}}
			}
			usage[pod].Containers[0].Usage[column] = metricsapi.Amount{Milli: exact.Of(milli), Valid: true}
		}
	}
	return usage, nil
}

func (w *world) Values(_ context.Context, _, _ string, m *decision.Metric) (values []metricsapi.Value, _ error) {
	total, ok := w.demand(m.Name)
	if !ok {
		return nil, errors.New("the adapter is down")
	}
	if !m.PerPod() {
		return []metricsapi.Value{{Quantity: resource.NewMilliQuantity(total, resource.DecimalSI)}}, nil
	}
	for pod, milli := range w.shares(m.Name) {
		values = append(values, metricsapi.Value{Object: pod, Quantity: resource.NewMilliQuantity(milli, resource.DecimalSI)})
	}
	return values, nil
}

func (c *trial) newWorld() *world {
	w := &world{trial: c, Cluster: virtual.NewCluster()}
	w.Metrics = w
	stored := c.hpa.DeepCopy()
	install.Scheme.Default(stored)
	w.HPAs.Put(stored)
	w.Deployments.Put(c.deployment.DeepCopy())
	w.reconcile(bubbleStart.Add(-time.Hour), bubbleStart)
	return w
}

// play goes through the load. Syncs fall on whole seconds, and between them look is called and the world moves.
func (w *world) play(look func(now time.Time)) {
	virtual.Advance(time.Second / 2)
	for now := bubbleStart; !now.After(w.rows[len(w.rows)-1].at); now = now.Add(time.Second) {
		look(now)
		w.reconcile(now, now.Add(time.Second))
		virtual.Advance(time.Second)
	}
}

// control returns the rescales that the controller records in the HPA's status, the oldest first.
func (c *trial) control() []hpav2.Rescale {
	w := c.newWorld()
	defer w.Start(virtual.Options())()
	rescales := []hpav2.Rescale{}
	w.play(func(time.Time) {
		for _, r := range slices.Backward(w.HPAs.Get("default", "web").Status.RecentRescales) {
			if len(rescales) == 0 || r.Time.After(rescales[len(rescales)-1].Time.Time) {
				rescales = append(rescales, r)
			}
		}
	})
	return rescales
}

func TestSameRescalesAsTheController(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(r *rapid.T) {
		c := drawTrial(r)
		manifest, load := c.files()
		simulated, err := simulate(t, manifest, load, "--startup", c.startup.String(), "--metric-delay", c.delay.String())
		if err != nil {
			r.Fatal(err)
		}
		var want []hpav2.Rescale
		synctest.Test(t, func(*testing.T) { want = c.control() })
		// Both must blame the same metric for a fallback, but each has its own way to fail on a gap in the load.
		if diff := cmp.Diff(want, simulated.Runs[0].Rescales, cmpopts.IgnoreFields(hpav2.InvalidMetric{}, "Reason", "Message")); diff != "" {
			r.Fatalf("%s\n%s\n(-controller +simulate):\n%s", manifest, load, diff)
		}
		for _, rescale := range want {
			seen[string(rescale.Reason)]++
			if rescale.Metric != nil {
				seen[string(rescale.Metric.Type)]++
			}
			if rescale.From == 0 {
				seen["Waking"]++
			}
		}
	})
	t.Log(seen)
	for _, kind := range strings.Fields("Resource ContainerResource Pods Object External Waking Fallback Stabilized PolicyLimited MinReplicas MaxReplicas") {
		if seen[kind] == 0 {
			t.Errorf("no generated load had a rescale of the kind %s", kind)
		}
	}
}
