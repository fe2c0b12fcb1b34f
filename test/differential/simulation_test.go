package differential

import (
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

const (
	tick           = 5 * time.Second
	scrapeInterval = 15 * time.Second
	// overTarget is where the tolerance ends, with room for the whole percent that both controllers round down to.
	overTarget = podTarget*1.1 + 1
)

// moment is a workload during one tick.
type moment struct {
	spec, pods, serving int
	// load is what each serving pod has to bear.
	load float64
}

func (m moment) over() bool { return m.serving == 0 || m.load > overTarget }

// simulate closes the loop: the controller's count decides the pods, and the pods decide its next samples.
func (s scenario) simulate(controller *side) (course []moment) {
	defer controller.halt()
	d, w := newDeployment(s), world{spec: s.spec()}
	for now, spec := time.Duration(0), s.Replicas; now < scenarioLength; now += tick {
		if now == incidentAt && s.Incident == manualScale {
			spec = d.share(s.Size)
		}
		d.advance(now, spec)
		if now%scrapeInterval == 0 {
			d.scrape(&w)
			d.spoil(&w)
		}
		w.pods = nil
		for _, r := range d.all() {
			w.pods = append(w.pods, d.pod(r))
		}
		w.statusReplicas = int32(len(w.pods))
		controller.show(w, int32(spec))
		course = append(course, moment{spec, len(w.pods), d.serving(), d.loadPerPod()})

		// Syncs fall in the middle of a tick.
		virtual.Advance(tick / 2)
		if now == 0 || now == incidentAt && s.Incident == managerRestart {
			controller.start(defaultFlags)
		}
		virtual.Advance(tick / 2)
		spec = int(controller.replicas())
	}
	return course
}

func (d *deployment) loadPerPod() float64 {
	if d.Signal == memorySignal {
		return d.load(d.now) / float64(d.Replicas)
	}
	return d.load(d.now) / float64(max(1, d.serving()))
}

// spoil applies a failure of the metrics to a fresh scrape.
func (d *deployment) spoil(w *world) {
	fail := d.metricsFail(d.now)
	w.broken = map[string]bool{resourceAPI: fail, string(requestsSignal): fail, string(latencySignal): fail, string(queueSignal): fail}
	if d.Incident != nanSamples || d.now < incidentAt || d.now >= incidentAt+longestOutage {
		return
	}
	nan := resource.MustParse(adapterNaN)
	share := func(items int) int { return int(math.Ceil(d.Size / 2 * float64(items))) }
	for _, values := range w.values {
		for i := range share(len(values)) {
			values[i].Quantity = &nan
		}
	}
	for _, sample := range w.usage[:share(len(w.usage))] {
		sample.Containers[0].Usage = corev1.ResourceList{corev1.ResourceCPU: nan, corev1.ResourceMemory: nan}
	}
}

// scrape replaces the world's samples.
func (d *deployment) scrape(w *world) {
	milli := func(value float64) *resource.Quantity {
		return resource.NewMilliQuantity(int64(1000*value), resource.DecimalSI)
	}
	perPod, total := min(d.loadPerPod(), d.Limit), d.load(d.now)
	if d.Incident == badSample && d.now == incidentAt {
		perPod, total = 8*perPod, 8*total
	}
	w.usage, w.values = nil, map[string][]metricsapi.Value{string(latencySignal): {{Quantity: milli(perPod)}}, string(queueSignal): {{Quantity: milli(total)}}}
	for _, r := range d.all() {
		if r.crashes || d.now < r.running+scrapeInterval {
			continue
		}
		var load float64
		if d.serves(r) {
			load = perPod
		}
		// A sample is of the last interval.
		if r.revision == newRevision && d.BurnFor > 0 && d.now < r.ready+d.BurnFor+scrapeInterval {
			load += d.Burn
		}
		cpu := load
		if d.isReady(r) {
			w.values[string(requestsSignal)] = append(w.values[string(requestsSignal)], metricsapi.Value{Object: r.name, Quantity: milli(load)})
		} else {
			cpu = min(d.StartupCPU, d.Limit)
		}
		w.usage = append(w.usage, sampleOf(r.name, metricsv1beta1.ContainerMetrics{Name: "app", Usage: corev1.ResourceList{
			corev1.ResourceCPU: *milli(cpu / 1000), corev1.ResourceMemory: *milli(perPod * (1 << 20)),
		}}))
	}
}
