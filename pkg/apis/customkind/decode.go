package customkind

import (
	"encoding/json"
	"maps"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/safejson"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
	registry "github.com/kube-hpa/kube-hpa/pkg/apiserver/registry/autoscaling/horizontalpodautoscaler"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

// undecoded is a stored object. The schema cannot rule out that its spec or its status fails to decode.
type undecoded struct {
	Metadata     metav1.ObjectMeta
	Spec, Status json.RawMessage
}

// status is the stored form of a status.
type status struct {
	hpav2.HorizontalPodAutoscalerStatus
	Columns map[string]string `json:"columns,omitempty"`
}

// decode never fails, so that one object cannot break a list or a watch. It marks an invalid spec as such.
func (u *undecoded) decode() *hpav2.HorizontalPodAutoscaler {
	hpa := &hpav2.HorizontalPodAutoscaler{ObjectMeta: u.Metadata}
	hpa.SetGroupVersionKind(GroupVersion.WithKind(Kind))
	if u.Spec == nil {
		// This is the bookmark of a watch.
		return hpa
	}
	var err error
	if hpa.Spec, err = decodeSpec(u.Spec); err != nil {
		hpa.Spec = targetAndBounds(u.Spec)
		scaling.MarkInvalid(hpa, err)
	}

	var stored status
	if safejson.Unmarshal(u.Status, &stored) != nil {
		// The next sync writes a new one.
		return hpa
	}
	hpa.Status = stored.HorizontalPodAutoscalerStatus
	if !maps.Equal(stored.Columns, columnsOf(hpa)) {
		// An annotation can change a column and nothing else. This makes the next sync write the status.
		hpa.Status.ObservedGeneration = nil
	}
	return hpa
}

// decodeSpec gives the spec its defaults, and refuses what the API server would refuse in the native kind.
// It leaves the annotations to the controller, which reports a bad one and goes on.
func decodeSpec(data []byte) (hpav2.HorizontalPodAutoscalerSpec, error) {
	hpa := &hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: "any"}}
	if err := safejson.Unmarshal(data, &hpa.Spec); err != nil {
		return hpa.Spec, err
	}
	found, err := registry.Check(hpa)
	if err != nil {
		return hpa.Spec, err
	}
	install.Scheme.Default(hpa)
	return hpa.Spec, found.Errors.ToAggregate()
}

// targetAndBounds returns the part of a spec that has no quantity, as far as it can be read.
func targetAndBounds(data []byte) hpav2.HorizontalPodAutoscalerSpec {
	var part struct {
		ScaleTargetRef autoscalingv2.CrossVersionObjectReference
		MinReplicas    *int32
		MaxReplicas    int32
	}
	_ = json.Unmarshal(data, &part)
	return hpav2.HorizontalPodAutoscalerSpec{ScaleTargetRef: part.ScaleTargetRef, MinReplicas: part.MinReplicas, MaxReplicas: part.MaxReplicas}
}
