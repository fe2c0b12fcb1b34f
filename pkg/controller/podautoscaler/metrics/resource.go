package metrics

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision/exact"
)

// usage is one answer of the resource metrics API. The syncs that share it only read it.
type usage struct {
	outcome
	began time.Time
	byPod map[string]*metricsv1beta1.PodMetrics
	// unlisted items are of pods that the cache does not hold, so only their labels tell whose they are.
	unlisted []*metricsv1beta1.PodMetrics
	shared   bool
}

func (f *Fetcher) listUsage(ctx context.Context, namespace string, b batch) *usage {
	u := &usage{began: time.Now(), shared: len(b.queries) > 1}
	var items []metricsv1beta1.PodMetrics
	u.outcome = f.query(ctx, resourceLane, func(ctx context.Context) (err error) {
		items, err = f.api.Usage(ctx, namespace, b.selector)
		return err
	})
	u.byPod = make(map[string]*metricsv1beta1.PodMetrics, len(items))
	for i := range items {
		u.byPod[items[i].Name] = &items[i]
		if !f.pods.Has(namespace, items[i].Name) {
			u.unlisted = append(u.unlisted, &items[i])
		}
	}
	return u
}

func (u *usage) reading(r *Request, m *decision.Metric) decision.Reading {
	if u.err != nil {
		return failed("resource", u.err)
	}
	samples, listed := make(map[string]decision.Sample, len(r.Pods)), false
	add := func(item *metricsv1beta1.PodMetrics) {
		listed = true
		if value, ok := amount(item, m); ok {
			samples[item.Name] = decision.Sample{Value: value, Since: item.Timestamp.Add(-item.Window.Duration)}
		}
	}
	for _, pod := range r.Pods {
		if item := u.byPod[pod.Name]; item != nil {
			add(item)
		}
	}
	for _, item := range u.unlisted {
		if !u.shared || r.Selector.Matches(labels.Set(item.Labels)) {
			add(item)
		}
	}
	if !listed {
		return empty("resource")
	}
	return decision.Reading{Samples: samples}
}

// amount sums the containers that the metric covers. A pod has no sample unless each of them has one.
func amount(item *metricsv1beta1.PodMetrics, m *decision.Metric) (total exact.Int, ok bool) {
	for i := range item.Containers {
		container := &item.Containers[i]
		if m.Container != "" && m.Container != container.Name {
			continue
		}
		used, reported := container.Usage[corev1.ResourceName(m.Name)]
		if !reported {
			return total, false
		}
		total, ok = total.Add(exact.Milli(used)), true
	}
	return total, ok
}
