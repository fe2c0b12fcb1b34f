package horizontalpodautoscaler

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/apiserver/pkg/warning"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	stock "k8s.io/kubernetes/pkg/apis/autoscaling"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

type hpa = autoscaling.HorizontalPodAutoscaler

type recorder []string

func (r *recorder) AddWarning(_, text string) { *r = append(*r, text) }

func TestGateDropsOnlyAFieldThatIsNotInUse(t *testing.T) {
	for _, tc := range []struct {
		field   addedField
		set     func(*hpa)
		isSet   func(*hpa) bool
		prepare func(ctx context.Context, obj, old runtime.Object)
	}{
		{
			selectionStrategy, func(h *hpa) { h.AddedSpec.SelectionStrategy = new(hpav2.OwnerReferences) },
			func(h *hpa) bool { return h.AddedSpec.SelectionStrategy != nil }, strategy.PrepareForUpdate,
		},
		{
			syncPeriod, func(h *hpa) { h.AddedSpec.SyncPeriodSeconds = new(int32(5)) },
			func(h *hpa) bool { return h.AddedSpec.SyncPeriodSeconds != nil || h.Spec.Behavior != nil }, strategy.PrepareForUpdate,
		},
		{
			lastScaleDecision, func(h *hpa) { h.AddedStatus.LastScaleDecision = &hpav2.ScaleDecision{} },
			func(h *hpa) bool { return h.AddedStatus.LastScaleDecision != nil }, statusStrategy{strategy}.PrepareForUpdate,
		},
		{
			recentRescales, func(h *hpa) { h.AddedStatus.RecentRescales = []hpav2.Rescale{{To: 2}} },
			func(h *hpa) bool { return h.AddedStatus.RecentRescales != nil }, statusStrategy{strategy}.PrepareForUpdate,
		},
		{
			recentInterventions, func(h *hpa) { h.AddedStatus.RecentInterventions = []hpav2.Intervention{{To: 2}} },
			func(h *hpa) bool { return h.AddedStatus.RecentInterventions != nil }, statusStrategy{strategy}.PrepareForUpdate,
		},
	} {
		for _, state := range []struct{ gateOn, inUse bool }{{true, true}, {true, false}, {false, true}, {false, false}} {
			t.Run(fmt.Sprintf("%s %+v", tc.field.gate, state), func(t *testing.T) {
				featuregatetesting.SetFeatureGateDuringTest(t, utilfeature.DefaultFeatureGate, tc.field.gate, state.gateOn)
				var updated, stored hpa
				tc.set(&updated)
				if state.inUse {
					tc.set(&stored)
				}
				var warnings recorder
				tc.prepare(warning.WithWarningRecorder(t.Context(), &warnings), &updated, &stored)

				want := state.gateOn || state.inUse
				if got := tc.isSet(&updated); got != want {
					t.Errorf("the field is set: got %t, want %t", got, want)
				}
				if warned := strings.Contains(strings.Join(warnings, ""), string(tc.field.gate)); warned == want {
					t.Errorf("got the warnings %q, want one that names the gate: %t", warnings, !want)
				}
				if !want && updated.Generation != 0 {
					t.Errorf("a dropped value raised the generation to %d", updated.Generation)
				}
			})
		}
	}
}

func TestStoredStatusIsNotValidatedAgain(t *testing.T) {
	stored := &hpa{AddedStatus: autoscaling.AddedStatus{
		LastScaleDecision:   &hpav2.ScaleDecision{Direction: "Sideways", Reason: hpav2.ReasonStabilized},
		RecentRescales:      make([]hpav2.Rescale, hpav2.MaxRecentRescales+1),
		RecentInterventions: make([]hpav2.Intervention, hpav2.MaxRecentInterventions+1),
	}}
	stored.Name, stored.Namespace, stored.ResourceVersion = "web", "default", "1"
	updated := stored.DeepCopy()
	updated.Status.DesiredReplicas = 3
	if errs := (statusStrategy{strategy}).ValidateUpdate(t.Context(), updated, stored); len(errs) != 0 {
		t.Errorf("with the added fields unchanged: got %v, want no error", errs)
	}
	updated.AddedStatus.LastScaleDecision.DesiredReplicas = 3
	updated.AddedStatus.RecentRescales[0].To = 3
	updated.AddedStatus.RecentInterventions[0].To = 3
	if errs := (statusStrategy{strategy}).ValidateUpdate(t.Context(), updated, stored); len(errs) != 3 {
		t.Errorf("with each changed: got %v, want three errors", errs)
	}
}

func TestPeriodWarnings(t *testing.T) {
	const stale, up, down = "resource metric", "scaleUp", "scaleDown"
	resources := []stock.MetricSpec{{Type: stock.ResourceMetricSourceType}, {Type: stock.ContainerResourceMetricSourceType}}
	mixed := []stock.MetricSpec{{Type: stock.ResourceMetricSourceType}, {Type: stock.PodsMetricSourceType}}
	window := func(seconds int32) *stock.HPAScalingRules {
		return &stock.HPAScalingRules{StabilizationWindowSeconds: &seconds}
	}
	disabled := &stock.HPAScalingRules{SelectPolicy: new(stock.DisabledPolicySelect)}

	for name, tc := range map[string]struct {
		period   int32
		metrics  []stock.MetricSpec
		up, down *stock.HPAScalingRules
		want     []string
	}{
		"9s on resource metrics":         {period: 9, metrics: resources, want: []string{stale}},
		"10s on resource metrics":        {period: 10, metrics: resources},
		"1s with another metric":         {period: 1, metrics: mixed},
		"as long as the default window":  {period: 300, down: &stock.HPAScalingRules{}},
		"longer than the default window": {period: 301, down: &stock.HPAScalingRules{}, want: []string{down}},
		"as long as both windows":        {period: 60, up: window(60), down: window(60)},
		"longer than both windows":       {period: 61, up: window(60), down: window(60), want: []string{up, down}},
		"windows of zero":                {period: 3600, up: window(0), down: window(0)},
		"a disabled direction":           {period: 3600, down: disabled},
	} {
		t.Run(name, func(t *testing.T) {
			obj := &hpa{AddedSpec: autoscaling.AddedSpec{SyncPeriodSeconds: &tc.period}}
			obj.Spec.Metrics = tc.metrics
			obj.Spec.Behavior = &stock.HorizontalPodAutoscalerBehavior{ScaleUp: tc.up, ScaleDown: tc.down}
			got := periodWarnings(t.Context(), obj, annotations.Values{})
			mentions := cmp.Comparer(func(a, b string) bool { return strings.Contains(a, b) || strings.Contains(b, a) })
			if diff := cmp.Diff(tc.want, got, mentions); diff != "" {
				t.Errorf("warnings (-want +got):\n%s", diff)
			}
		})
	}
}
