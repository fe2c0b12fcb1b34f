package autoscaling

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	stock "k8s.io/kubernetes/pkg/apis/autoscaling"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// HorizontalPodAutoscaler is stock's internal object with the added fields beside it,
// so that stock's functions can be called on the embedded part.
type HorizontalPodAutoscaler struct {
	stock.HorizontalPodAutoscaler

	AddedSpec   AddedSpec
	AddedStatus AddedStatus

	// DiscardedAnnotations are the keys of the v1 annotations that conversion from v2 dropped, in order.
	// They are there to be warned about, and are neither stored nor served.
	DiscardedAnnotations []string
}

// AddedSpec is the part of the spec that stock lacks.
type AddedSpec struct {
	SelectionStrategy *hpav2.SelectionStrategy
	SyncPeriodSeconds *int32
}

// AddedStatus is the part of the status that stock lacks.
type AddedStatus struct {
	LastScaleDecision   *hpav2.ScaleDecision
	RecentRescales      []hpav2.Rescale
	RecentInterventions []hpav2.Intervention
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// HorizontalPodAutoscalerList is the internal form of a list.
type HorizontalPodAutoscalerList struct {
	metav1.TypeMeta
	metav1.ListMeta

	Items []HorizontalPodAutoscaler
}
