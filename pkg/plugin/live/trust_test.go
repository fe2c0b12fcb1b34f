package live

import (
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

func TestWhichStatusesAreTrusted(t *testing.T) {
	now := time.Now()
	written := func(age time.Duration) *hpav2.HorizontalPodAutoscaler {
		hpa := &hpav2.HorizontalPodAutoscaler{}
		hpa.ManagedFields = []metav1.ManagedFieldsEntry{{Subresource: "status", Time: new(metav1.NewTime(now.Add(-age)))}}
		hpa.Spec.Metrics = []autoscalingv2.MetricSpec{{External: &autoscalingv2.ExternalMetricSource{}}}
		hpa.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{
			{Type: autoscalingv2.AbleToScale, Status: corev1.ConditionTrue}, {Type: autoscalingv2.ScalingActive, Status: corev1.ConditionTrue},
		}
		return hpa
	}
	for name, c := range map[string]struct {
		count       int
		own, others time.Duration
		want        bool
	}{
		"a recent one among many":    {201, 4 * time.Minute, time.Second, true},
		"few HPAs":                   {200, time.Second, time.Second, false},
		"an old one":                 {201, 6 * time.Minute, time.Second, false},
		"the controller has stopped": {201, 2 * time.Minute, 2 * time.Minute, false},
		"this clock is behind":       {201, -time.Hour, -time.Hour, false},
	} {
		hpas := []*hpav2.HorizontalPodAutoscaler{written(c.own)}
		for len(hpas) < c.count {
			hpas = append(hpas, written(c.others))
		}
		chosen := &Chosen{}
		chosen.group(hpas, func(*hpav2.HorizontalPodAutoscaler) bool { return true })
		trust := NewTrust(chosen, now)
		if got := trust != nil && trust.vouchesFor(hpas[0], chosen.Groups[0].lastWrite); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
