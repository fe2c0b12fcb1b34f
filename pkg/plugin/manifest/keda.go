package manifest

import (
	"cmp"
	"encoding/json"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var scaledObjectKind = schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}

// ScaledObject is the HPA that KEDA makes for one of its ScaledObjects.
type ScaledObject struct {
	Namespace, HPA string
	Target         autoscalingv2.CrossVersionObjectReference
	// CountsPods is set if a trigger measures the pods themselves.
	CountsPods bool
}

func (s *Set) addScaledObject(src source) error {
	var object struct {
		Spec struct {
			ScaleTargetRef autoscalingv2.CrossVersionObjectReference
			Triggers       []struct{ Type string }
			Advanced       struct {
				HorizontalPodAutoscalerConfig struct{ Name string }
			}
		}
	}
	if err := json.Unmarshal(src.data, &object); err != nil {
		return err
	}
	scaled := &ScaledObject{
		Namespace: src.namespace,
		HPA:       cmp.Or(object.Spec.Advanced.HorizontalPodAutoscalerConfig.Name, "keda-hpa-"+src.name),
		Target:    object.Spec.ScaleTargetRef,
	}
	scaled.Target.APIVersion = cmp.Or(scaled.Target.APIVersion, "apps/v1")
	scaled.Target.Kind = cmp.Or(scaled.Target.Kind, "Deployment")
	for _, trigger := range object.Spec.Triggers {
		if trigger.Type == "cpu" || trigger.Type == "memory" {
			scaled.CountsPods = true
		}
	}
	s.ScaledObjects = append(s.ScaledObjects, scaled)
	return nil
}
