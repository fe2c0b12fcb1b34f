package assess

import (
	"context"
	"fmt"

	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// idleBelow is the share of its target that no metric of an idle HPA reaches.
const idleBelow = 1.0 / 3

// Load returns the metric that asks for the most replicas, or nil. It takes the controller's word where the plugin has none of its own.
func (e *Assessment) Load() *hpav2.RescaleMetric {
	if !e.isSure() {
		return e.reportedLoad()
	}
	return e.loadOf(e.d.Selected)
}

// loadOf returns the value and the target of a valid proposal, or nil for nil.
func (e *Assessment) loadOf(p *decision.Proposal) *hpav2.RescaleMetric {
	d := *e.d
	d.Selected = p
	return explain.RescaleOf(explain.Report{Result: decision.Assume(&d, e.Input.Now)}).Metric
}

// reportedLoad returns the metric of the status that is highest against its target.
func (e *Assessment) reportedLoad() (highest *hpav2.RescaleMetric) {
	metrics, statuses := e.d.Spec.Metrics, e.Status.CurrentMetrics
	if len(metrics) != len(statuses) || !e.Reported.Current {
		return nil
	}
	for i := range metrics {
		m, current := &metrics[i], live.ReportedValue(&statuses[i])
		if current == nil || statuses[i].Type != m.Type {
			continue
		}
		load := &hpav2.RescaleMetric{Type: m.Type, Name: m.Name, Container: m.Container, Current: *current, Target: explain.Target(m)}
		if highest == nil || Ratio(load) > Ratio(highest) {
			highest = load
		}
	}
	return highest
}

// Ratio returns a value over its target, or 0 if either is missing.
func Ratio(m *hpav2.RescaleMetric) float64 {
	if m == nil {
		return 0
	}
	return explain.ShareOfTarget(&m.Current, m.Target)
}

func (e *Assessment) idles(context.Context) []Finding { return e.mark(Idle, e.idle()) }

// idle returns the cause of the mark Idle, or nothing. It spares a minimum of 1, which can go no lower,
// and one that a schedule has raised ahead of the load.
func (e *Assessment) idle() string {
	d := e.d
	if !e.isSure() || !d.FromMetrics() || d.Current < 2 || d.Current != d.Spec.Min || d.Current != ptr.Deref(e.Spec.MinReplicas, 1) || d.Selected.Replicas >= d.Current {
		return ""
	}
	for i := range d.Proposals {
		if p := &d.Proposals[i]; !p.Valid() || Ratio(e.loadOf(p)) >= idleBelow {
			return ""
		}
	}
	return fmt.Sprintf("the minimum holds %d where the load calls for %d", d.Current, max(d.Selected.Replicas, 1))
}
