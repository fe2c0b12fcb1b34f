package install_test

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

const firstAddedNumber = 1001

// wireField is all that serialization and strategic merge know of a field.
type wireField struct {
	Type, JSON, Protobuf, PatchStrategy, PatchMergeKey string
}

func wireFields(t reflect.Type) (shared map[string]wireField, added []string) {
	shared = map[string]wireField{}
	for f := range t.Fields() {
		protobuf := f.Tag.Get("protobuf")
		if protobufNumber(protobuf) >= firstAddedNumber {
			added = append(added, f.Name)
			continue
		}
		// Both packages are called v2, so a struct of ours has the type name of the one it replaces.
		shared[f.Name] = wireField{
			f.Type.String(), strings.TrimSuffix(f.Tag.Get("json"), ",inline"), protobuf, f.Tag.Get("patchStrategy"), f.Tag.Get("patchMergeKey"),
		}
	}
	return shared, added
}

// protobufNumber is 0 for a field without the tag.
func protobufNumber(tag string) int {
	_, rest, _ := strings.Cut(tag, ",")
	digits, _, _ := strings.Cut(rest, ",")
	number, _ := strconv.Atoi(digits)
	return number
}

func TestOurStructsHaveStockFieldsAndTheAddedOnes(t *testing.T) {
	for _, tc := range []struct {
		stock, ours any
		added       []string
	}{
		{autoscalingv2.HorizontalPodAutoscaler{}, hpav2.HorizontalPodAutoscaler{}, nil},
		{autoscalingv2.HorizontalPodAutoscalerList{}, hpav2.HorizontalPodAutoscalerList{}, nil},
		{autoscalingv2.HorizontalPodAutoscalerSpec{}, hpav2.HorizontalPodAutoscalerSpec{}, []string{"SelectionStrategy"}},
		{autoscalingv2.HorizontalPodAutoscalerBehavior{}, hpav2.HorizontalPodAutoscalerBehavior{}, []string{"SyncPeriodSeconds"}},
		{autoscalingv2.HorizontalPodAutoscalerStatus{}, hpav2.HorizontalPodAutoscalerStatus{}, []string{"LastScaleDecision", "RecentRescales", "RecentInterventions"}},
	} {
		want, _ := wireFields(reflect.TypeOf(tc.stock))
		got, added := wireFields(reflect.TypeOf(tc.ours))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%T has drifted (-stock +ours):\n%s", tc.ours, diff)
		}
		if diff := cmp.Diff(tc.added, added); diff != "" {
			t.Errorf("the added fields of %T (-want +got):\n%s", tc.ours, diff)
		}
	}
}
