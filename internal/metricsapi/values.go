package metricsapi

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Value is one item of an adapter's answer.
type Value struct {
	// Object is the name of the object that a custom metric describes.
	Object string
	// Quantity is nil if the item has no value.
	Quantity *resource.Quantity
}

// notANumber is what Go makes of NaN and infinity as an int64. Adapters send it in thousandths, and KEDA in whole units.
var notANumber = exact.Of(int64(math.MinInt64))

// Milli returns the value in thousandths, unless the item has none or it is not a number.
func (v Value) Milli() (milli exact.Int, isNumber bool) {
	if v.Quantity == nil {
		return exact.Int{}, false
	}
	milli = exact.Milli(*v.Quantity)
	return milli, milli.Cmp(notANumber) > 0
}

// valueList has the fields that every version of the custom and external metrics APIs has in common.
type valueList struct {
	Kind  string `json:"kind"`
	Items []struct {
		DescribedObject struct {
			Name string `json:"name"`
		} `json:"describedObject"`
		Value *quantity `json:"value"`
	} `json:"items"`
}

func (l *valueList) values() ([]Value, error) {
	if l.Kind != "" && !strings.HasSuffix(l.Kind, "MetricValueList") {
		return nil, fmt.Errorf("the answer is a %s, not a list of metric values", l.Kind)
	}
	values := make([]Value, len(l.Items))
	for i, item := range l.Items {
		values[i] = Value{Object: item.DescribedObject.Name, Quantity: (*resource.Quantity)(item.Value)}
	}
	return values, nil
}

// ReadAdapter sends the query for a Pods, Object or External metric. Pass an error to Failed.
func ReadAdapter(ctx context.Context, api API, q *observe.Query, m *decision.Metric) (decision.Reading, error) {
	podSelector := ""
	if m.PerPod() {
		podSelector = q.Selector.String()
	}
	values, err := api.Values(ctx, q.Namespace, podSelector, m)
	switch {
	case err != nil:
		return decision.Reading{}, err
	case len(values) == 0:
		return empty(m), nil
	case m.PerPod():
		return byPod(q, m, values), nil
	case len(values) > 1 && !isExternal(m):
		return decision.Reading{}, fmt.Errorf("the answer has %d values for one object", len(values))
	default:
		return sum(m, values), nil
	}
}

// Failed returns the reading of a metric whose query failed.
func Failed(m *decision.Metric, err error) decision.Reading {
	return decision.Reading{Error: "unable to fetch metrics from " + apiName(m) + ": " + plaintext.Error(err)}
}

func empty(m *decision.Metric) decision.Reading {
	return decision.Reading{Absent: "no metrics returned from " + apiName(m)}
}

func noNumber(m *decision.Metric) decision.Reading {
	return decision.Reading{Absent: "the " + apiName(m) + " returned no number: the value is missing, NaN or infinite"}
}

func isExternal(m *decision.Metric) bool { return m.Type == autoscalingv2.ExternalMetricSourceType }

func apiName(m *decision.Metric) string {
	switch {
	case m.IsResource():
		return "resource metrics API"
	case isExternal(m):
		return "external metrics API"
	default:
		return "custom metrics API"
	}
}

// byPod leaves out the items without a number, which makes their pods missing.
func byPod(q *observe.Query, m *decision.Metric, values []Value) decision.Reading {
	samples := make(map[string]decision.Sample, len(values))
	for _, v := range values {
		if milli, isNumber := v.Milli(); isNumber {
			samples[v.Object] = decision.Sample{Value: milli}
		}
	}
	if len(samples) == 0 {
		return noNumber(m)
	}
	sampled := func(pod decision.Pod) bool {
		_, found := samples[pod.Name]
		return found
	}
	if !slices.ContainsFunc(q.Pods, sampled) {
		return decision.Reading{Samples: samples, Absent: "no item from the " + apiName(m) + " names a pod that matches the target's selector"}
	}
	return decision.Reading{Samples: samples, Partial: len(samples) < len(values)}
}

// sum adds the series that have a number.
func sum(m *decision.Metric, values []Value) decision.Reading {
	var total exact.Int
	numbers := 0
	for _, v := range values {
		if milli, isNumber := v.Milli(); isNumber {
			total = total.Add(milli)
			numbers++
		}
	}
	if numbers == 0 {
		return noNumber(m)
	}
	return decision.Reading{Value: total, Partial: numbers < len(values)}
}
