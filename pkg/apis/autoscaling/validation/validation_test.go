package validation_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/validation"
)

func TestSyncPeriodRange(t *testing.T) {
	for period, wantErrors := range map[int32]int{-1: 1, 0: 1, 1: 0, 3600: 0, 3601: 1} {
		if errs := validation.ValidateSyncPeriod(autoscaling.AddedSpec{SyncPeriodSeconds: &period}); len(errs) != wantErrors {
			t.Errorf("period %d: got %v, want %d errors", period, errs, wantErrors)
		}
	}
}

// decisionWith has every word, text, count and list length at the given value.
func decisionWith(word, text string, count int32, metrics, constraints int) *hpav2.ScaleDecision {
	metric := hpav2.MetricDecision{
		Type: autoscalingv2.MetricSourceType(word), Name: text, Container: text, Reason: hpav2.MetricReason(word), Message: text,
		ProposedReplicas: &count, UnreadyPods: &count, MissingPods: &count,
	}
	return &hpav2.ScaleDecision{
		ObservedGeneration: int64(count), CurrentReplicas: count, RecommendedReplicas: &count, DesiredReplicas: count,
		Direction: hpav2.ScaleNone, Reason: hpav2.DecisionReason(word), Message: text,
		SelectedMetric: &hpav2.SelectedMetric{Index: count, Type: metric.Type, Name: text, Container: text},
		Metrics:        slices.Repeat([]hpav2.MetricDecision{metric}, metrics),
		Constraints:    slices.Repeat([]hpav2.ScaleConstraint{{Type: hpav2.ConstraintType(word), Replicas: count}}, constraints),
		Pods:           &hpav2.PodSelection{Strategy: hpav2.SelectionStrategy(word), Matched: count, NotOwned: count, UnknownOwner: count, Ready: count},
	}
}

func TestDecision(t *testing.T) {
	const words = "reason selectedMetric.type metrics[0].type metrics[0].reason constraints[0].type pods.strategy"
	longestWord, longestText := strings.Repeat("w", 128), strings.Repeat("t", 4096)
	for name, tc := range map[string]struct {
		decision *hpav2.ScaleDecision
		kind     field.ErrorType
		fields   string
	}{
		"none":                     {decision: nil},
		"unknown words":            {decision: decisionWith("FromALaterRelease", "", 0, 1, 1)},
		"everything at its bound":  {decision: decisionWith(longestWord, longestText, 1<<31-1, 50, 16)},
		"unknown direction":        {&hpav2.ScaleDecision{Direction: "Sideways", Reason: "R"}, field.ErrorTypeNotSupported, "direction"},
		"empty words":              {decisionWith("", "", 0, 1, 1), field.ErrorTypeRequired, words},
		"long words":               {decisionWith(longestWord+"w", "", 0, 1, 1), field.ErrorTypeTooLong, words},
		"long lists give one each": {decisionWith("R", "", 0, 51, 17), field.ErrorTypeTooMany, "metrics constraints"},
		"long texts": {
			decisionWith("R", longestText+"t", 0, 1, 1), field.ErrorTypeTooLong,
			"message selectedMetric.name selectedMetric.container metrics[0].name metrics[0].container metrics[0].message",
		},
		"negative counts": {
			decisionWith("R", "", -1, 1, 1), field.ErrorTypeInvalid,
			`observedGeneration currentReplicas recommendedReplicas desiredReplicas selectedMetric.index metrics[0].proposedReplicas
			metrics[0].unreadyPods metrics[0].missingPods constraints[0].replicas pods.matched pods.notOwned pods.unknownOwner pods.ready`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var want, got []string
			for path := range strings.FieldsSeq(tc.fields) {
				want = append(want, "status.lastScaleDecision."+path+": "+tc.kind.String())
			}
			for _, err := range validation.ValidateDecision(tc.decision) {
				got = append(got, err.Field+": "+err.Type.String())
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("errors (-want +got):\n%s", diff)
			}
		})
	}
}

func TestRescales(t *testing.T) {
	good := hpav2.Rescale{Time: metav1.Unix(1, 0), From: 0, To: 4, Reason: "FromALaterRelease"}
	long := strings.Repeat("t", 4097)
	for name, tc := range map[string]struct {
		rescales []hpav2.Rescale
		fields   string
	}{
		"none":   {},
		"ten":    {rescales: slices.Repeat([]hpav2.Rescale{good}, 10)},
		"eleven": {slices.Repeat([]hpav2.Rescale{good}, 11), "recentRescales"},
		"every part wrong": {
			[]hpav2.Rescale{good, {From: -1, To: -1, Metric: &hpav2.RescaleMetric{Name: long, Container: long}}},
			`recentRescales[1].time recentRescales[1].from recentRescales[1].to recentRescales[1].reason recentRescales[1].metric.type
			recentRescales[1].metric.name recentRescales[1].metric.container recentRescales[1].metric.target.type`,
		},
		"an invalid metric that says nothing": {
			[]hpav2.Rescale{{Time: good.Time, Reason: hpav2.ReasonFallback, InvalidMetric: &hpav2.InvalidMetric{Message: long}}},
			"recentRescales[0].invalidMetric.type recentRescales[0].invalidMetric.reason recentRescales[0].invalidMetric.message",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := []string{}
			for _, err := range validation.ValidateRescales(tc.rescales) {
				got = append(got, strings.TrimPrefix(err.Field, "status."))
			}
			if diff := cmp.Diff(strings.Fields(tc.fields), got); diff != "" {
				t.Errorf("errors (-want +got):\n%s", diff)
			}
		})
	}
}

func TestInterventions(t *testing.T) {
	at := metav1.Unix(1, 0)
	for fields, i := range map[string]hpav2.Intervention{
		"":                  {Time: at, Type: "FromALaterRelease", Count: new(int32(2)), FirstTime: &at},
		"time type from to": {From: -1, To: -1},
		"count firstTime":   {Time: at, Type: hpav2.InterventionScaledByOther, Count: new(int32(1))},
		"firstTime":         {Time: at, Type: hpav2.InterventionScaledByOther, FirstTime: &at},
	} {
		var got []string
		for _, err := range validation.ValidateInterventions([]hpav2.Intervention{i}) {
			got = append(got, strings.TrimPrefix(err.Field, "status.recentInterventions[0]."))
		}
		if strings.Join(got, " ") != fields {
			t.Errorf("got errors in %q, want them in %q", got, fields)
		}
	}
}
