package scaling

import (
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestParkingIsRecalledOnlyWhereTheHPAStoppedItsTarget(t *testing.T) {
	at := func(hour int) metav1.Time { return metav1.Date(2030, 1, 1, hour, 0, 0, 0, time.UTC) }
	config := DefaultConfig()
	settings := config.Settings(&hpav2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{annotations.Schedules: `[{name: night, cron: "0 19 * * *", for: 12h, maxReplicas: 0}]`}},
		Spec:       fixture.Spec("web", fixture.CPU(50)),
	}, at(32).Time)
	for name, c := range map[string]struct {
		scaled, disabled int
		want             bool
	}{
		"parked":                                  {19, 19, true},
		"parked while its metrics failed":         {19, 15, true},
		"stopped by hand in the day":              {15, 15, false},
		"stopped by hand after a rescale of late": {20, 21, false},
	} {
		status := &explain.Status{LastScaleTime: new(at(c.scaled)), Conditions: []autoscalingv2.HorizontalPodAutoscalerCondition{
			{Type: autoscalingv2.ScalingActive, Status: corev1.ConditionFalse, LastTransitionTime: at(c.disabled)},
		}}
		if got := config.Features.ScaledToZero(settings.RecallParking(status)); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
