package live

import (
	"context"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/metricsapi"
)

const queryTimeout = 10 * time.Second

// valuesQuery identifies a query to an adapter.
type valuesQuery struct {
	source                      autoscalingv2.MetricSourceType
	name, selector, podSelector string
	kind                        schema.GroupKind
	object                      string
}

// Values implements metricsapi.API.
func (o *Observation) Values(ctx context.Context, namespace, podSelector string, m *decision.Metric) ([]metricsapi.Value, error) {
	n, key := o.namespace, valuesQuery{source: m.Type, name: m.Name, selector: m.Selector.String(), podSelector: podSelector}
	if m.Object != nil {
		key.kind, key.object = schema.FromAPIVersionAndKind(m.Object.APIVersion, m.Object.Kind).GroupKind(), m.Object.Name
	}
	values, err := n.values.get(key, func() ([]metricsapi.Value, error) {
		return query(ctx, n.Cluster, func(ctx context.Context) ([]metricsapi.Value, error) {
			return n.metrics.Values(ctx, namespace, podSelector, m)
		})
	})
	o.noteRefusal(err)
	return values, err
}

// Usage implements metricsapi.API for the target's selector. It asks by that selector if the namespace's list is of
// no use, unless the error is one that every HPA's own query would get too.
func (o *Observation) Usage(ctx context.Context, _, podSelector string) (usage metricsapi.Usage, err error) {
	defer func() { o.noteRefusal(err) }()
	if !o.namespace.whole {
		return o.namespace.listUsage(ctx, podSelector)
	}
	all, err := o.namespace.listUsage(ctx, "")
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) {
		return nil, err
	}
	own, pods := metricsapi.Usage{}, make([]decision.Pod, len(o.Pods))
	for i, pod := range o.Pods {
		pods[i].PodState = &pod.PodState
		if item, listed := all[pod.Name]; listed {
			own[pod.Name] = item
		}
	}
	shared := metricsapi.UsageAnswer{Usage: own, Err: err, Shared: true}
	if shared.NeedsOwnQuery(pods) {
		return o.namespace.listUsage(ctx, podSelector)
	}
	return own, nil
}

// noteRefusal tells what this user may not read from a metric that fails the manager too.
func (o *Observation) noteRefusal(err error) {
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		o.noteUnread("metrics", err)
	}
}

func (n *Namespace) listUsage(ctx context.Context, podSelector string) (metricsapi.Usage, error) {
	return n.usage.get(podSelector, func() (metricsapi.Usage, error) {
		return query(ctx, n.Cluster, func(ctx context.Context) (metricsapi.Usage, error) { return n.metrics.Usage(ctx, n.name, podSelector) })
	})
}

func query[Answer any](ctx context.Context, c *Cluster, ask func(context.Context) (Answer, error)) (none Answer, err error) {
	if err := c.metricsRate.Wait(ctx); err != nil {
		return none, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return ask(ctx)
}
