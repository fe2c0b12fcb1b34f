package live

import (
	"slices"
	"sync/atomic"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	// trustAbove is the number of HPAs with an adapter's metric up to which every one is asked about.
	trustAbove = 200
	// A controller is at work if it has written some status within workingWithin.
	workingWithin = time.Minute
	// TrustedAge is the age up to which a status stands in for a query. An older one may be unchanged, or its sync may be overdue.
	TrustedAge = 5 * time.Minute
)

// Trust decides where the value in a status is as good as an adapter's answer, for finding faults. A nil Trust trusts none.
type Trust struct {
	now              time.Time
	custom, external spotCheck
	standIns         memo[hpaQuery, []metricsapi.Value]
	spared           atomic.Int32
}

type hpaQuery struct {
	hpa types.UID
	valuesQuery
}

// NewTrust returns nil for HPAs that are few enough to ask about.
func NewTrust(chosen *Chosen, now time.Time) *Trust {
	ofAdapter := func(m autoscalingv2.MetricSpec) bool { return m.Resource == nil && m.ContainerResource == nil }
	asking := 0
	for _, hpa := range chosen.HPAs() {
		if slices.ContainsFunc(hpa.Spec.Metrics, ofAdapter) {
			asking++
		}
	}
	if asking <= trustAbove {
		return nil
	}
	return &Trust{now: now}
}

// Spared returns the number of values that were taken from statuses.
func (t *Trust) Spared() int {
	if t == nil {
		return 0
	}
	return int(t.spared.Load())
}

// standIn returns the values that the status gives for a query, or nil if the adapter has to be asked.
func (t *Trust) standIn(o *Observation, m *decision.Metric, ask func() ([]metricsapi.Value, error)) []metricsapi.Value {
	if t == nil || !t.vouchesFor(o.HorizontalPodAutoscaler, o.namespace.lastWrite) {
		return nil
	}
	key := hpaQuery{o.UID, queryOf("", m)}
	values, _ := t.standIns.get(key, func() ([]metricsapi.Value, error) {
		index := slices.IndexFunc(o.Settings.Spec.Metrics, func(own decision.Metric) bool {
			return own.Problem == "" && !own.IsResource() && queryOf("", &own) == key.valuesQuery
		})
		if index < 0 {
			return nil, nil
		}
		values := o.reportedValues(index)
		works := func() bool {
			answer, err := ask()
			return err == nil && len(answer) > 0 && !slices.ContainsFunc(answer, lacksNumber)
		}
		if values == nil || !t.spotCheckOf(m.Type).spares(works) {
			return nil, nil
		}
		t.spared.Add(1)
		return values, nil
	})
	return values
}

func lacksNumber(v metricsapi.Value) bool {
	_, isNumber := v.Milli()
	return !isNumber
}

func (t *Trust) vouchesFor(hpa *hpav2.HorizontalPodAutoscaler, lastWrite time.Time) bool {
	written := lastStatusWrite(hpa).Time
	isRecent := written != nil && t.now.Sub(written.Time).Abs() < TrustedAge
	return isRecent && t.now.Sub(lastWrite).Abs() < workingWithin && reportsSuccess(hpa)
}

// reportedValues returns what the adapter must have answered the controller, or nil if the status cannot tell.
// Stock reports an answer without a number as zero or less, and hides a pod without one in the average.
func (o *Observation) reportedValues(index int) (values []metricsapi.Value) {
	reading, found := o.reported(&observe.Query{Spec: o.Settings.Spec}, index)
	if !found {
		return nil
	}
	switch perPod := o.Status.CurrentMetrics[index].Pods; {
	case perPod == nil && (reading.Value.Sign() > 0 || o.Runner.IsKubeHPA()):
		values = append(values, metricsapi.Value{Quantity: new(resource.MustParse(reading.Value.String() + "m"))})
	case perPod != nil && o.Runner.IsKubeHPA():
		for _, pod := range o.Pods {
			values = append(values, metricsapi.Value{Object: pod.Name, Quantity: perPod.Current.AverageValue})
		}
	}
	return values
}

func reportsSuccess(hpa *hpav2.HorizontalPodAutoscaler) bool {
	return explain.Holds(hpa.Status.Conditions, autoscalingv2.AbleToScale) && explain.Holds(hpa.Status.Conditions, autoscalingv2.ScalingActive)
}

func (t *Trust) spotCheckOf(source autoscalingv2.MetricSourceType) *spotCheck {
	if source == autoscalingv2.ExternalMetricSourceType {
		return &t.external
	}
	return &t.custom
}
