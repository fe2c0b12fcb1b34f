package trouble

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

type metricKind string

const (
	cpu             metricKind = "CPU"
	containerCPU    metricKind = "container CPU"
	memory          metricKind = "memory"
	requestsPerPod  metricKind = "Pods"
	objectValue     metricKind = "Object Value"
	objectAverage   metricKind = "Object AverageValue"
	externalValue   metricKind = "External Value"
	externalAverage metricKind = "External AverageValue"
)

const resourceAPI, customAPI, externalAPI = "resource metrics", "custom metrics", "external metrics"

const (
	targetUtilization = 50
	targetValue       = 100
	// A pod saturates at this multiple of the target.
	saturation = 4
	// A second metric shows this share of the load, so it decides only where the first one fails.
	secondMetricWeight = 0.6

	scrapeInterval = 15 * time.Second
	usageLatency   = 10 * time.Millisecond
	// The API server gives up on a metrics API after this long. Stock's clients have no timeout of their own.
	aggregationTimeout = time.Minute
)

func (k metricKind) api() string {
	switch k {
	case cpu, containerCPU, memory:
		return resourceAPI
	case externalValue, externalAverage:
		return externalAPI
	default:
		return customAPI
	}
}

// isTotal is set for a metric that is the whole load, however many pods share it.
func (k metricKind) isTotal() bool { return k == objectAverage || k == externalAverage }

func (k metricKind) spec(name string) autoscalingv2.MetricSpec {
	target := fixture.Value(strconv.Itoa(targetValue))
	if k.isTotal() {
		target = fixture.Average(strconv.Itoa(targetValue))
	}
	switch k {
	case cpu:
		return fixture.CPU(targetUtilization)
	case containerCPU:
		return fixture.Container(app.name, corev1.ResourceCPU, fixture.Utilization(targetUtilization))
	case memory:
		return fixture.Resource(corev1.ResourceMemory, fixture.Utilization(targetUtilization))
	case requestsPerPod:
		return fixture.Pods(name, strconv.Itoa(targetValue))
	case objectValue, objectAverage:
		return fixture.Object(name, target)
	default:
		return fixture.External(name, target)
	}
}

func (w *workload) metricName(index int) string { return fmt.Sprint(w.name, ".", index) }

func weightOf(index int) float64 {
	if index > 0 {
		return secondMetricWeight
	}
	return 1
}

// sample is what a scrape found in a pod, in multiples of the target.
type sample struct {
	at          time.Duration
	load, cpu   float64
	sidecarDown bool
}

func (w *workload) scrape(now time.Duration) {
	w.sampled = w.loadAt(now) * (1 + w.noise*(2*w.world.luck(w.name, int64(now))-1))
	w.sampledPerPod = min(saturation, w.sampled/float64(max(1, w.serving())))
	for i := range w.pods {
		p := &w.pods[i]
		// A pod has no sample until it has run for a whole interval.
		if now-p.created < scrapeInterval {
			continue
		}
		p.sample = &sample{at: now, sidecarDown: p.sidecarDown}
		if w.serves(p) {
			p.sample.load, p.sample.cpu = w.sampledPerPod, w.sampledPerPod
		} else if !p.started {
			p.sample.cpu = w.warmUpCPU
		}
	}
}

// query takes as long, and fails as, the worst trouble of the workloads that it is about.
func (w *world) query(ctx context.Context, api string, latency time.Duration, about ...*workload) error {
	if err := w.reachServer(ctx); err != nil {
		return err
	}
	now := w.now()
	inBackend, failure := w.enterBackend(api)
	defer w.leaveBackend(api)
	latency = max(latency, inBackend)
	for _, load := range about {
		if t := load.troubleAt(now, metricsSlow, api); t != nil {
			latency = max(latency, t.delay)
		}
		if t := load.struckBy(now, metricsHang, api); t != nil {
			// Were a query to outlast the trouble, each controller's recovery would hang on the moment of its last try.
			latency = max(latency, min(aggregationTimeout, t.until-now))
			failure = apierrors.NewTimeoutError("the metrics API did not answer", 0)
		}
		if load.struckBy(now, metricsFail, api) != nil {
			failure = apierrors.NewInternalError(errors.New("the metrics API is broken"))
		}
	}
	if failure != nil {
		w.noteFailures(api, about, true)
	}
	if err := sleep(ctx, latency); err != nil {
		return err
	}
	w.noteFailures(api, about, failure != nil)
	return failure
}

func (w *world) noteFailures(api string, about []*workload, failed bool) {
	w.failingLock.Lock()
	defer w.failingLock.Unlock()
	for _, load := range about {
		load.failing[api] = failed
	}
}

// reportedShare is 1 except while the API's values climb back after an outage.
func (w *workload) reportedShare(api string, now time.Duration) float64 {
	share := 1.0
	for _, t := range w.troubles {
		if since := now - t.until; t.covers(api) && since >= 0 && since < t.lowFor {
			share = min(share, float64(since)/float64(t.lowFor))
		}
	}
	return share
}

// item returns an amount in thousandths as the API reports it, or false if the API leaves it out.
func (w *workload) item(api, name string, milli float64) (resource.Quantity, bool) {
	now, seed := w.world.now(), w.world.seed
	if t := w.troubleAt(now, metricsMissing, api); t != nil && t.affects(seed, name) {
		return resource.Quantity{}, false
	}
	if t := w.troubleAt(now, metricsNaN, api); t != nil && t.affects(seed, name) {
		// This is what Go makes of a NaN. KEDA sends it in whole units.
		if api == externalAPI && seed%2 == 0 {
			return *resource.NewQuantity(math.MinInt64, resource.DecimalSI), true
		}
		return *resource.NewMilliQuantity(math.MinInt64, resource.DecimalSI), true
	}
	return *resource.NewMilliQuantity(int64(milli*w.reportedShare(api, now)), resource.DecimalSI), true
}

// usage answers the resource metrics API.
func (w *world) usage(ctx context.Context, namespace, podSelector string) (items []metricsv1beta1.PodMetrics, err error) {
	selector, err := labels.Parse(podSelector)
	if err != nil {
		return nil, err
	}
	var matching []*workload
	for _, load := range w.byNamespace[namespace] {
		if selector.Matches(load.labels) {
			matching = append(matching, load)
		}
	}
	if err := w.query(ctx, resourceAPI, usageLatency, matching...); err != nil {
		return nil, err
	}
	for _, load := range matching {
		for i := range load.pods {
			if item, ok := load.usageOf(&load.pods[i]); ok {
				items = append(items, item)
			}
		}
	}
	return items, nil
}

func (w *workload) usageOf(p *pod) (item metricsv1beta1.PodMetrics, ok bool) {
	if p.sample == nil {
		return item, false
	}
	item.Name, item.Timestamp, item.Window.Duration = p.name, metav1.NewTime(w.world.zero.Add(p.sample.at)), scrapeInterval
	containers := []container{app, sidecar}
	if p.sample.sidecarDown {
		containers = containers[:1]
	}
	for _, c := range containers {
		usage := corev1.ResourceList{}
		for i, kind := range w.metrics {
			onTarget := weightOf(i) * float64(c.request) * targetUtilization / 100
			switch kind {
			case cpu, containerCPU:
				if _, taken := usage[corev1.ResourceCPU]; !taken {
					usage[corev1.ResourceCPU], ok = w.item(resourceAPI, p.name, onTarget*p.sample.cpu)
				}
			case memory:
				const thousandthsPerMegabyte = 1e9
				usage[corev1.ResourceMemory], ok = w.item(resourceAPI, p.name, onTarget*p.sample.load*thousandthsPerMegabyte)
			}
		}
		item.Containers = append(item.Containers, metricsv1beta1.ContainerMetrics{Name: c.name, Usage: usage})
	}
	return item, ok
}

// values answers the custom and the external metrics API.
func (w *world) values(ctx context.Context, metric string) (values []metricsapi.Value, err error) {
	name, indexText, _ := strings.Cut(metric, ".")
	index, err := strconv.Atoi(indexText)
	if err != nil {
		return nil, err
	}
	load := w.byName[name]
	kind := load.metrics[index]
	if err := w.query(ctx, kind.api(), w.adapterLatency, load); err != nil {
		return nil, err
	}
	add := func(object string, multipleOfTarget float64) {
		if quantity, ok := load.item(kind.api(), object, 1000*targetValue*weightOf(index)*multipleOfTarget); ok {
			values = append(values, metricsapi.Value{Object: object, Quantity: &quantity})
		}
	}
	total := load.sampledPerPod
	if kind.isTotal() {
		total = load.sampled
	}
	if kind == requestsPerPod {
		for _, p := range load.pods {
			if p.sample != nil {
				add(p.name, p.sample.load)
			}
		}
		return values, nil
	}
	names := load.seriesOf(index)
	for _, name := range names {
		add(name, total/float64(len(names)))
	}
	return values, nil
}

// seriesOf names the items that an Object or External metric is the sum of.
func (w *workload) seriesOf(index int) []string {
	metric := w.metricName(index)
	if w.metrics[index].api() == externalAPI {
		return []string{metric + ".0", metric + ".1", metric + ".2"}
	}
	return []string{metric}
}
