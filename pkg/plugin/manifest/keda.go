package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/safejson"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

var scaledObjectKind = schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}

const (
	// kedaMaxReplicas is the default of maxReplicaCount.
	kedaMaxReplicas = 100
	// kedaLabel is in the selector of each metric that KEDA serves.
	kedaLabel         = "scaledobject.keda.sh/name"
	prometheusTrigger = "prometheus"
)

// ScaledObject is what KEDA makes an HPA from.
type ScaledObject struct {
	Name    string
	written scaledObject
	// hpa is that HPA, as JSON.
	hpa []byte
}

type scaledObject struct {
	Metadata struct{ Annotations map[string]string }
	Spec     struct {
		ScaleTargetRef  autoscalingv2.CrossVersionObjectReference
		MinReplicaCount int32
		MaxReplicaCount *int32
		Triggers        []trigger
		Advanced        struct {
			ScalingModifiers              struct{ Formula string }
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
		Type, ContainerName, Query string
		Value, Threshold           json.RawMessage
	}
}

// addScaledObject adds the HPA that KEDA makes for it, which gets its annotations.
func (s *Set) addScaledObject(src source) error {
	var object scaledObject
	if err := safejson.Unmarshal(src.data, &object); err != nil {
		return err
	}
	spec, config := &object.Spec, &object.Spec.Advanced.HorizontalPodAutoscalerConfig
	name := src.name
	src.name, src.TypeMeta = cmp.Or(config.Name, "keda-hpa-"+src.name), metav1.TypeMeta{APIVersion: hpav2.SchemeGroupVersion.String(), Kind: hpaKind}
	hpa := hpav2.HorizontalPodAutoscaler{TypeMeta: src.TypeMeta, ObjectMeta: metav1.ObjectMeta{Name: src.name, Annotations: object.Metadata.Annotations}}
	target := spec.ScaleTargetRef
	target.APIVersion, target.Kind = cmp.Or(target.APIVersion, "apps/v1"), cmp.Or(target.Kind, "Deployment")
	hpa.Spec = hpav2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: target, MinReplicas: new(max(1, spec.MinReplicaCount)), MaxReplicas: ptr.Deref(spec.MaxReplicaCount, kedaMaxReplicas), Behavior: config.Behavior,
	}
	for i, t := range spec.Triggers {
		hpa.Spec.Metrics = append(hpa.Spec.Metrics, t.metric(name, i))
	}
	var err error
	src.data, err = json.Marshal(hpa)
	made := decodeHPA(src)
	made.ScaledObject = &ScaledObject{name, object, src.data}
	s.ScaledObjects = append(s.ScaledObjects, made)
	return err
}

func (t trigger) isResource() bool {
	return t.Type == string(corev1.ResourceCPU) || t.Type == string(corev1.ResourceMemory)
}

// target is a stand-in, and not known, unless the trigger is of a resource or of Prometheus. Each other type has a field of its own.
func (t trigger) target() (target autoscalingv2.MetricTarget, known bool) {
	written := t.Metadata.Threshold
	if t.isResource() {
		written = t.Metadata.Value
	}
	text, kind := strings.Trim(string(written), `"`), autoscalingv2.MetricTargetType(cmp.Or(t.MetricType, t.Metadata.Type))
	if t.isResource() && kind == autoscalingv2.UtilizationMetricType {
		// What is no number becomes 0, which validation names.
		percent, _ := strconv.ParseInt(text, 10, 32)
		return autoscalingv2.MetricTarget{Type: kind, AverageUtilization: new(int32(percent))}, true
	}
	amount := &resource.Quantity{}
	known = (t.isResource() || t.Type == prometheusTrigger) && safejson.Unmarshal(written, amount) == nil && amount.Sign() > 0
	switch {
	case !known:
		amount = resource.NewQuantity(1, resource.DecimalSI)
	case kind == autoscalingv2.ValueMetricType && !t.isResource():
		return autoscalingv2.MetricTarget{Type: kind, Value: amount}, true
	}
	return autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: amount}, known
}

func (t trigger) metricName(index int) string { return fmt.Sprintf("s%d-%s", index, t.Type) }

func (t trigger) metric(scaledObject string, index int) autoscalingv2.MetricSpec {
	target, _ := t.target()
	if !t.isResource() {
		id := autoscalingv2.MetricIdentifier{Name: t.metricName(index), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{kedaLabel: scaledObject}}}
		return autoscalingv2.MetricSpec{Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricSource{Metric: id, Target: target}}
	}
	name := corev1.ResourceName(t.Type)
	if container := t.Metadata.ContainerName; container != "" {
		source := &autoscalingv2.ContainerResourceMetricSource{Name: name, Container: container, Target: target}
		return autoscalingv2.MetricSpec{Type: autoscalingv2.ContainerResourceMetricSourceType, ContainerResource: source}
	}
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{Name: name, Target: target}}
}

// AsKEDAMakesIt returns the manifest of a ScaledObject's valid HPA, and makes the ScaledObject its owner. It fails if a target is not known.
func (h *HPA) AsKEDAMakesIt() (*unstructured.Unstructured, error) {
	spec := &h.ScaledObject.written.Spec
	if spec.Advanced.ScalingModifiers.Formula != "" {
		return nil, errors.New("a formula combines its triggers")
	}
	for i, t := range spec.Triggers {
		if _, known := t.target(); !known {
			return nil, fmt.Errorf("the target of trigger %d, of the type %q, cannot be read", i+1, t.Type)
		}
	}
	h.Stored.OwnerReferences = []metav1.OwnerReference{{Kind: scaledObjectKind.Kind, Name: h.ScaledObject.Name, Controller: new(true)}}
	written := &unstructured.Unstructured{}
	return written, written.UnmarshalJSON(h.ScaledObject.hpa)
}

// ScaledObjectOf returns the name of the ScaledObject from which KEDA serves a metric.
func ScaledObjectOf(m *decision.Metric) (name string, found bool) {
	if m.Selector == nil {
		return "", false
	}
	return m.Selector.RequiresExactMatch(kedaLabel)
}

// TriggerQuery returns the query of the Prometheus trigger from which KEDA serves a metric.
func (s *Set) TriggerQuery(namespace, scaledObject, metric string) (string, error) {
	for _, h := range slices.Backward(s.ScaledObjects) {
		if h.Namespace != namespace || h.ScaledObject.Name != scaledObject {
			continue
		}
		for i, t := range h.ScaledObject.written.Spec.Triggers {
			// KEDA once ended the name with one that the user chose.
			if t.Type == prometheusTrigger && strings.HasPrefix(metric, t.metricName(i)) {
				return t.Metadata.Query, nil
			}
		}
		return "", fmt.Errorf("not from a Prometheus trigger of the ScaledObject %s", scaledObject)
	}
	return "", fmt.Errorf("no file has the ScaledObject %s", scaledObject)
}
