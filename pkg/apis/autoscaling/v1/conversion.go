package v1

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/conversion"
	stockv1 "k8s.io/kubernetes/pkg/apis/autoscaling/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

func toInternal(in *autoscalingv1.HorizontalPodAutoscaler, out *autoscaling.HorizontalPodAutoscaler, s conversion.Scope) error {
	// Mutating admission converts into the object that it was given, and stock's conversion would add to its metrics.
	*out = autoscaling.HorizontalPodAutoscaler{}
	if err := stockv1.Convert_v1_HorizontalPodAutoscaler_To_autoscaling_HorizontalPodAutoscaler(in, &out.HorizontalPodAutoscaler, s); err != nil {
		return err
	}
	out.Annotations = autoscaling.WithoutFieldAnnotations(out.Annotations)
	return readFields(in.Annotations, out)
}

func fromInternal(in *autoscaling.HorizontalPodAutoscaler, out *autoscalingv1.HorizontalPodAutoscaler, s conversion.Scope) error {
	if err := stockv1.Convert_autoscaling_HorizontalPodAutoscaler_To_v1_HorizontalPodAutoscaler(&in.HorizontalPodAutoscaler, out, s); err != nil {
		return err
	}
	out.Annotations = autoscaling.WithoutFieldAnnotations(out.Annotations)
	fields, err := fieldAnnotations(in)
	if len(fields) > 0 {
		maps.Copy(fields, out.Annotations)
		out.Annotations = fields
	}
	return err
}

func listToInternal(in *autoscalingv1.HorizontalPodAutoscalerList, out *autoscaling.HorizontalPodAutoscalerList, s conversion.Scope) error {
	out.ListMeta = in.ListMeta
	return autoscaling.ConvertItems(in.Items, &out.Items, s, toInternal)
}

func listFromInternal(in *autoscaling.HorizontalPodAutoscalerList, out *autoscalingv1.HorizontalPodAutoscalerList, s conversion.Scope) error {
	out.ListMeta = in.ListMeta
	return autoscaling.ConvertItems(in.Items, &out.Items, s, fromInternal)
}

func fieldAnnotations(hpa *autoscaling.HorizontalPodAutoscaler) (map[string]string, error) {
	annotations := map[string]string{}
	if strategy := hpa.AddedSpec.SelectionStrategy; strategy != nil {
		annotations[autoscaling.SelectionStrategyAnnotation] = string(*strategy)
	}
	if period := hpa.AddedSpec.SyncPeriodSeconds; period != nil {
		annotations[autoscaling.SyncPeriodAnnotation] = strconv.Itoa(int(*period))
	}
	var err error
	if decision := hpa.AddedStatus.LastScaleDecision; decision != nil {
		err = writeJSON(annotations, autoscaling.LastScaleDecisionAnnotation, decision)
	}
	if rescales := hpa.AddedStatus.RecentRescales; len(rescales) > 0 {
		err = errors.Join(err, writeJSON(annotations, autoscaling.RecentRescalesAnnotation, rescales))
	}
	if interventions := hpa.AddedStatus.RecentInterventions; len(interventions) > 0 {
		err = errors.Join(err, writeJSON(annotations, autoscaling.RecentInterventionsAnnotation, interventions))
	}
	return annotations, err
}

func writeJSON[T any](annotations map[string]string, key string, value T) error {
	text, err := json.Marshal(value)
	annotations[key] = string(text)
	return err
}

// readFields refuses a value of the wrong type here rather than in validation: apply and admission
// convert through v2, which has no place for it, so it would be lost in silence.
func readFields(annotations map[string]string, hpa *autoscaling.HorizontalPodAutoscaler) error {
	if text, found := annotations[autoscaling.SelectionStrategyAnnotation]; found {
		hpa.AddedSpec.SelectionStrategy = new(hpav2.SelectionStrategy(text))
	}
	if text, found := annotations[autoscaling.SyncPeriodAnnotation]; found {
		period, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return apierrors.NewBadRequest(fmt.Sprintf("annotation %s must be a whole number of seconds from %d to %d, not %.32q",
				autoscaling.SyncPeriodAnnotation, hpav2.MinSyncPeriodSeconds, hpav2.MaxSyncPeriodSeconds, text))
		}
		hpa.AddedSpec.SyncPeriodSeconds = new(int32(period))
	}
	if err := readJSON(annotations, autoscaling.LastScaleDecisionAnnotation, "a scale decision", &hpa.AddedStatus.LastScaleDecision); err != nil {
		return err
	}
	if err := readJSON(annotations, autoscaling.RecentRescalesAnnotation, "a list of rescales", &hpa.AddedStatus.RecentRescales); err != nil {
		return err
	}
	return readJSON(annotations, autoscaling.RecentInterventionsAnnotation, "a list of interventions", &hpa.AddedStatus.RecentInterventions)
}

func readJSON[T any](annotations map[string]string, key, what string, value *T) error {
	if text, found := annotations[key]; found {
		if err := json.Unmarshal([]byte(text), value); err != nil {
			return apierrors.NewBadRequest(fmt.Sprintf("annotation %s must be %s in JSON: %.256s", key, what, err))
		}
	}
	return nil
}
