package simulate

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

const (
	// usualDelay is the age of a sample that has been scraped, averaged and served by metrics-server or an adapter.
	usualDelay = 30 * time.Second
	maxDelay   = time.Hour
)

// cpuLimit returns the most that a pod can show of a metric, in thousandths, or 0. A pod at its limit of memory is killed instead.
func (in *Input) cpuLimit(s *Subject, m *decision.Metric) int64 {
	if s.template == nil || !m.IsResource() || m.Name != string(corev1.ResourceCPU) {
		return 0
	}
	limit := manifest.Limit(s.template, m)
	if request, ok := given(in.requests, m); ok && limit.Sign() > 0 && request.Cmp(limit) > 0 {
		// No pod has a limit below its request.
		limit = request
	}
	milli, _ := limit.Int64()
	return milli
}

// delayOf returns how old the samples of a metric are in a scenario. The controller reads a pod's own page at each sync.
func (s *Subject) delayOf(scenario *replay.Scenario, m *decision.Metric) time.Duration {
	switch {
	case s.metricDelay != nil:
		return *s.metricDelay
	case m.Source != nil && m.Source.Pods != nil:
		return scenario.Settings.Period
	default:
		return usualDelay
	}
}

// delays names each metric whose delay is not that of the flag.
func (in *Input) delays(s *Subject) (text string) {
	for _, m := range s.Scenario.Metrics {
		if m.Delay != in.metricDelay {
			text += fmt.Sprintf(" For %s, %s comes from the pods, with a delay of %s.", s.Label, m.Name, cli.Duration(m.Delay))
		}
	}
	return text
}
