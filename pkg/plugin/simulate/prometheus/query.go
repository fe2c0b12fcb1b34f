package prometheus

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// The shortest windows that suit a scrape every minute. Longer ones flatten peaks, and go on counting pods that are gone.
const (
	rateWindow  = 3 * time.Minute
	gaugeWindow = 90 * time.Second
)

// What adds up a metric's series. Each takes the highest of the copies that several jobs or replicas of Prometheus
// have scraped. Clusters, and the namespaces of one metric, stay apart, so that a mix of them shows.
const (
	sumOfContainers = "sum by (cluster) (max by (cluster, pod, container) (%s))"
	sumOfPods       = "sum by (cluster) (max by (cluster, pod) (sum by (cluster, pod, job, instance, prometheus_replica) (%s)))"
	sumOfSeries     = "max by (cluster, namespace) (sum by (cluster, namespace, job, prometheus_replica) (%s))"
)

// kedaLabel is in the selector of each metric that KEDA serves.
const kedaLabel = "scaledobject.keda.sh/name"

// Queries returns what may give the total demand on a metric, the likeliest first. There are several for a metric
// of an adapter, whose rules no API shows. The error says why there is none.
func Queries(w Workload, m *decision.Metric, step time.Duration) ([]string, error) {
	scope := []string{matcher("namespace", "=", w.Namespace)}
	if m.PerPod() {
		pattern, err := w.podPattern()
		if err != nil {
			return nil, err
		}
		scope = append(scope, matcher("pod", "=~", pattern))
	}
	// A rate over a whole step misses no load between two points.
	window := model.Duration(max(rateWindow, step))
	if m.IsResource() {
		return resourceQueries(m, scope, window)
	}
	selected, err := matchersOf(m.Selector)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(m.Name, "_total") {
		return nil, errors.New("it is named as a counter, and the adapter may serve its rate or its value")
	}
	switch m.Type {
	case autoscalingv2.PodsMetricSourceType:
		return adapterQueries(sumOfPods, m.Name, append(scope, selected...), window), nil
	case autoscalingv2.ObjectMetricSourceType:
		if m.Object.Kind != "Namespace" {
			label := strings.ToLower(m.Object.Kind)
			if err := checkLabel(label); err != nil {
				return nil, err
			}
			scope = append(scope, matcher(label, "=", m.Object.Name))
		}
		return adapterQueries(sumOfSeries, m.Name, append(scope, selected...), window), nil
	default:
		// What is outside the cluster is often exported in another namespace, or in none.
		inNamespace := adapterQueries(sumOfSeries, m.Name, append(scope, selected...), window)
		return append(inNamespace, adapterQueries(sumOfSeries, m.Name, selected, window)...), nil
	}
}

// resourceQueries reads what the kubelet's cAdvisor exports.
func resourceQueries(m *decision.Metric, scope []string, window model.Duration) ([]string, error) {
	if m.Container == "" {
		// The pod's own cgroup has no container label. The pause container has none, or POD.
		scope = append(scope, matcher("container", "!=", ""), matcher("container", "!=", "POD"))
	} else {
		scope = append(scope, matcher("container", "=", m.Container))
	}
	var series string
	switch corev1.ResourceName(m.Name) {
	case corev1.ResourceCPU:
		series = fmt.Sprintf("rate(container_cpu_usage_seconds_total%s[%s])", braces(scope...), window)
	case corev1.ResourceMemory:
		series = fmt.Sprintf("last_over_time(container_memory_working_set_bytes%s[%s])", braces(scope...), model.Duration(gaugeWindow))
	default:
		return nil, errors.New("of the resources, only cpu and memory have a known series")
	}
	return []string{fmt.Sprintf(sumOfContainers, series)}, nil
}

// adapterQueries follows the usual rules of prometheus-adapter: a gauge keeps its name, and the rate of a counter
// loses _total or _seconds_total, or has _per_second in its place.
func adapterQueries(sum, name string, matchers []string, window model.Duration) []string {
	series := func(name string) string {
		return braces(append([]string{matcher(model.MetricNameLabel, "=", name)}, matchers...)...)
	}
	rate := func(counter string) string {
		return fmt.Sprintf(sum, fmt.Sprintf("rate(%s[%s])", series(counter), window))
	}
	base := strings.TrimSuffix(name, "_per_second")
	return []string{fmt.Sprintf(sum, series(name)), rate(base + "_total"), rate(base + "_seconds_total")}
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
	switch {
	case name == kedaLabel:
		return errors.New("KEDA serves it, from a trigger of the ScaledObject")
	case !model.LegacyValidation.IsValidLabelName(name):
		return fmt.Errorf("%q is not the name of a Prometheus label", name)
	default:
		return nil
	}
}

// matcher relies on PromQL's strings having Go's escapes.
func matcher(label, operator, value string) string {
	return fmt.Sprintf("%s%s%q", label, operator, value)
}

func braces(matchers ...string) string { return "{" + strings.Join(matchers, ", ") + "}" }
