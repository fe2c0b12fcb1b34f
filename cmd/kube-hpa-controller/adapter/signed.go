package adapter

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
)

// signedOnly hides an HPA that stock has taken back. A status write names its version and reads again after a conflict,
// so the controller only ever replaces a status that is signed. Only the webhook signs one of stock's.
type signedOnly struct {
	next hpaclient.HorizontalPodAutoscalersGetter
}

func (s signedOnly) HorizontalPodAutoscalers(namespace string) hpaclient.HorizontalPodAutoscalerInterface {
	return signedNamespace{s.next.HorizontalPodAutoscalers(namespace)}
}

type signedNamespace struct {
	hpaclient.HorizontalPodAutoscalerInterface
}

func (s signedNamespace) Get(ctx context.Context, name string, options metav1.GetOptions) (*hpav2.HorizontalPodAutoscaler, error) {
	hpa, err := s.HorizontalPodAutoscalerInterface.Get(ctx, name, options)
	if err == nil && served.StandingOf(&hpa.Status) != served.Signed {
		return nil, apierrors.NewNotFound(hpav2.SchemeGroupVersion.WithResource("horizontalpodautoscalers").GroupResource(), name)
	}
	return hpa, err
}
