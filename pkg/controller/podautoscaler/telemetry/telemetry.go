// Package telemetry exports the controller's Prometheus metrics: Kubernetes' own, and those that kube-hpa adds.
package telemetry

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/kubernetes/pkg/controller/podautoscaler/monitor"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

const subsystem = "horizontal_pod_autoscaler_controller"

var (
	decisions = metrics.NewCounterVec(&metrics.CounterOpts{
		Subsystem: subsystem, Name: "decisions_total", StabilityLevel: metrics.ALPHA,
		Help: "Decisions, by the reason and direction that status.lastScaleDecision shows.",
	}, []string{"reason", "direction"})

	lateness = metrics.NewHistogram(&metrics.HistogramOpts{
		Subsystem: subsystem, Name: "sync_lateness_seconds", StabilityLevel: metrics.ALPHA,
		Help:    "Time from when a sync was due to when it began, plus the time that its metric queries were held back.",
		Buckets: []float64{0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 15, 60},
	})

	// QueriesInFlight has one series for each metrics API, and one for the queries among those that are known to hang.
	QueriesInFlight = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Subsystem: subsystem, Name: "metric_queries_in_flight", StabilityLevel: metrics.ALPHA,
		Help: "Metric queries that await an answer, by lane: resource, custom or external. Those that are known to hang are also in hung.",
	}, []string{"lane"})

	// StatusBacklog leaves out small changes, of which a large cluster always has many waiting.
	StatusBacklog = metrics.NewGauge(&metrics.GaugeOpts{
		Subsystem: subsystem, Name: "status_backlog", StabilityLevel: metrics.ALPHA,
		Help: "HPAs whose status waits to be written, small changes of a value aside.",
	})

	// ScaleBacklog is the length of the queues of scale writes.
	ScaleBacklog = metrics.NewGauge(&metrics.GaugeOpts{
		Subsystem: subsystem, Name: "scale_backlog", StabilityLevel: metrics.ALPHA,
		Help: "HPAs whose new replica count waits to be written.",
	})

	// Panics counts what the controller recovered from.
	Panics = metrics.NewCounter(&metrics.CounterOpts{
		Subsystem: subsystem, Name: "panics_total", StabilityLevel: metrics.ALPHA,
		Help: "Panics in the work for one HPA or one watched object. Each is a bug, and is logged with its stack.",
	})

	hpas  = newPerHPA()
	stock = monitor.New()
)

// Register makes the metrics visible. It may be called more than once.
var Register = sync.OnceFunc(func() {
	monitor.Register()
	legacyregistry.MustRegister(decisions, lateness, QueriesInFlight, ScaleBacklog, Panics)
	legacyregistry.CustomMustRegister(hpas)
})

// Listed makes StatusBacklog visible, whose absence raises an alert.
var Listed = sync.OnceFunc(func() { legacyregistry.MustRegister(StatusBacklog) })

// Added counts a new HPA.
func Added() { stock.ObserveHPAAddition() }

// Removed forgets an HPA, so that its series do not outlive it.
func Removed(namespace, name string) {
	stock.ObserveHPADeletion()
	hpas.remove(types.NamespacedName{Namespace: namespace, Name: name})
	monitor.DesiredReplicasCount.Delete(map[string]string{"namespace": namespace, "hpa_name": name})
}

// Timing says how one sync spent its time.
type Timing struct {
	Late, Total time.Duration
	// Queries has the time that each metric took to fetch.
	Queries []time.Duration
}

// Decided records one sync.
func Decided(namespace, name string, d decision.Result, timing Timing) {
	decisions.WithLabelValues(string(d.Reason()), string(d.Direction())).Inc()
	lateness.Observe(timing.Late.Seconds())
	stock.ObserveDesiredReplicas(namespace, name, d.Wanted())
	hpas.record(types.NamespacedName{Namespace: namespace, Name: name}, d)

	outcome := monitor.ErrorLabelNone
	if d.Failed() {
		outcome = monitor.ErrorLabelInternal
	}
	if d.Rescaled() {
		stock.ObserveReconciliationResult(action(d.Current, d.Desired), outcome, timing.Total)
	} else {
		stock.ObserveReconciliationResult(monitor.ActionLabelNone, outcome, timing.Total)
	}
	for i, p := range d.Proposals {
		switch metricType := d.Spec.Metrics[i].Type; {
		case p.Valid():
			stock.ObserveMetricComputationResult(action(d.Current, p.Replicas), monitor.ErrorLabelNone, timing.Queries[i], metricType)
		case p.Reason == hpav2.MetricInvalidSpec:
			stock.ObserveMetricComputationResult(monitor.ActionLabelNone, monitor.ErrorLabelSpec, timing.Queries[i], metricType)
		default:
			stock.ObserveMetricComputationResult(monitor.ActionLabelNone, monitor.ErrorLabelInternal, timing.Queries[i], metricType)
		}
	}
}

func action(from, to int32) monitor.ActionLabel {
	switch {
	case to > from:
		return monitor.ActionLabelScaleUp
	case to < from:
		return monitor.ActionLabelScaleDown
	default:
		return monitor.ActionLabelNone
	}
}
