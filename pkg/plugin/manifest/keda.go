package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/safejson"
)

var scaledObjectKind = schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}

// kedaMaxReplicas is the default of maxReplicaCount.
const kedaMaxReplicas = 100

type scaledObject struct {
	Metadata struct{ Annotations map[string]string }
	Spec     struct {
		ScaleTargetRef  autoscalingv2.CrossVersionObjectReference
		MinReplicaCount int32
		MaxReplicaCount *int32
		Triggers        []trigger
		Advanced        struct {
			HorizontalPodAutoscalerConfig struct {
				Name     string
				Behavior *hpav2.HorizontalPodAutoscalerBehavior
			}
		}
	}
}

type trigger struct {
	Type, MetricType string
	Metadata         struct {
		Type, ContainerName string
		Value               json.RawMessage
	}
}

// addScaledObject adds the HPA that KEDA makes for it, which gets its annotations.
func (s *Set) addScaledObject(src source) error {
	var object scaledObject
	if err := safejson.Unmarshal(src.data, &object); err != nil {
		return err
	}
	spec, config := &object.Spec, &object.Spec.Advanced.HorizontalPodAutoscalerConfig
	src.name, src.TypeMeta = cmp.Or(config.Name, "keda-hpa-"+src.name), metav1.TypeMeta{APIVersion: hpav2.SchemeGroupVersion.String(), Kind: hpaKind}
	hpa := hpav2.HorizontalPodAutoscaler{TypeMeta: src.TypeMeta, ObjectMeta: metav1.ObjectMeta{Name: src.name, Annotations: object.Metadata.Annotations}}
	target := spec.ScaleTargetRef
	target.APIVersion, target.Kind = cmp.Or(target.APIVersion, "apps/v1"), cmp.Or(target.Kind, "Deployment")
	hpa.Spec = hpav2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: target, MinReplicas: new(max(1, spec.MinReplicaCount)), MaxReplicas: ptr.Deref(spec.MaxReplicaCount, kedaMaxReplicas), Behavior: config.Behavior,
	}
	for i, t := range spec.Triggers {
		hpa.Spec.Metrics = append(hpa.Spec.Metrics, t.metric(i))
	}
	var err error
	src.data, err = json.Marshal(hpa)
	s.ScaledObjects = append(s.ScaledObjects, decodeHPA(src))
	return err
}

// metric has the trigger's own target only if that is a utilization, since no finding depends on the others.
func (t trigger) metric(index int) autoscalingv2.MetricSpec {
	target := autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: resource.NewQuantity(1, resource.DecimalSI)}
	if t.Type != string(corev1.ResourceCPU) && t.Type != string(corev1.ResourceMemory) {
		id := autoscalingv2.MetricIdentifier{Name: fmt.Sprintf("s%d-%s", index, t.Type)}
		return autoscalingv2.MetricSpec{Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricSource{Metric: id, Target: target}}
	}
	if cmp.Or(t.MetricType, t.Metadata.Type) == string(autoscalingv2.UtilizationMetricType) {
		// What is no number becomes 0, which validation names.
		percent, _ := strconv.ParseInt(strings.Trim(string(t.Metadata.Value), `"`), 10, 32)
		target = autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(percent))}
	}
	name := corev1.ResourceName(t.Type)
	if container := t.Metadata.ContainerName; container != "" {
		source := &autoscalingv2.ContainerResourceMetricSource{Name: name, Container: container, Target: target}
		return autoscalingv2.MetricSpec{Type: autoscalingv2.ContainerResourceMetricSourceType, ContainerResource: source}
	}
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{Name: name, Target: target}}
}
