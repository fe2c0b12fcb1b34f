package source

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/internal/yamllist"
)

// The limits on a list of sources.
const (
	MaxBytes   = 4 << 10
	MaxEntries = 10

	maxNodes, maxNameLength = 32, 253
	fields                  = "metric, pods and prometheus"
)

// These are an entry as the user wrote it. Every value is text, so that YAML guesses no type.
type (
	written struct {
		Metric     string           `yaml:"metric"`
		Pods       *writtenPods     `yaml:"pods"`
		Prometheus *writtenQuery    `yaml:"prometheus"`
		Unknown    yamllist.Unknown `yaml:",inline"`
	}
	writtenPods struct {
		Port    string           `yaml:"port"`
		Path    string           `yaml:"path"`
		Series  string           `yaml:"series"`
		Unknown yamllist.Unknown `yaml:",inline"`
	}
	writtenQuery struct {
		Query   string           `yaml:"query"`
		Unknown yamllist.Unknown `yaml:",inline"`
	}
)

// Parse reads a YAML or JSON list of sources. An error may quote the text, so clean it before you print it.
func Parse(text string) (list List, err error) {
	items, err := yamllist.Items(text, MaxBytes, MaxEntries, "series and query")
	if err != nil {
		return nil, err
	}
	for i, item := range items {
		s, err := parseEntry(item)
		if err == nil && slices.ContainsFunc(list, func(earlier *Source) bool { return earlier.Metric == s.Metric }) {
			err = fmt.Errorf("an earlier entry is for the metric %q too", s.Metric)
		}
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		list = append(list, s)
	}
	return list, nil
}

func parseEntry(item *yaml.Node) (s *Source, err error) {
	var w written
	if yamllist.Exceeds(item, maxNodes) || item.Decode(&w) != nil {
		return nil, errors.New(`it must be like {metric: a, pods: {port: b, series: 'c'}} or {metric: a, prometheus: {query: 'b'}}, with each field once`)
	}
	s = &Source{Metric: strings.TrimSpace(w.Metric)}
	switch {
	case len(w.Unknown) > 0:
		err = w.Unknown.Err(fields)
	case s.Metric == "" || s.Metric != plaintext.Clean(s.Metric, maxNameLength):
		err = errors.New("it needs the name of a metric of the spec, as metric")
	case (w.Pods == nil) == (w.Prometheus == nil):
		err = errors.New("it needs either pods or prometheus")
	case w.Pods != nil:
		s.Pods, err = w.Pods.parse()
		s.ID = fmt.Sprintf("pods %q %q %q", w.Pods.Port, w.Pods.Path, w.Pods.Series)
	default:
		s.Prometheus, err = w.Prometheus.parse()
		s.ID = "prometheus " + w.Prometheus.Query
	}
	return s, err
}

func (w *writtenPods) parse() (*Pods, error) {
	if err := w.Unknown.Err("port, path and series"); err != nil {
		return nil, err
	}
	p := &Pods{Port: intstr.Parse(strings.TrimSpace(w.Port)), Series: strings.TrimSpace(w.Series)}
	if len(validation.IsValidPortName(p.Port.StrVal)) > 0 && len(validation.IsValidPortNum(int(p.Port.IntVal))) > 0 {
		return nil, fmt.Errorf("port must be the name or the number of a container's port, not %.40q", w.Port)
	}
	path, err := url.ParseRequestURI(cmp.Or(strings.TrimSpace(w.Path), "/metrics"))
	if err != nil || path.Scheme != "" || !strings.HasPrefix(path.Path, "/") {
		return nil, fmt.Errorf("path must be a path such as /metrics, not %.40q", w.Path)
	}
	p.Path = path.RequestURI()
	if p.Matchers, err = promQL.ParseMetricSelector(p.Series); err != nil {
		return nil, fmt.Errorf(`series must be a selector such as requests_total{code="200"}, with no function: %w`, err)
	}
	i := slices.IndexFunc(p.Matchers, func(m *labels.Matcher) bool { return m.Name == model.MetricNameLabel && m.Type == labels.MatchEqual })
	if i < 0 || p.Matchers[i].Value == "" {
		return nil, errors.New("series must start with the name of one metric")
	}
	p.Name = p.Matchers[i].Value
	return p, nil
}

func (w *writtenQuery) parse() (*Prometheus, error) {
	if len(w.Unknown) > 0 {
		return nil, fmt.Errorf("%w; only the admin names the server", w.Unknown.Err("of prometheus, which has only query"))
	}
	query, err := promQL.ParseExpr(w.Query)
	if err != nil {
		return nil, fmt.Errorf("query is no PromQL: %w", err)
	}
	if kind := query.Type(); kind != parser.ValueTypeVector && kind != parser.ValueTypeScalar {
		return nil, fmt.Errorf("query must give a number, not a %s", parser.DocumentedType(kind))
	}
	return &Prometheus{Query: strings.TrimSpace(w.Query)}, nil
}
