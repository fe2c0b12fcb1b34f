package live

import (
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// These are the words of v1.37.3+hpa.2.
const (
	stocksName    = "kube-controller-manager"
	pausedMessage = "scaling is disabled by the annotation kube-hpa.io/paused: paused, and would scale to 4"
)

func written(manager string, second int64, ableToScale, disabled string) *hpav2.HorizontalPodAutoscaler {
	hpa := &hpav2.HorizontalPodAutoscaler{Spec: fixture.Spec("web", fixture.CPU(50))}
	hpa.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: manager, Subresource: "status", Time: new(metav1.Unix(second, 0))}}
	hpa.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: autoscalingv2.AbleToScale, Reason: ableToScale}}
	if disabled != "" {
		hpa.Status.Conditions = append(hpa.Status.Conditions, autoscalingv2.HorizontalPodAutoscalerCondition{
			Type: autoscalingv2.ScalingActive, Reason: "ScalingDisabled", Message: disabled,
		})
	}
	return hpa
}

func TestRunnerOf(t *testing.T) {
	busy := written(stocksName, 2, "ReadyForNewScale", "")
	for name, c := range map[string]struct {
		other *hpav2.HorizontalPodAutoscaler
		want  Runner
	}{
		"a target at zero":                   {written(stocksName, 1, "SucceededGetScale", "scaling is disabled since the replica count of the target is zero"), Stock},
		"a pause that stock has not reached": {written(scaling.FieldManager, 1, "SucceededGetScale", pausedMessage), Stock},
		"a pause left by a failed read":      {written(stocksName, 1, "FailedGetScale", pausedMessage), Stock},
		"a pause left by a bound":            {written(stocksName, 1, "SucceededRescale", pausedMessage), Stock},
		"a later write of this release":      {written(scaling.FieldManager, 3, "ReadyForNewScale", ""), KubeHPA},
	} {
		if got := runnerOf([]*hpav2.HorizontalPodAutoscaler{busy, c.other}); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestStockIgnoresTheSchedule(t *testing.T) {
	config := scaling.DefaultConfig()
	hpa := written(stocksName, 1, "ReadyForNewScale", "")
	hpa.Spec.MaxReplicas = 3
	hpa.Annotations = map[string]string{annotations.Schedules: "[{name: sale, cron: '@daily', for: 24h, maxReplicas: 8}]"}
	if a := newAutoscaler(&config, hpa, Group{runner: Stock}); a.Settings.Spec.Max != 3 || a.AsWritten().Settings.Spec.Max != 8 {
		t.Errorf("under stock: %+v", a.Settings.Spec)
	}
	if a := newAutoscaler(&config, hpa, Group{runner: KubeHPA}); a.Settings.Spec.Max != 8 {
		t.Errorf("under kube-hpa: %+v", a.Settings.Spec)
	}
}
