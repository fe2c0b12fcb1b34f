package takeover

import (
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/component-base/metrics"

	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

var (
	inChargeDesc = telemetry.PerHPADesc("stock_in_charge", "1 while a native HPA asks for kube-hpa and Kubernetes' own controller has it, and otherwise 0.")
	stockDesc    = telemetry.PerHPADesc("stock_desired_replicas", "The count that Kubernetes' own controller wants, for a native HPA that kube-hpa serves or has a dry run beside.")
	dryRunDesc   = telemetry.PerHPADesc("dry_run_replicas", "The count that kube-hpa would set, in a dry run beside the native HPA.")
)

// Series shows both controllers' counts, and which one has an HPA.
type Series struct {
	metrics.BaseStableCollector
	gate    *Gate
	dryRuns *utilcache.Expiring
}

// NewSeries returns a collector.
func NewSeries(gate *Gate) *Series { return &Series{gate: gate, dryRuns: utilcache.NewExpiring()} }

// DryRun takes the count of a dry run.
func (s *Series) DryRun(target observe.Key, replicas int32, nextSync time.Time) {
	s.dryRuns.Set(target, replicas, time.Until(nextSync)+s.gate.patience())
}

// DescribeWithStability implements metrics.StableCollector.
func (s *Series) DescribeWithStability(descs chan<- *metrics.Desc) {
	descs <- inChargeDesc
	descs <- stockDesc
	descs <- dryRunDesc
}

// CollectWithStability implements metrics.StableCollector.
func (s *Series) CollectWithStability(series chan<- metrics.Metric) {
	for _, hpa := range s.gate.hpas.All() {
		send := func(desc *metrics.Desc, value int32) {
			series <- metrics.NewLazyConstMetric(desc, metrics.GaugeValue, float64(value), hpa.Namespace, hpa.Name)
		}
		ours, isDryRun := s.dryRuns.Get(hpa.Target)
		asked, hasAsked := s.gate.asked.Get(hpa.Target)
		switch {
		case hpa.IsOurs() && hasAsked:
			send(stockDesc, asked.(int32))
		case !hpa.IsOurs() && isDryRun:
			send(stockDesc, hpa.Desired)
			send(dryRunDesc, ours.(int32))
		}
		switch {
		case hpa.IsOurs():
			send(inChargeDesc, 0)
		case hpa.Mode == served.On:
			send(inChargeDesc, 1)
		}
	}
}
