package v2

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/conversion"
	stockv2 "k8s.io/kubernetes/pkg/apis/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

func toInternal(in *hpav2.HorizontalPodAutoscaler, out *autoscaling.HorizontalPodAutoscaler, s conversion.Scope) error {
	if err := stockv2.Convert_v2_HorizontalPodAutoscaler_To_autoscaling_HorizontalPodAutoscaler(stockPart(in), &out.HorizontalPodAutoscaler, s); err != nil {
		return err
	}
	out.Annotations = autoscaling.WithoutFieldAnnotations(out.Annotations)
	out.DiscardedAnnotations = missingKeys(in.Annotations, out.Annotations)
	out.AddedSpec = addedSpec(in)
	out.AddedStatus = autoscaling.AddedStatus{
		LastScaleDecision: in.Status.LastScaleDecision, RecentRescales: in.Status.RecentRescales, RecentInterventions: in.Status.RecentInterventions,
	}
	return nil
}

func fromInternal(in *autoscaling.HorizontalPodAutoscaler, out *hpav2.HorizontalPodAutoscaler, s conversion.Scope) error {
	var base autoscalingv2.HorizontalPodAutoscaler
	if err := stockv2.Convert_autoscaling_HorizontalPodAutoscaler_To_v2_HorizontalPodAutoscaler(&in.HorizontalPodAutoscaler, &base, s); err != nil {
		return err
	}
	out.ObjectMeta = base.ObjectMeta
	out.Annotations = autoscaling.WithoutFieldAnnotations(out.Annotations)
	out.Spec = joinSpec(base.Spec, in.AddedSpec)
	out.Status = joinStatus(base.Status, in.AddedStatus)
	return nil
}

func listToInternal(in *hpav2.HorizontalPodAutoscalerList, out *autoscaling.HorizontalPodAutoscalerList, s conversion.Scope) error {
	out.ListMeta = in.ListMeta
	return autoscaling.ConvertItems(in.Items, &out.Items, s, toInternal)
}

func listFromInternal(in *autoscaling.HorizontalPodAutoscalerList, out *hpav2.HorizontalPodAutoscalerList, s conversion.Scope) error {
	out.ListMeta = in.ListMeta
	return autoscaling.ConvertItems(in.Items, &out.Items, s, fromInternal)
}

func missingKeys(before, after map[string]string) []string {
	var missing []string
	for key := range before {
		if _, found := after[key]; !found {
			missing = append(missing, key)
		}
	}
	slices.Sort(missing)
	return missing
}

// stockPart shares memory with its argument.
func stockPart(in *hpav2.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscaler {
	out := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: in.ObjectMeta,
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: in.Spec.ScaleTargetRef,
			MinReplicas:    in.Spec.MinReplicas,
			MaxReplicas:    in.Spec.MaxReplicas,
			Metrics:        in.Spec.Metrics,
		},
		Status: autoscalingv2.HorizontalPodAutoscalerStatus{
			ObservedGeneration: in.Status.ObservedGeneration,
			LastScaleTime:      in.Status.LastScaleTime,
			CurrentReplicas:    in.Status.CurrentReplicas,
			DesiredReplicas:    in.Status.DesiredReplicas,
			CurrentMetrics:     in.Status.CurrentMetrics,
			Conditions:         in.Status.Conditions,
		},
	}
	if b := in.Spec.Behavior; b != nil {
		out.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: b.ScaleUp, ScaleDown: b.ScaleDown}
	}
	return out
}

func addedSpec(in *hpav2.HorizontalPodAutoscaler) autoscaling.AddedSpec {
	added := autoscaling.AddedSpec{SelectionStrategy: in.Spec.SelectionStrategy}
	if in.Spec.Behavior != nil {
		added.SyncPeriodSeconds = in.Spec.Behavior.SyncPeriodSeconds
	}
	return added
}

func joinSpec(base autoscalingv2.HorizontalPodAutoscalerSpec, added autoscaling.AddedSpec) hpav2.HorizontalPodAutoscalerSpec {
	spec := hpav2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef:    base.ScaleTargetRef,
		MinReplicas:       base.MinReplicas,
		MaxReplicas:       base.MaxReplicas,
		Metrics:           base.Metrics,
		SelectionStrategy: added.SelectionStrategy,
	}
	if base.Behavior != nil || added.SyncPeriodSeconds != nil {
		spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{SyncPeriodSeconds: added.SyncPeriodSeconds}
	}
	if base.Behavior != nil {
		spec.Behavior.ScaleUp, spec.Behavior.ScaleDown = base.Behavior.ScaleUp, base.Behavior.ScaleDown
	}
	return spec
}

func joinStatus(base autoscalingv2.HorizontalPodAutoscalerStatus, added autoscaling.AddedStatus) hpav2.HorizontalPodAutoscalerStatus {
	return hpav2.HorizontalPodAutoscalerStatus{
		ObservedGeneration:  base.ObservedGeneration,
		LastScaleTime:       base.LastScaleTime,
		CurrentReplicas:     base.CurrentReplicas,
		DesiredReplicas:     base.DesiredReplicas,
		CurrentMetrics:      base.CurrentMetrics,
		Conditions:          base.Conditions,
		LastScaleDecision:   added.LastScaleDecision,
		RecentRescales:      added.RecentRescales,
		RecentInterventions: added.RecentInterventions,
	}
}
