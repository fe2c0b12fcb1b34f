package assess

import (
	"context"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

func (e *Assessment) invalidMetrics(context.Context) (findings []Finding) {
	if e.Incomplete {
		return nil
	}
	for _, p := range e.d.Invalid() {
		m := &e.d.Spec.Metrics[p.Index]
		if p.Reason == hpav2.MetricMissingRequest || e.lacksOnlyPods(m, p) {
			continue
		}
		f := e.finding(InvalidMetric, explain.Problem(e.d, p), e.metricFix(m, p)).because(m.Name + " " + metricCauses[p.Reason])
		f.outage = e.outageOf(m, p)
		findings = append(findings, f)
	}
	return findings
}

var metricCauses = map[hpav2.MetricReason]string{
	hpav2.MetricFetchFailed: "cannot be fetched",
	hpav2.MetricNoPods:      "has no pods to measure",
	hpav2.MetricNoSamples:   "has no samples",
	hpav2.MetricInvalidSpec: "has an invalid spec",
}

// lacksOnlyPods reports whether nothing is wrong with the metric: the target is at zero, or its pods have yet to come.
func (e *Assessment) lacksOnlyPods(m *decision.Metric, p *decision.Proposal) bool {
	switch p.Reason {
	case hpav2.MetricNoPods:
		return e.d.Current == 0 || len(e.running()) == 0 && e.awaitsPods()
	case hpav2.MetricNoSamples:
		return m.PerPod() && e.awaitsPods()
	default:
		return false
	}
}

// awaitsPods reports whether no pod can have a sample yet, because they are starting or because PodsMissing says why not.
func (e *Assessment) awaitsPods() bool {
	return e.starting() || e.Input.Missing != nil && !slices.ContainsFunc(e.running(), isReady)
}

func isReady(pod live.Pod) bool { return pod.Ready == corev1.ConditionTrue }

func (e *Assessment) metricFix(m *decision.Metric, p *decision.Proposal) string {
	switch {
	case p.Reason == hpav2.MetricInvalidSpec:
		return fmt.Sprintf("correct spec.metrics[%d]: %s", p.Index, e.kubectl("edit", e.hpa()))
	case p.Reason == hpav2.MetricNoPods && e.Target.Selector == nil:
		return selectorFix
	case p.Reason == hpav2.MetricNoPods:
		return "find out why the target has no pods: " + e.kubectl("describe", e.target())
	case m.Source != nil && e.Runner != live.Stock:
		return "correct its entry in " + annotations.Sources + ", or what that names: " + e.kubectl("describe", e.hpa())
	case m.IsResource() && p.Reason == hpav2.MetricNoSamples:
		return "see which pods have a sample: " + e.kubectl("top", "pods", "--containers", "-l", e.Target.Scale.Selector)
	case e.apiIsDown(p.Index) && !m.IsResource():
		return "install or repair the adapter: " + e.kubectl("get", "apiservice") + " | grep " + apiOf(m.Type)
	case m.IsResource():
		return "install or repair metrics-server: " + e.kubectl("get", "apiservice", "v1beta1.metrics.k8s.io")
	case m.Type == autoscalingv2.ExternalMetricSourceType:
		return "correct the metric's name and selector, or repair its adapter: " + e.kubectl("get", "apiservice", "v1beta1.external.metrics.k8s.io")
	default:
		return "correct the metric's name and selector, or repair its adapter: " + e.kubectl("get", "apiservice") + " | grep custom.metrics"
	}
}
