package scaling

import (
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

func TestWhetherAnNativeHPATookItsTargetToZero(t *testing.T) {
	for name, c := range map[string]struct {
		minimum, desired int32
		holds            autoscalingv2.HorizontalPodAutoscalerConditionType
		want             bool
	}{
		"its condition says so":                    {0, 0, autoscalingv2.ScaledToZero, true},
		"a release without that is active at zero": {0, 0, autoscalingv2.ScalingActive, true},
		"it is active with replicas":               {0, 2, autoscalingv2.ScalingActive, false},
		"it is disabled at zero":                   {0, 0, autoscalingv2.AbleToScale, false},
		"it may not go to zero":                    {1, 0, autoscalingv2.ScalingActive, false},
	} {
		hpa := &hpav2.HorizontalPodAutoscaler{}
		hpa.Spec.MinReplicas, hpa.Status.DesiredReplicas = &c.minimum, c.desired
		hpa.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: c.holds, Status: corev1.ConditionTrue}}
		if got := NativeHPAOf(hpa).ScaledToZero; got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
