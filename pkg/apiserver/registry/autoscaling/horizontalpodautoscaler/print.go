package horizontalpodautoscaler

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
)

var sharedTableConvertor = sync.OnceValue(newTableConvertor)

// Table returns what the API server would send to kubectl get for an HPA, and needs no server. Its metrics must be valid.
func Table(hpa *hpav2.HorizontalPodAutoscaler) *metav1.Table {
	// Both steps fail only for an object of another type.
	internal := &autoscaling.HorizontalPodAutoscaler{}
	utilruntime.Must(install.Scheme.Convert(hpa, internal, nil))
	table, err := sharedTableConvertor().ConvertToTable(context.Background(), internal, nil)
	utilruntime.Must(err)
	return table
}
