package prometheus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// ErrNoValues is for a metric of which the server has nothing.
var ErrNoValues = errors.New("there are no values in Prometheus")

// match is a candidate with the labels that the server has for it.
type match struct {
	Candidate
	names labelNames
	// namespaces has the label that is matched, or all that there are if none is. pod is empty unless the metric is of pods.
	namespaces []string
	pod        string
	// all are the candidate's matchers, with those for its name, its namespace and its pods or object.
	all []string
}

func (m match) selector(more ...string) string { return braces(slices.Concat(m.all, more)...) }

// Query returns the query for the total of the first candidate that has series. It asks the server which labels those
// have, and how often they are scraped.
func (s *Server) Query(ctx context.Context, candidates []Candidate) (string, error) {
	hint := ""
	for _, c := range candidates {
		names, err := s.names.get(c.name, func() (labelNames, error) {
			return s.labelsOf(ctx, braces(matcher(model.MetricNameLabel, "=", c.name)))
		})
		if err != nil {
			return "", err
		}
		for _, selected := range c.matches(names, s.matchers) {
			if c.page != nil {
				if err := s.addPage(ctx, &selected); err != nil {
					return "", err
				}
			}
			seen, err := s.sample(ctx, selected.selector())
			if err != nil {
				return "", err
			}
			if len(seen) > 0 {
				return s.total(ctx, selected, seen)
			}
		}
		if len(names) > 0 && hint == "" {
			hint = c.hint(names)
		}
	}
	return "", fmt.Errorf("%w from %s to %s%s", ErrNoValues, s.span.Start.Format(time.RFC3339), s.span.End.Format(time.RFC3339), hint)
}

// matches has one for each way in which the server may name the namespace, and the pod or the object.
func (c Candidate) matches(names labelNames, matchers []string) []match {
	if len(names) == 0 {
		return nil
	}
	base := slices.Concat([]string{matcher(model.MetricNameLabel, "=", c.name)}, c.matchers, matchers)
	if c.namespace == "" {
		return []match{{Candidate: c, names: names, namespaces: names.spellings("namespace"), all: base}}
	}
	var matches []match
	for _, namespace := range names.spellings("namespace") {
		add := func(pod string, more ...string) {
			all := slices.Concat(base, []string{matcher(namespace, "=", c.namespace)}, more)
			matches = append(matches, match{c, names, []string{namespace}, pod, all})
		}
		switch {
		case c.pods != "":
			for _, pod := range names.spellings("pod") {
				add(pod, matcher(pod, "=~", c.pods))
			}
		case c.kind != "":
			for _, kind := range names.spellings(c.kind) {
				add("", matcher(kind, "=", c.object))
			}
		default:
			add("")
		}
	}
	return matches
}

// hint names the labels of a metric that exists, though not for the workload.
func (c Candidate) hint(names labelNames) string {
	likely := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(name, "namespace") && !strings.Contains(name, "pod") })
	if len(names.spellings("namespace")) == 0 || c.pods != "" && len(names.spellings("pod")) == 0 {
		likely = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == model.MetricNameLabel })
	}
	return clean(fmt.Sprintf("; %s has other series, with the labels %s", c.name, strings.Join(likely, ", ")))
}

// total takes the highest of the copies that several jobs or replicas of Prometheus have scraped. Clusters, and the
// namespaces of one metric, stay apart, so that a mix of them shows.
func (s *Server) total(ctx context.Context, selected match, seen sample) (string, error) {
	jobs, err := s.scrapeJobs(ctx)
	if err != nil {
		return "", err
	}
	origins, copies := sortLabels(selected.names, jobs, seen, selected.Candidate)
	interval, err := seen.interval()
	if err != nil && (selected.counter || selected.pods != "") {
		return "", err
	}
	values := func(matchers ...string) string {
		switch selector := selected.selector(matchers...); {
		case selected.counter:
			return rate(selector, interval, s.span.Step)
		case selected.isResource():
			// cAdvisor's series are never marked stale, so a pod that is gone would count for five minutes.
			return fmt.Sprintf("last_over_time(%s[%s])", selector, model.Duration(holding(1, interval)))
		default:
			return selector
		}
	}
	pods := append(slices.Clone(origins), selected.pod)
	switch {
	case selected.isResource():
		usage, err := selected.usageOfPods(seen, pods, values)
		return by("sum", origins, usage), err
	case selected.pods != "":
		return by("sum", origins, by("max", pods, by("sum", slices.Concat(pods, copies, []string{model.InstanceLabel}), values()))), nil
	default:
		apart := slices.Concat(origins, selected.namespaces)
		return by("max", apart, by("sum", slices.Concat(apart, copies), values())), nil
	}
}

// usageOfPods reads what the kubelet's cAdvisor exports. The pod's own cgroup has no container label, and its pause
// container has none, or POD. Under some runtimes, only those have the usage.
func (m match) usageOfPods(seen sample, pods []string, values func(matchers ...string) string) (string, error) {
	label := m.containerLabel(seen)
	isWhole := func(series *model.SampleStream) bool {
		container := series.Metric[model.LabelName(label)]
		return container == "" || container == "POD"
	}
	containers := append(slices.Clone(pods), label)
	if m.container != "" {
		if pod := m.podWithoutContainers(seen, isWhole); pod != "" {
			return "", fmt.Errorf("the node of %s reports usage only for the whole pod, and none for the container %s", clean(pod), m.container)
		}
		return by("max", containers, values(matcher(label, "=", m.container))), nil
	}
	usage := by("max", containers, values(matcher(label, "!=", ""), matcher(label, "!=", "POD")))
	if seen.has(isWhole) {
		usage = by("sum", pods, usage) + " > 0 or " + by("max", pods, values())
	}
	return usage, nil
}

// containerLabel prefers exported_container, beside which container names the exporter's own.
func (m match) containerLabel(seen sample) string {
	for _, label := range slices.Backward(m.names.spellings("container")) {
		if seen.has(func(series *model.SampleStream) bool { return series.Metric[model.LabelName(label)] != "" }) {
			return label
		}
	}
	return "container"
}

// A pod that has used more than a pause container could, in seconds of CPU or bytes, has run another container.
const pauseSeconds, pauseBytes = 10, 32 << 20

func (m match) podWithoutContainers(seen sample, isWhole func(*model.SampleStream) bool) string {
	least := model.SampleValue(pauseBytes)
	if m.counter {
		least = pauseSeconds
	}
	used, hasContainers := map[string]model.SampleValue{}, map[string]bool{}
	for _, series := range slices.Concat(seen...) {
		pod := string(series.Metric[model.LabelName(m.pod)])
		for _, point := range series.Values {
			amount := point.Value
			if m.counter {
				amount -= series.Values[0].Value
			}
			hasContainers[pod] = hasContainers[pod] || !isWhole(series) && point.Value > 0
			used[pod] = max(used[pod], amount)
		}
	}
	for _, pod := range slices.Sorted(maps.Keys(used)) {
		if used[pod] > least && !hasContainers[pod] {
			return pod
		}
	}
	return ""
}

func by(operator string, labels []string, operand string) string {
	var names []string
	for _, label := range labels {
		names = append(names, quoted(label))
	}
	return fmt.Sprintf("%s by (%s) (%s)", operator, strings.Join(names, ", "), operand)
}

// quoted keeps a label with any name from being read as PromQL.
func quoted(label string) string {
	if checkLabel(label) != nil {
		return strconv.Quote(label)
	}
	return label
}
