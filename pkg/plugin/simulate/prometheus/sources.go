package prometheus

import (
	"context"
	"fmt"
	"slices"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// SourceQueries returns the query of a metric's Prometheus source, as it is kept to a namespace and as it is written.
// Each adds up the series of an External metric, as the controller does.
func SourceQueries(m *decision.Metric, namespace string) (within, anywhere string, err error) {
	within, err = m.Source.Prometheus.Within(namespace)
	if err != nil {
		return "", "", err
	}
	written, err := parser.NewParser(parser.Options{}).ParseExpr(m.Source.Prometheus.Query)
	if err != nil {
		return "", "", err
	}
	if m.Object != nil || written.Type() == parser.ValueTypeScalar {
		return within, written.String(), nil
	}
	return fmt.Sprintf("sum(%s)", within), fmt.Sprintf("sum(%s)", written), nil
}

// addPage adds what a source says of its series. Prometheus renames a label of a page if the target has one of that name.
func (s *Server) addPage(ctx context.Context, selected *match) error {
	names, err := s.labelsOf(ctx, selected.selector())
	if err != nil {
		return err
	}
	for _, m := range selected.page.Matchers {
		name := m.Name
		if slices.Contains(names, model.ExportedLabelPrefix+name) {
			name = model.ExportedLabelPrefix + name
		}
		if name != model.MetricNameLabel {
			selected.all = append(selected.all, matcher(quoted(name), m.Type.String(), m.Value))
		}
	}
	selected.counter, err = s.isCounter(ctx, selected.Candidate)
	return err
}

// isCounter goes by the type that the pods' pages declare, as the controller does, and by the name if the server knows none.
func (s *Server) isCounter(ctx context.Context, c Candidate) (bool, error) {
	return s.counters.get(c.name, func() (bool, error) {
		var declared map[string][]v1.Metadata
		err := s.call(ctx, func(ctx context.Context, api v1.API) (_ v1.Warnings, err error) {
			declared, err = api.Metadata(ctx, c.name, "")
			return nil, err
		})
		for _, metadata := range declared[c.name] {
			if metadata.Type == v1.MetricTypeCounter || metadata.Type == v1.MetricTypeGauge {
				return metadata.Type == v1.MetricTypeCounter, nil
			}
		}
		return c.page.NamedAsCounter(), err
	})
}
