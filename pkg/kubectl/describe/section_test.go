package describe

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

var noon = time.Date(2030, time.January, 31, 12, 0, 0, 0, time.FixedZone("", 3600))

func checkSection(t *testing.T, hpa *hpav2.HorizontalPodAutoscaler, want string) {
	t.Helper()
	if diff := cmp.Diff(want, "\n"+section(hpa, 0, noon)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSettings(t *testing.T) {
	fields := hpav2.HorizontalPodAutoscalerSpec{
		SelectionStrategy: new(hpav2.LabelSelector), Behavior: &hpav2.HorizontalPodAutoscalerBehavior{SyncPeriodSeconds: new(int32(30))},
	}
	for name, tc := range map[string]struct {
		spec        hpav2.HorizontalPodAutoscalerSpec
		annotations map[string]string
		want        string
	}{
		"nothing in force": {annotations: map[string]string{annotations.Paused: "false"}, want: "\n"},
		"every annotation": {
			hpav2.HorizontalPodAutoscalerSpec{MaxReplicas: 5},
			map[string]string{
				annotations.SelectionStrategy: "OwnerReferences", annotations.SyncPeriodSeconds: "5",
				annotations.Paused: "2030-01-31T17:00:00Z", annotations.FallbackReplicas: "6", annotations.FallbackAfterSeconds: "60",
			}, `
Selection strategy:  OwnerReferences (by annotation)
Sync period:         5s (by annotation)
Paused:              yes, for another 6h (until 2030-01-31 18:00:00 +0100)
Fallback:            at least 5, once a metric has been invalid for 60s
`},
		"the fields win": {fields, map[string]string{annotations.SelectionStrategy: "OwnerReferences", annotations.SyncPeriodSeconds: "30"}, `
Selection strategy:  LabelSelector (the field wins over the annotation's OwnerReferences)
Sync period:         30s
`},
		"a pause that ended": {annotations: map[string]string{annotations.Paused: "2030-01-31T11:00:00Z"}, want: `
Paused:  no, the pause ended at 2030-01-31 12:00:00 +0100
`},
		"what stock's server lets in": {annotations: map[string]string{annotations.Paused: "\x1b[2J", "kube-hpa.io/pause": "true"}, want: `
Paused:          yes, until kube-hpa.io/paused is removed
Bad annotation:  kube-hpa.io/paused must be true, false, or an RFC 3339 time with a zone, such as 2030-01-31T18:00:00Z, not "\x1b[2J"; it cannot be read, so the HPA is paused
Bad annotation:  kube-hpa.io/pause is unknown, so it is ignored
`},
	} {
		t.Run(name, func(t *testing.T) {
			checkSection(t, &hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Annotations: tc.annotations}, Spec: tc.spec}, tc.want)
		})
	}
}

func TestTheMarkOfAnInvalidSpecIsNoBadAnnotation(t *testing.T) {
	hpa := &hpav2.HorizontalPodAutoscaler{}
	scaling.MarkInvalid(hpa, errors.New("spec.maxReplicas: must be greater than 0"))
	checkSection(t, hpa, "\n")
}

func TestRescales(t *testing.T) {
	type (
		current = autoscalingv2.MetricValueStatus
		target  = autoscalingv2.MetricTarget
	)
	q := func(text string) *resource.Quantity { return new(resource.MustParse(text)) }
	hpa := &hpav2.HorizontalPodAutoscaler{}
	for i, metric := range []*hpav2.RescaleMetric{
		{
			Name: "cpu", Container: "app", Current: current{AverageUtilization: new(int32(150)), AverageValue: q("300m")},
			Target: target{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(50))},
		},
		{Name: "queue", Current: current{AverageValue: q("30")}, Target: target{Type: autoscalingv2.AverageValueMetricType, AverageValue: q("10")}},
		{Name: "queue", Current: current{Value: q("30")}, Target: target{Type: autoscalingv2.AverageValueMetricType, AverageValue: q("10")}},
		{Name: "lag\n\x1b", Current: current{Value: q("2k")}, Target: target{Type: autoscalingv2.ValueMetricType, Value: q("1k"), AverageValue: q("1")}},
		nil,
	} {
		at := metav1.NewTime(noon.Add(-time.Duration(i) * time.Hour).UTC())
		hpa.Status.RecentRescales = append(hpa.Status.RecentRescales, hpav2.Rescale{Time: at, From: int32(4 - i), To: int32(5 - i), Reason: "R", Metric: metric})
	}
	checkSection(t, hpa, `
Recent rescales:
  Time                       From  To  Reason  Metric                Value       Target
  ----                       ----  --  ------  ------                -----       ------
  2030-01-31 12:00:00 +0100  4     5   R       cpu of container app  150%        50%
  2030-01-31 11:00:00 +0100  3     4   R       queue                 30 (avg)    10 (avg)
  2030-01-31 10:00:00 +0100  2     3   R       queue                 30 (total)  10 (avg)
  2030-01-31 09:00:00 +0100  1     2   R       lag                   2k          1k
  2030-01-31 08:00:00 +0100  0     1   R       -                     -           -
`)
}

func TestRescalesAndInterventionsAreOneStory(t *testing.T) {
	at := func(hoursAgo time.Duration) metav1.Time { return metav1.NewTime(noon.Add(-hoursAgo * time.Hour)) }
	hpa := &hpav2.HorizontalPodAutoscaler{Status: hpav2.HorizontalPodAutoscalerStatus{
		RecentRescales: []hpav2.Rescale{
			{Time: at(1), From: 2, To: 5, Reason: "R"},
			{Time: at(3), From: 9, To: 5, Reason: "R"},
			{Time: at(5), From: 3, To: 6, Reason: hpav2.ReasonFallback, InvalidMetric: &hpav2.InvalidMetric{Name: "queue", Message: "no\nanswer"}},
		},
		RecentInterventions: []hpav2.Intervention{
			{Time: at(0), Type: "Later", From: 5, To: 5},
			{Time: at(1), Type: hpav2.InterventionScaledByOther, From: 5, To: 2, Count: new(int32(21)), FirstTime: new(at(2))},
			{Time: at(3), Type: hpav2.InterventionResumed, From: 9, To: 9},
			{Time: at(4), Type: hpav2.InterventionScaledByOther, From: 6, To: 9},
			{Time: at(5), Type: hpav2.InterventionPaused, From: 6, To: 6},
		},
	}}
	checkSection(t, hpa, `
Recent rescales:
  Time                       From  To  Reason         Metric  Value  Target  Note
  ----                       ----  --  ------         ------  -----  ------  ----
  2030-01-31 12:00:00 +0100  5     5   Later          -       -      -       not a rescale by this HPA
  2030-01-31 11:00:00 +0100  2     5   R              -       -      -       -
  2030-01-31 11:00:00 +0100  5     2   ScaledByOther  -       -      -       someone else set the count, 21 times since 2030-01-31 10:00:00 +0100
  2030-01-31 09:00:00 +0100  9     5   R              -       -      -       -
  2030-01-31 09:00:00 +0100  9     9   Resumed        -       -      -       the pause ended
  2030-01-31 08:00:00 +0100  6     9   ScaledByOther  -       -      -       someone else set the count
  2030-01-31 07:00:00 +0100  6     6   Paused         -       -      -       a pause began
  2030-01-31 07:00:00 +0100  3     6   Fallback       -       -      -       queue was invalid: no answer
`)
}
