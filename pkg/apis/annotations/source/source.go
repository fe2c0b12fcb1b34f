// Package source reads the annotation that says where an HPA's metrics come from, in place of an adapter.
package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
)

// NamespaceLabel is the label by which a query is kept to its HPA's namespace.
const NamespaceLabel = "namespace"

// promQL has no experimental function. One of those reads series that no selector names.
var promQL = parser.NewParser(parser.Options{})

// Source is where one metric comes from. It has either Pods or Prometheus, and is immutable.
type Source struct {
	// Metric is the name of a metric in the spec.
	Metric     string
	Pods       *Pods
	Prometheus *Prometheus
	// ID is the same for two sources that read the same.
	ID string
}

// Pods is some series on each pod's own metrics page.
type Pods struct {
	Port intstr.IntOrString
	// Path starts with a slash, and may have a query.
	Path string
	// Series is the selector as it was written. Name is its metric name, and Matchers has that too.
	Series, Name string
	Matchers     []*labels.Matcher
}

// NamedAsCounter decides for series whose type is not declared.
func (p *Pods) NamedAsCounter() bool {
	return slices.ContainsFunc([]string{"_total", "_count", "_sum", "_bucket"}, func(suffix string) bool { return strings.HasSuffix(p.Name, suffix) })
}

// Prometheus is an instant query.
type Prometheus struct{ Query string }

// Within returns the query with each of its selectors kept to the namespace.
func (p *Prometheus) Within(namespace string) (string, error) {
	query, err := promQL.ParseExpr(p.Query)
	if err != nil {
		return "", err
	}
	parser.Inspect(query, func(node parser.Node, _ []parser.Node) error {
		if selector, ok := node.(*parser.VectorSelector); ok {
			selector.LabelMatchers = append(selector.LabelMatchers, labels.MustNewMatcher(labels.MatchEqual, NamespaceLabel, namespace))
		}
		return nil
	})
	return query.String(), nil
}

// String says where the metric comes from, on one line that is safe to print.
func (s *Source) String() string {
	if s.Pods != nil {
		return plaintext.Clean(fmt.Sprintf("%s is %s, from each pod's port %s at %s", s.Metric, s.Pods.Series, s.Pods.Port.String(), s.Pods.Path), MaxBytes)
	}
	return plaintext.Clean(s.Metric+" is "+s.Prometheus.Query+", from Prometheus", MaxBytes)
}

// Serves reports whether this is the source of a metric of that type and name.
func (s *Source) Serves(kind autoscalingv2.MetricSourceType, name string) bool {
	if s.Pods != nil {
		return name == s.Metric && kind == autoscalingv2.PodsMetricSourceType
	}
	return name == s.Metric && (kind == autoscalingv2.ExternalMetricSourceType || kind == autoscalingv2.ObjectMetricSourceType)
}

// List is an HPA's sources.
type List []*Source

// For returns the source of a metric, or nil.
func (l List) For(kind autoscalingv2.MetricSourceType, name string) *Source {
	if i := slices.IndexFunc(l, func(s *Source) bool { return s.Serves(kind, name) }); i >= 0 {
		return l[i]
	}
	return nil
}

// Unused describes the first source that serves none of the metrics, or returns "".
func (l List) Unused(metrics []autoscalingv2.MetricSpec) string {
	for _, s := range l {
		switch {
		case slices.ContainsFunc(metrics, func(m autoscalingv2.MetricSpec) bool { return s.Serves(m.Type, nameOf(m)) }):
		case s.Pods != nil:
			return fmt.Sprintf("the source of %q is unused, because the spec has no Pods metric of that name", s.Metric)
		default:
			return fmt.Sprintf("the source of %q is unused, because the spec has no External or Object metric of that name", s.Metric)
		}
	}
	return ""
}

func nameOf(m autoscalingv2.MetricSpec) string {
	switch {
	case m.Pods != nil:
		return m.Pods.Metric.Name
	case m.Object != nil:
		return m.Object.Metric.Name
	case m.External != nil:
		return m.External.Metric.Name
	default:
		return ""
	}
}
