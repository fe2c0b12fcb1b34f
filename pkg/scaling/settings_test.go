package scaling_test

import (
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

type behavior = hpav2.HorizontalPodAutoscalerBehavior

// stored returns an HPA as the API server defaults it.
func stored(b *behavior, periodAnnotation string) *hpav2.HorizontalPodAutoscaler {
	hpa := &hpav2.HorizontalPodAutoscaler{Spec: fixture.Spec("web")}
	hpa.Spec.Behavior = b
	if periodAnnotation != "" {
		hpa.Annotations = map[string]string{annotations.SyncPeriodSeconds: periodAnnotation}
	}
	install.Scheme.Default(hpa)
	return hpa
}

func TestAPeriodAloneIsNoBehavior(t *testing.T) {
	five := new(int32(5))
	window := &autoscalingv2.HPAScalingRules{StabilizationWindowSeconds: new(int32(300))}
	for name, c := range map[string]struct {
		hpa              *hpav2.HorizontalPodAutoscaler
		hasBehavior      bool
		period, doubling time.Duration
	}{
		"no period":                   {stored(nil, ""), false, 15, 0},
		"the field":                   {stored(&behavior{SyncPeriodSeconds: five}, ""), false, 5, 15},
		"the annotation":              {stored(nil, "7"), false, 7, 14},
		"the field wins":              {stored(&behavior{SyncPeriodSeconds: five}, "60"), false, 5, 15},
		"a long period":               {stored(nil, "60"), false, 60, 0},
		"the field and a rule":        {stored(&behavior{SyncPeriodSeconds: five, ScaleDown: window}, ""), true, 5, 15},
		"an empty block":              {stored(&behavior{}, ""), true, 15, 0},
		"an annotation and the block": {stored(&behavior{}, "5"), true, 5, 15},
	} {
		config := scaling.DefaultConfig()
		s := config.Settings(c.hpa, time.Time{})
		if s.Spec.HasBehavior != c.hasBehavior || s.Period != c.period*time.Second || s.Spec.DoublingPeriod != c.doubling*time.Second {
			t.Errorf("%s: got a behavior: %t, the period %s and the doubling period %s", name, s.Spec.HasBehavior, s.Period, s.Spec.DoublingPeriod)
		}
		if !s.Describes(c.hpa) {
			t.Errorf("%s: the settings do not describe their own HPA", name)
		}
	}
}

func TestSettingsDescribeOneVersion(t *testing.T) {
	config := scaling.DefaultConfig()
	s := config.Settings(stored(nil, "5"), time.Time{})
	for name, edit := range map[string]func(*hpav2.HorizontalPodAutoscaler){
		"generation": func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Generation++ },
		"spec":       func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Spec.MaxReplicas++ },
		"annotation": func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Annotations = nil },
	} {
		hpa := stored(nil, "5")
		edit(hpa)
		if s.Describes(hpa) {
			t.Errorf("the settings describe an HPA with another %s", name)
		}
	}
}
