package simulate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/prometheus"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// ofSource sends the query of a metric's source as the controller does, which keeps it to the HPA's namespace unless the admin trusts that.
func (q *querier) ofSource(ctx context.Context, s *Subject, m *decision.Metric) (*load.Series, error) {
	within, anywhere, err := prometheus.SourceQueries(m, s.Namespace)
	if err != nil {
		return nil, err
	}
	series, err := q.given(ctx, m, within)
	switch {
	case errors.Is(err, prometheus.ErrNoValues):
		series, err = q.given(ctx, m, anywhere)
		if err == nil {
			cli.Note(q.notes, "Note: the query for %s has values only outside the namespace %s, which the controller must trust to see them", m.Name, s.Namespace)
		}
	case err == nil && !slices.ContainsFunc(series.Points, func(p load.Point) bool { return p.Value != 0 }):
		return nil, fmt.Errorf("the query for %s is always 0 within the namespace %s; if the controller trusts that, %s", m.Name, s.Namespace, ownQueryAdvice(m))
	}
	return series, err
}

// ofTrigger sends the query of the trigger from which KEDA serves a metric.
func (q *querier) ofTrigger(ctx context.Context, s *Subject, m *decision.Metric, scaledObject string) (*load.Series, error) {
	var query string
	set, err := s.withScaledObject(scaledObject)
	if err == nil {
		query, err = set.TriggerQuery(s.Namespace, scaledObject, m.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("KEDA serves %s, and %w; %s", m.Name, err, ownQueryAdvice(m))
	}
	return q.given(ctx, m, query)
}

// readScaledObject asks the cluster.
func (in *Input) readScaledObject(namespace, name string) (*manifest.Set, error) {
	objects, err := in.readObjects(namespace, "scaledobjects.keda.sh", name)
	if err != nil {
		return nil, fmt.Errorf("its ScaledObject cannot be read: %w", err)
	}
	return manifest.FromCluster(objects)
}
