package live

import (
	"context"
	"errors"
	"sync"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Read asks for all the metrics at once, so that their timeouts do not add up.
func (s sources) Read(ctx context.Context, q *observe.Query) []decision.Reading {
	readings, errs := make([]decision.Reading, len(q.Spec.Metrics)), make([]error, len(q.Spec.Metrics))
	var reads sync.WaitGroup
	for i := range readings {
		if s.metrics && q.Wants(&q.Spec.Metrics[i]) {
			reads.Go(func() { readings[i], errs[i] = s.read(ctx, q, i) })
		}
	}
	reads.Wait()
	for i, err := range errs {
		if err != nil {
			readings[i] = metricsapi.Failed(&q.Spec.Metrics[i], err)
		}
	}
	if s.strategy == "" {
		s.MetricErrors = errs
	}
	return readings
}

func (s sources) read(ctx context.Context, q *observe.Query, index int) (decision.Reading, error) {
	m := &q.Spec.Metrics[index]
	if m.IsResource() {
		usage, err := s.Usage(ctx, q.Namespace, q.Selector.String())
		return usage.Reading(q, m), err
	}
	if m.Source != nil && s.Runner != Stock {
		s.FromStatus.Add(1)
		return s.ofSource(q, index), nil
	}
	if s.trustsStatus && s.isSettled() {
		if reading, found := s.reported(q, index); found {
			s.FromStatus.Add(1)
			return reading, nil
		}
	}
	return metricsapi.ReadAdapter(ctx, s.Observation, q, m)
}

// valuesQuery identifies a query to an adapter.
type valuesQuery struct {
	source                      autoscalingv2.MetricSourceType
	name, selector, podSelector string
	kind                        schema.GroupKind
	object                      string
}

func queryOf(podSelector string, m *decision.Metric) valuesQuery {
	key := valuesQuery{source: m.Type, name: m.Name, selector: m.Selector.String(), podSelector: podSelector}
	if m.Object != nil {
		key.kind, key.object = schema.FromAPIVersionAndKind(m.Object.APIVersion, m.Object.Kind).GroupKind(), m.Object.Name
	}
	return key
}

// Values implements metricsapi.API.
func (o *Observation) Values(ctx context.Context, namespace, podSelector string, m *decision.Metric) ([]metricsapi.Value, error) {
	n := o.namespace
	api := n.queries.custom
	if m.Type == autoscalingv2.ExternalMetricSourceType {
		api = n.queries.external
	}
	values, err := n.values.get(queryOf(podSelector, m), func() ([]metricsapi.Value, error) {
		return query(ctx, api, func(ctx context.Context) ([]metricsapi.Value, error) {
			return n.metrics.Values(ctx, namespace, podSelector, m)
		})
	})
	o.noteUnreadMetrics(err)
	return values, err
}

// Usage implements metricsapi.API for the target's selector. It takes the widest list that is of use: the cluster's,
// the namespace's, or that of the selector. An error that the next would get too ends the search.
func (o *Observation) Usage(ctx context.Context, _, podSelector string) (usage metricsapi.Usage, err error) {
	defer func() { o.noteUnreadMetrics(err) }()
	n := o.namespace
	if n.sweep != nil {
		all, err := n.clusterUsage(ctx)
		if own, settled := o.shareOf(all[n.name], err); settled {
			return own, err
		}
	}
	if n.whole {
		all, err := n.listUsage(ctx, "")
		if own, settled := o.shareOf(all, err); settled || apierrors.IsForbidden(err) {
			return own, err
		}
	}
	return n.listUsage(ctx, podSelector)
}

// shareOf returns the usage of the HPA's pods in a wider list, and whether a narrower one would add nothing.
func (o *Observation) shareOf(all metricsapi.Usage, err error) (own metricsapi.Usage, settled bool) {
	if err != nil {
		return nil, apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err)
	}
	own = metricsapi.Usage{}
	pods := make([]decision.Pod, len(o.Pods))
	for i, pod := range o.Pods {
		pods[i].PodState = &pod.PodState
		if item, listed := all[pod.Name]; listed {
			own[pod.Name] = item
		}
	}
	return own, own.Covers(pods)
}

func (o *Observation) noteUnreadMetrics(err error) {
	if errors.As(err, new(*UnreadError)) {
		o.noteUnread("metrics", err)
	}
}

func (n *Namespace) clusterUsage(ctx context.Context) (map[string]metricsapi.Usage, error) {
	return n.sweep.usage.get(struct{}{}, func() (map[string]metricsapi.Usage, error) {
		return query(ctx, n.queries.resource, n.metrics.UsageByNamespace)
	})
}

func (n *Namespace) listUsage(ctx context.Context, podSelector string) (metricsapi.Usage, error) {
	return n.usage.get(podSelector, func() (metricsapi.Usage, error) {
		return query(ctx, n.queries.resource, func(ctx context.Context) (metricsapi.Usage, error) {
			return n.metrics.Usage(ctx, n.name, podSelector)
		})
	})
}
