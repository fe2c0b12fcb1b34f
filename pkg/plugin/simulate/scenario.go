package simulate

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// prepare gives each subject its scenario. It finds all that can be found wrong before any of them runs.
// It returns the columns that it has read.
func (in *Input) prepare(subjects []*Subject, l *load.Load) ([]*demand, error) {
	table, err := newColumns(l, in.columns, keysOfAll(subjects))
	if err != nil {
		return nil, err
	}
	for _, s := range subjects {
		if err := in.addScenario(s, l, table); err != nil {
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

func (in *Input) firstCount(s *Subject) int32 {
	switch {
	case in.hasReplicas:
		return in.replicas
	case s.Live != nil:
		return countForFirstRow(s.Scenario, s.Live.Status.CurrentReplicas)
	case s.replicas != nil:
		return max(0, *s.replicas)
	default:
		return max(1, s.Scenario.Settings.Spec.Min)
	}
}

// countForFirstRow returns the count that is on target at the load's start, or the present one if no metric tells.
func countForFirstRow(s *replay.Scenario, present int32) int32 {
	spec := s.Settings.Spec
	var counts []int32
	for _, m := range s.Metrics {
		first := m.Demand[0]
		if first.Failed || m.TargetType == autoscalingv2.ValueMetricType {
			continue
		}
		suffices := func(count int) bool { return m.AtTarget(int32(count)).Cmp(exact.Of(first.Milli)) >= 0 }
		counts = append(counts, int32(sort.Search(int(spec.Max), suffices)))
	}
	if len(counts) == 0 {
		counts = append(counts, present)
	}
	return min(max(slices.Max(counts), spec.Min), spec.Max)
}

func (in *Input) addScenario(s *Subject, l *load.Load, table *columns) (err error) {
	if in.hasMetricDelay() {
		s.metricDelay = &in.metricDelay
	}
	s.Scenario = &replay.Scenario{Config: &in.Manager.Config, Load: l, Startup: in.startup}
	s.Scenario = s.ScenarioFor(s.Stored)
	metrics := s.Scenario.Settings.Spec.Metrics
	if s.columns == nil {
		s.columns, err = table.match(metrics)
		if err != nil {
			return fmt.Errorf("%s: %w", s.Label, err)
		}
	}
	for i, column := range s.columns {
		d, err := table.demand(column, &metrics[i])
		if err != nil {
			return fmt.Errorf("%s: %w", cli.FileName(in.load), err)
		}
		m := replay.Metric{Metric: &metrics[i], Demand: d.Values, Limit: in.cpuLimit(s, &metrics[i]), Delay: s.delayOf(s.Scenario, &metrics[i])}
		if m.TargetType == autoscalingv2.UtilizationMetricType {
			// checkRequests has passed.
			m.Request, _ = in.request(s, m.Metric)
		}
		s.Scenario.Metrics = append(s.Scenario.Metrics, m)
		s.demands = append(s.demands, d)
	}
	s.Scenario.Replicas = in.firstCount(s)
	if err := s.Scenario.Check(); err != nil {
		return fmt.Errorf("%s: %w", s.Label, err)
	}
	return nil
}

func (in *Input) checkRequests(subjects []*Subject) error {
	for _, s := range subjects {
		for _, m := range s.metrics {
			if m.TargetType != autoscalingv2.UtilizationMetricType {
				continue
			}
			if _, err := in.request(s, &m); err != nil {
				return fmt.Errorf("%s: %w", s.Label, err)
			}
		}
	}
	return nil
}

// request returns what a metric's utilization is measured against in one pod.
func (in *Input) request(s *Subject, m *decision.Metric) (exact.Int, error) {
	if request, ok := given(in.requests, m); ok {
		return request, nil
	}
	advice := "give one pod's request with " + cli.Command("--requests", FullName(m)+"=QUANTITY")
	ref := s.Stored.Spec.ScaleTargetRef
	switch {
	case s.pod == nil && s.Live != nil:
		return exact.Int{}, fmt.Errorf("the target for %s is a share of the request, which no pod shows; %s", m.Name, advice)
	case s.pod == nil:
		return exact.Int{}, fmt.Errorf("the target for %s is a share of the request, and no file has %s/%s in namespace %s; add its manifest with -f, or %s",
			m.Name, ref.Kind, ref.Name, s.Namespace, advice)
	}
	request, missing := s.pod.Request(m)
	switch {
	case missing != "":
		return request, fmt.Errorf("%s, so the HPA could not scale on it; add the request, or %s", missing, advice)
	case request.Sign() <= 0:
		return request, fmt.Errorf("%s/%s requests zero %s, so the HPA could not scale on it; raise the request, or %s", ref.Kind, ref.Name, m.Name, advice)
	default:
		return request, nil
	}
}
