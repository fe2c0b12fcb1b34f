package prometheus

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/prometheus/common/model"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/source"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// The series of the kubelet's cAdvisor.
const (
	cpuSeries    = "container_cpu_usage_seconds_total"
	memorySeries = "container_memory_working_set_bytes"
)

// Candidate is series whose total may be the demand on a metric.
type Candidate struct {
	name     string
	counter  bool
	matchers []string
	// namespace is empty for any.
	namespace string
	// pods is a regular expression, for a metric of pods. container is set if only one of theirs counts.
	pods, container string
	// kind and object are set for a metric of an object.
	kind, object string
	// page is set for the series of a source, whose type the server must be asked for.
	page *source.Pods
}

func (c Candidate) isResource() bool {
	return c.pods != "" && (c.name == cpuSeries || c.name == memorySeries)
}

// Candidates returns what may give the total demand on a metric, the likeliest first. There are several for a metric
// of an adapter, whose rules no API shows. The error says why there is none.
func Candidates(w Workload, m *decision.Metric) (_ []Candidate, err error) {
	c := Candidate{name: m.Name, namespace: w.Namespace, container: m.Container}
	if m.PerPod() {
		if c.pods, err = w.podPattern(); err != nil {
			return nil, err
		}
	}
	if m.IsResource() {
		return c.ofResource()
	}
	if m.Source != nil && m.Source.Pods != nil {
		c.name, c.page = m.Source.Pods.Name, m.Source.Pods
		return []Candidate{c}, nil
	}
	if c.matchers, err = matchersOf(m.Selector); err != nil {
		return nil, err
	}
	switch {
	case strings.HasSuffix(m.Name, "_total"):
		return nil, errors.New("it is named as a counter, and the adapter may serve its rate or its value")
	case m.Type == autoscalingv2.ExternalMetricSourceType:
		// What is outside the cluster is often exported in another namespace, or in none.
		anywhere := c
		anywhere.namespace = ""
		return append(c.ofAdapter(), anywhere.ofAdapter()...), nil
	case m.Object != nil && m.Object.Kind != "Namespace":
		c.kind, c.object = strings.ToLower(m.Object.Kind), m.Object.Name
		return c.ofAdapter(), checkLabel(c.kind)
	default:
		return c.ofAdapter(), nil
	}
}

func (c Candidate) ofResource() ([]Candidate, error) {
	switch corev1.ResourceName(c.name) {
	case corev1.ResourceCPU:
		c.name, c.counter = cpuSeries, true
	case corev1.ResourceMemory:
		c.name = memorySeries
	default:
		return nil, errors.New("of the resources, only cpu and memory have a known series")
	}
	return []Candidate{c}, nil
}

// ofAdapter follows the usual rules of prometheus-adapter: a gauge keeps its name, and the rate of a counter
// loses _total or _seconds_total, or has _per_second in its place.
func (c Candidate) ofAdapter() []Candidate {
	all := []Candidate{c}
	for _, suffix := range []string{"_total", "_seconds_total"} {
		counter := c
		counter.name, counter.counter = strings.TrimSuffix(c.name, "_per_second")+suffix, true
		all = append(all, counter)
	}
	return all
}

func matchersOf(selector labels.Selector) (matchers []string, err error) {
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if err := checkLabel(r.Key()); err != nil {
			return nil, err
		}
		values := r.Values().List()
		for i, value := range values {
			values[i] = regexp.QuoteMeta(value)
		}
		switch r.Operator() {
		case selection.Exists:
			matchers = append(matchers, matcher(r.Key(), "!=", ""))
		case selection.DoesNotExist:
			matchers = append(matchers, matcher(r.Key(), "=", ""))
		case selection.In:
			matchers = append(matchers, matcher(r.Key(), "=~", strings.Join(values, "|")))
		case selection.NotIn:
			matchers = append(matchers, matcher(r.Key(), "!~", strings.Join(values, "|")))
		default:
			matchers = append(matchers, matcher(r.Key(), "=", r.Values().List()[0]))
		}
	}
	return matchers, nil
}

func checkLabel(name string) error {
	if !model.LegacyValidation.IsValidLabelName(name) {
		return fmt.Errorf("%q is not the name of a Prometheus label", name)
	}
	return nil
}

// matcher relies on PromQL's strings having Go's escapes.
func matcher(label, operator, value string) string {
	return fmt.Sprintf("%s%s%q", label, operator, value)
}

func braces(matchers ...string) string { return "{" + strings.Join(matchers, ", ") + "}" }
