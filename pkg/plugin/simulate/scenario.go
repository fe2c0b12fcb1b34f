package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// prepare gives each subject its scenario. It finds all that can be found wrong before any of them runs.
// It returns the columns that it has read.
func (in *Input) prepare(subjects []*Subject, l *load.Load) ([]*demand, error) {
	var keys []string
	for _, s := range subjects {
		settings := in.Manager.Settings(s.Stored, l.Start)
		s.Scenario = &replay.Scenario{Config: &in.Manager.Config, Settings: settings, Load: l, Replicas: in.firstCount(s, settings.Spec), Startup: in.startup}
		if err := s.Scenario.Check(); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Label, err)
		}
		for i := range settings.Spec.Metrics {
			keys = append(keys, keysOf(settings.Spec.Metrics, i)...)
		}
	}
	if err := cmp.Or(checkMetricNames("--requests", in.requests, keys), checkMetricNames("--capacity", in.capacity, keys)); err != nil {
		return nil, err
	}
	table, err := newColumns(l, in.columns, keys)
	if err != nil {
		return nil, err
	}
	for _, s := range subjects {
		if err := in.addMetrics(s, table); err != nil {
			return nil, err
		}
	}
	for _, s := range subjects {
		in.addCapacities(s, subjects)
	}
	return table.demands, nil
}

// checkMetricNames lets cpu and memory pass, so that one command line serves for any HPA.
func checkMetricNames(flag string, amounts map[string]string, keys []string) error {
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		key := strings.ToLower(name)
		_, err := strconv.Atoi(key)
		isMetric := err != nil && slices.Contains(keys, key)
		if !isMetric && key != "cpu" && key != "memory" {
			return fmt.Errorf("%s: no metric measures %q; write it as cpu=500m, or as app/cpu=500m for the container app", flag, name)
		}
	}
	return nil
}

func (in *Input) firstCount(s *Subject, spec *decision.Spec) int32 {
	switch {
	case in.hasReplicas:
		return in.replicas
	case s.workload != nil && s.workload.Replicas != nil:
		return max(0, *s.workload.Replicas)
	default:
		return max(1, spec.Min)
	}
}

func (in *Input) addMetrics(s *Subject, table *columns) error {
	metrics := s.Scenario.Settings.Spec.Metrics
	for i, m := range metrics {
		if m.Problem != "" {
			return fmt.Errorf("%s: spec.metrics[%d]: %s", s.Label, i, m.Problem)
		}
	}
	matched, err := table.match(metrics)
	if err != nil {
		return fmt.Errorf("%s: %w", s.Label, err)
	}
	for i, column := range matched {
		d, err := table.demand(column, &metrics[i])
		if err != nil {
			return fmt.Errorf("%s: %w", cli.FileName(in.load), err)
		}
		m := replay.Metric{Metric: &metrics[i], Demand: d.Values}
		if m.TargetType == autoscalingv2.UtilizationMetricType {
			m.Request, err = in.request(s, m.Metric)
			if err != nil {
				return fmt.Errorf("%s: %w", s.Label, err)
			}
		}
		s.Scenario.Metrics = append(s.Scenario.Metrics, m)
		s.demands = append(s.demands, d)
	}
	return nil
}

// request returns what a metric's utilization is measured against in one pod.
func (in *Input) request(s *Subject, m *decision.Metric) (exact.Int, error) {
	if request, ok := given(in.requests, m); ok {
		return request, nil
	}
	advice := "give one pod's request with " + cli.Command("--requests", fullName(m)+"=QUANTITY")
	if s.workload == nil {
		ref := s.Stored.Spec.ScaleTargetRef
		return exact.Int{}, fmt.Errorf("the target for %s is a share of the request, and no file has %s/%s in namespace %s; add its manifest with -f, or %s",
			m.Name, ref.Kind, ref.Name, s.Namespace, advice)
	}
	request, missing := observe.TrimPod(s.pod, in.Manager.Features.PodLevelResources).Request(m)
	switch {
	case missing != "":
		return request, fmt.Errorf("%s, so the HPA could not scale on it; add the request, or %s", missing, advice)
	case request.Sign() <= 0:
		return request, fmt.Errorf("%s requests zero %s, so the HPA could not scale on it; raise the request, or %s", s.workload, m.Name, advice)
	default:
		return request, nil
	}
}
