package telemetry

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-base/metrics"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

var (
	reasonDesc         = PerHPADesc("decision_reason", "1 for the reason of the HPA's latest decision.", "reason")
	invalidMetricsDesc = PerHPADesc("invalid_metrics", "Metrics that were invalid in the HPA's latest decision, except for lack of a pod that has started.")
	unownedPodsDesc    = PerHPADesc("unowned_pods", "Pods that the HPA counts although its target does not own them.")
	missingPodsDesc    = PerHPADesc("missing_pods", "Replicas that neither run nor are starting, with their main cause. It is absent while there are none.", "cause")
	lastSuccessDesc    = PerHPADesc("last_success_timestamp_seconds", "When a sync of the HPA last ended without any failure. It is absent until one has.")
)

// PerHPADesc describes a gauge that names an HPA.
func PerHPADesc(name, help string, labels ...string) *metrics.Desc {
	return metrics.NewDesc(subsystem+"_"+name, help, append([]string{"namespace", "hpa_name"}, labels...), nil, metrics.ALPHA, "")
}

// perHPA makes its series when it is scraped, so that an HPA costs a few words between scrapes.
type perHPA struct {
	metrics.BaseStableCollector
	mu     sync.Mutex
	states map[types.NamespacedName]hpaState
	// missing is apart from states, so that only the HPAs that lack pods pay for it.
	missing map[types.NamespacedName]*decision.MissingPods
}

func newPerHPA() *perHPA {
	return &perHPA{states: map[types.NamespacedName]hpaState{}, missing: map[types.NamespacedName]*decision.MissingPods{}}
}

type hpaState struct {
	reason                      hpav2.DecisionReason
	invalidMetrics, unownedPods int32
	// lastSuccess is in Unix seconds.
	lastSuccess int64
}

func (p *perHPA) record(hpa types.NamespacedName, r decision.Result) {
	state := hpaState{reason: r.Reason(), invalidMetrics: int32(len(r.Failing())), lastSuccess: time.Now().Unix()}
	if r.Pods != nil && r.Spec.Strategy != hpav2.OwnerReferences {
		state.unownedPods = r.Pods.NotOwned
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.Failed() {
		state.lastSuccess = p.states[hpa].lastSuccess
	}
	p.states[hpa] = state
	if r.Missing != nil {
		p.missing[hpa] = r.Missing
	} else {
		delete(p.missing, hpa)
	}
}

func (p *perHPA) remove(hpa types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.states, hpa)
	delete(p.missing, hpa)
}

func (p *perHPA) DescribeWithStability(descs chan<- *metrics.Desc) {
	for _, desc := range []*metrics.Desc{reasonDesc, invalidMetricsDesc, unownedPodsDesc, missingPodsDesc, lastSuccessDesc} {
		descs <- desc
	}
}

func (p *perHPA) CollectWithStability(series chan<- metrics.Metric) {
	p.mu.Lock()
	states, missing := maps.Clone(p.states), maps.Clone(p.missing)
	p.mu.Unlock()
	for hpa, m := range missing {
		series <- metrics.NewLazyConstMetric(missingPodsDesc, metrics.GaugeValue, float64(m.Count), hpa.Namespace, hpa.Name, string(m.Cause))
	}
	for hpa, s := range states {
		series <- metrics.NewLazyConstMetric(reasonDesc, metrics.GaugeValue, 1, hpa.Namespace, hpa.Name, string(s.reason))
		series <- metrics.NewLazyConstMetric(invalidMetricsDesc, metrics.GaugeValue, float64(s.invalidMetrics), hpa.Namespace, hpa.Name)
		series <- metrics.NewLazyConstMetric(unownedPodsDesc, metrics.GaugeValue, float64(s.unownedPods), hpa.Namespace, hpa.Name)
		if s.lastSuccess != 0 {
			series <- metrics.NewLazyConstMetric(lastSuccessDesc, metrics.GaugeValue, float64(s.lastSuccess), hpa.Namespace, hpa.Name)
		}
	}
}
