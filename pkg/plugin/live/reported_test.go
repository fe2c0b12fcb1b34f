package live

import (
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// settledAt is an HPA of 2 replicas whose status has that average for its queue.
func settledAt(runner Runner, average string) *Observation {
	metric := fixture.External("queue", fixture.Average("10"))
	current := autoscalingv2.MetricValueStatus{AverageValue: new(resource.MustParse(average))}
	hpa := &hpav2.HorizontalPodAutoscaler{Spec: fixture.Spec("web", metric)}
	hpa.Status.CurrentReplicas, hpa.Status.DesiredReplicas = 2, 2
	hpa.Status.CurrentMetrics = []autoscalingv2.MetricStatus{
		{Type: metric.Type, External: &autoscalingv2.ExternalMetricStatus{Metric: metric.External.Metric, Current: current}},
	}
	config := scaling.DefaultConfig()
	return &Observation{Autoscaler: newAutoscaler(&config, hpa, Group{runner: runner}), Target: observe.Target{Scale: &observe.Scale{Replicas: 2, StatusReplicas: 2}}}
}

func TestAValueIsNotOfAnEditedSelector(t *testing.T) {
	o := settledAt(Stock, "7")
	query := &observe.Query{Spec: o.Settings.Spec}
	if reading, found := o.reported(query, 0); !found || reading.Value.String() != "14000" {
		t.Errorf("got %+v", reading)
	}
	o.Spec.Metrics[0].External.Metric.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"queue": "other"}}
	if reading, found := o.reported(query, 0); found {
		t.Errorf("after the edit: got %+v", reading)
	}
}
