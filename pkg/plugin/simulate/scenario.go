package simulate

import (
	"fmt"
	"maps"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// prepare gives each subject its scenario. It finds all that can be found wrong before any of them runs.
func (o *options) prepare(subjects []*subject, l *load.Load) error {
	var keys []string
	for _, s := range subjects {
		settings := o.manager.Settings(s.Stored, l.Start)
		s.scenario = &replay.Scenario{Config: &o.manager.Config, Settings: settings, Load: l, Replicas: o.firstCount(s, settings.Spec), Startup: o.startup}
		if err := s.scenario.Check(); err != nil {
			return fmt.Errorf("%s: %w", s.label, err)
		}
		for i := range settings.Spec.Metrics {
			keys = append(keys, keysOf(settings.Spec.Metrics, i)...)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(o.requests)) {
		if !slices.Contains(keys, key) && key != "cpu" && key != "memory" {
			return fmt.Errorf("--requests: no metric measures %q; write it as cpu=500m, or as app/cpu=500m for the container app", key)
		}
	}
	table, err := newColumns(l, o.columns, keys)
	if err != nil {
		return err
	}
	for _, s := range subjects {
		if err := o.addMetrics(s, table); err != nil {
			return err
		}
	}
	return nil
}

func (o *options) firstCount(s *subject, spec *decision.Spec) int32 {
	switch {
	case o.replicas != nil:
		return *o.replicas
	case s.workload != nil && s.workload.Replicas != nil:
		return max(0, *s.workload.Replicas)
	default:
		return max(1, spec.Min)
	}
}

func (o *options) addMetrics(s *subject, table *columns) error {
	metrics := s.scenario.Settings.Spec.Metrics
	for i, m := range metrics {
		if m.Problem != "" {
			return fmt.Errorf("%s: spec.metrics[%d]: %s", s.label, i, m.Problem)
		}
	}
	matched, err := table.match(metrics)
	if err != nil {
		return fmt.Errorf("%s: %w", s.label, err)
	}
	for i, column := range matched {
		m := replay.Metric{Metric: &metrics[i]}
		if m.Demand, err = table.values(column); err != nil {
			return fmt.Errorf("%s: %w", cli.FileName(o.load), err)
		}
		if m.TargetType == autoscalingv2.UtilizationMetricType {
			if m.Request, err = o.request(s, m.Metric); err != nil {
				return fmt.Errorf("%s: %w", s.label, err)
			}
		}
		s.scenario.Metrics, s.columns = append(s.scenario.Metrics, m), append(s.columns, column.Name)
	}
	return nil
}

// request returns what a metric's utilization is measured against in one pod.
func (o *options) request(s *subject, m *decision.Metric) (exact.Int, error) {
	for _, key := range []string{fullName(m), m.Name} {
		if text, given := o.requests[key]; given {
			amount, err := load.ParseQuantity(text)
			if err != nil || amount == 0 {
				return exact.Int{}, fmt.Errorf("--requests: %s must be a quantity above zero, such as 500m or 1Gi, not %q", key, text)
			}
			return exact.Of(amount), nil
		}
	}
	advice := "give one pod's request with " + cli.Command("--requests", fullName(m)+"=QUANTITY")
	if s.workload == nil {
		ref := s.Stored.Spec.ScaleTargetRef
		return exact.Int{}, fmt.Errorf("the target for %s is a share of the request, and no file has %s/%s in namespace %s; add its manifest with -f, or %s",
			m.Name, ref.Kind, ref.Name, s.Namespace, advice)
	}
	switch amount, missing := observe.TrimPod(s.workload.Pod, o.manager.Features.PodLevelResources).Request(m); {
	case missing != "":
		return amount, fmt.Errorf("%s, so the HPA could not scale on it; add the request, or %s", missing, advice)
	case amount.Sign() <= 0:
		return amount, fmt.Errorf("%s requests zero %s, so the HPA could not scale on it; raise the request, or %s", s.workload, m.Name, advice)
	default:
		return amount, nil
	}
}
