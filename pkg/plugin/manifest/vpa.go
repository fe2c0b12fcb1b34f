package manifest

import (
	"encoding/json"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// VPAResource is that of the VerticalPodAutoscaler.
var VPAResource = schema.GroupVersionResource{Group: "autoscaling.k8s.io", Version: "v1", Resource: "verticalpodautoscalers"}

// VPA is the part of a VerticalPodAutoscaler that says which requests it changes.
type VPA struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		TargetRef    autoscalingv2.CrossVersionObjectReference `json:"targetRef"`
		UpdatePolicy struct {
			UpdateMode string `json:"updateMode"`
		} `json:"updatePolicy"`
		ResourcePolicy struct {
			ContainerPolicies []containerPolicy `json:"containerPolicies"`
		} `json:"resourcePolicy"`
	} `json:"spec"`
}

type containerPolicy struct {
	ContainerName string `json:"containerName"`
	Mode          string `json:"mode"`
	// ControlledResources is nil for CPU and memory.
	ControlledResources []string `json:"controlledResources"`
}

// Changes reports whether the VPA sets a container's request of a resource in the pods of a target.
func (v *VPA) Changes(target observe.Key, container, resource string) bool {
	if observe.KeyOf(v.Namespace, v.Spec.TargetRef) != target || v.Spec.UpdatePolicy.UpdateMode == "Off" {
		return false
	}
	var policy containerPolicy
	for _, p := range v.Spec.ResourcePolicy.ContainerPolicies {
		if p.ContainerName == container || p.ContainerName == "*" && policy.ContainerName == "" {
			policy = p
		}
	}
	return policy.Mode != "Off" && (policy.ControlledResources == nil || slices.Contains(policy.ControlledResources, resource))
}

func (s *Set) addVPA(src source) error {
	vpa := &VPA{}
	err := json.Unmarshal(src.data, vpa)
	vpa.Namespace = src.namespace
	s.VPAs = append(s.VPAs, vpa)
	return err
}
