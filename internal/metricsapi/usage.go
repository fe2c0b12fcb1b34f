package metricsapi

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Usage is one answer of the resource metrics API, by pod name. The HPAs that share it only read it.
type Usage map[string]PodUsage

// PodUsage is what one pod's containers used.
type PodUsage struct {
	// Since is the start of the interval that the amounts cover.
	Since      time.Time
	Containers []ContainerUsage
}

// ContainerUsage is what one container used, by resource name.
type ContainerUsage struct {
	Name  string            `json:"name"`
	Usage map[string]Amount `json:"usage"`
}

// isContainer is false for the entries that some adapters pass on from cAdvisor: the pod's total, and its sandbox.
func (c ContainerUsage) isContainer() bool { return c.Name != "" && c.Name != "POD" }

// Amount is a quantity in thousandths. One that could not be parsed is not Valid.
type Amount struct {
	Milli exact.Int
	Valid bool
}

// UnmarshalJSON never fails, so that one pod's bad value costs no other pod its sample.
func (a *Amount) UnmarshalJSON(text []byte) error {
	var q quantity
	if string(text) != "null" && q.UnmarshalJSON(text) == nil {
		*a = Amount{Milli: exact.Milli(resource.Quantity(q)), Valid: true}
	}
	return nil
}

// usageList has the fields of a PodMetricsList that are used.
type usageList struct {
	Kind  string `json:"kind"`
	Items []struct {
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
		usageItem
	} `json:"items"`
}

// usageItem is a PodMetrics without its metadata.
type usageItem struct {
	Timestamp  time.Time        `json:"timestamp"`
	Window     metav1.Duration  `json:"window"`
	Containers []ContainerUsage `json:"containers"`
}

func (i *usageItem) podUsage() PodUsage {
	return PodUsage{Since: i.Timestamp.Add(-i.Window.Duration), Containers: i.Containers}
}

func (l *usageList) usage() (Usage, error) {
	if l.Kind != "" && l.Kind != "PodMetricsList" {
		return nil, fmt.Errorf("the answer is a %s, not a list of pod metrics", l.Kind)
	}
	usage := make(Usage, len(l.Items))
	for _, item := range l.Items {
		usage[item.Metadata.Name] = item.podUsage()
	}
	return usage, nil
}

// Covers reports whether the answer has an item for one of the pods, if any of them can have one.
func (u Usage) Covers(pods []decision.Pod) bool {
	listed := func(pod decision.Pod) bool { return u[pod.Name].Containers != nil }
	running := func(pod decision.Pod) bool { return !pod.Finished && pod.Phase != corev1.PodPending }
	return slices.ContainsFunc(pods, listed) || !slices.ContainsFunc(pods, running)
}

// Reading returns the samples of the query's pods for a Resource or ContainerResource metric.
func (u Usage) Reading(q *observe.Query, m *decision.Metric) decision.Reading {
	reading, listed := decision.Reading{Samples: map[string]decision.Sample{}}, false
	for _, pod := range q.Pods {
		item, found := u[pod.Name]
		listed = listed || found
		if !found || !pod.Counts(q.Spec.Strategy) {
			continue
		}
		if sample, ok := item.sample(q.Spec, m, pod.InitContainers); ok {
			reading.Samples[pod.Name] = sample
		} else if sample.Partial {
			reading.Partial = true
		}
	}
	if !listed {
		return empty(m)
	}
	return reading
}

// sample sums the containers that the metric covers. Usage below zero is no amount, and that includes an adapter's NaN.
func (p PodUsage) sample(spec *decision.Spec, m *decision.Metric, initContainers []string) (sample decision.Sample, ok bool) {
	hasNamed := slices.ContainsFunc(p.Containers, ContainerUsage.isContainer)
	covers := func(c ContainerUsage) bool {
		if m.Container != "" {
			return c.Name == m.Container
		}
		return (c.isContainer() || !hasNamed) && !slices.Contains(initContainers, c.Name)
	}
	sample.Since = p.Since
	if spec.WarmUp > 0 {
		sample.ByContainer = make(map[string]exact.Int, len(p.Containers))
	}
	for _, container := range p.Containers {
		used := container.Usage[m.Name]
		switch {
		case !covers(container):
		case !used.Valid || used.Milli.Sign() < 0:
			sample.Partial = true
		default:
			sample.Value = sample.Value.Add(used.Milli)
			ok = true
			if sample.ByContainer != nil {
				sample.ByContainer[container.Name] = used.Milli
			}
		}
	}
	return sample, ok
}
