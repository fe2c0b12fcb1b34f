package simulate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// ownQueries returns the values of --query, by a metric's key. The key may be left out if each HPA has one metric.
func (p *prometheusFlags) ownQueries(subjects []*Subject) (ownQueries, error) {
	keys := keysOfAll(subjects)
	hasSeveral := slices.ContainsFunc(subjects, func(s *Subject) bool { return len(s.metrics) > 1 })
	own := ownQueries{}
	for _, flag := range p.queries {
		metric, query, found := strings.Cut(flag, "=")
		key := strings.ToLower(strings.TrimSpace(metric))
		switch {
		case found && slices.Contains(keys, key):
		case hasSeveral || found && !strings.ContainsAny(metric, "{("):
			return nil, fmt.Errorf("--query must start with one of the HPA's metrics, as in %s", cli.Command(FullName(&subjects[0].metrics[0])+"=sum(...)"))
		default:
			key, query = "1", flag
		}
		if _, repeated := own[key]; repeated {
			return nil, fmt.Errorf("--query is given twice for the metric %s; %s", key, byPlace)
		}
		own[key] = query
	}
	for _, s := range subjects {
		if err := own.checkUnambiguous(s.metrics); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Label, err)
		}
	}
	return own, nil
}

const byPlace = "name each metric by its place in the HPA, as in --query 1=PROMQL --query 2=PROMQL"

// ownQueries is the user's queries, by a metric's key.
type ownQueries map[string]string

// keyOf returns the most exact key of a metric that has a query.
func (own ownQueries) keyOf(metrics []decision.Metric, i int) (key string, found bool) {
	for _, key := range keysOf(metrics, i) {
		if _, found := own[key]; found {
			return key, true
		}
	}
	return "", false
}

// checkUnambiguous refuses one query for metrics that have one name, but measure different things.
func (own ownQueries) checkUnambiguous(metrics []decision.Metric) error {
	firstWith := map[string]int{}
	for i := range metrics {
		key, found := own.keyOf(metrics, i)
		if !found {
			continue
		}
		if first, taken := firstWith[key]; taken && !sameSeries(&metrics[first], &metrics[i]) {
			return fmt.Errorf("metrics %d and %d differ, but both match the --query for %s; %s", first+1, i+1, key, byPlace)
		}
		firstWith[key] = i
	}
	return nil
}
