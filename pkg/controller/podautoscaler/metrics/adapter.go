package metrics

import (
	"context"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision/exact"
	"github.com/kube-hpa/kube-hpa/pkg/plaintext"
)

func isExternal(m *decision.Metric) bool { return m.Type == autoscalingv2.ExternalMetricSourceType }

func (f *Fetcher) askAdapter(ctx context.Context, r *Request, index int) (decision.Reading, outcome) {
	m, api, podSelector := &r.Metrics[index], "custom", ""
	if isExternal(m) {
		api = "external"
	}
	if m.PerPod() {
		podSelector = r.Selector.String()
	}
	var values []Value
	o := f.query(ctx, firstLane[r.Paces[index]], func(ctx context.Context) (err error) {
		values, err = f.api.Values(ctx, r.Namespace, podSelector, m)
		return err
	})
	switch {
	case o.err != nil:
		return failed(api, o.err), o
	case len(values) == 0:
		return empty(api), o
	case m.PerPod():
		return byPod(values), o
	case len(values) > 1 && !isExternal(m):
		return failed(api, fmt.Errorf("the answer has %d values for one object", len(values))), o
	default:
		return sum(api, values), o
	}
}

func failed(api string, err error) decision.Reading {
	return decision.Reading{Error: "unable to fetch metrics from " + api + " metrics API: " + plaintext.Error(err)}
}

func empty(api string) decision.Reading {
	return decision.Reading{Absent: "no metrics returned from " + api + " metrics API"}
}

func valueless(api string) decision.Reading {
	return decision.Reading{Absent: "the " + api + " metrics API returned an item without a value"}
}

// byPod leaves out the items without a value, which makes their pods missing.
func byPod(values []Value) decision.Reading {
	samples := make(map[string]decision.Sample, len(values))
	for _, v := range values {
		if v.Quantity != nil {
			samples[v.Object] = decision.Sample{Value: exact.Milli(*v.Quantity)}
		}
	}
	if len(samples) == 0 {
		return valueless("custom")
	}
	return decision.Reading{Samples: samples}
}

// sum refuses a partial total, which would look like a fall in load.
func sum(api string, values []Value) decision.Reading {
	var total exact.Int
	for _, v := range values {
		if v.Quantity == nil {
			return valueless(api)
		}
		total = total.Add(exact.Milli(*v.Quantity))
	}
	return decision.Reading{Value: total}
}
