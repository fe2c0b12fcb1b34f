package describe

import (
	"context"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	stock "k8s.io/kubectl/pkg/describe"

	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

// customDescriber describes an HPA of the custom kind as it would a native one.
type customDescriber struct {
	// generic is stock's describer for any custom resource.
	generic stock.ResourceDescriber
	hpas    hpaclient.HorizontalPodAutoscalersGetter
	events  coreclient.EventsGetter
}

func newCustomDescriber(generic stock.ResourceDescriber, config *rest.Config) (stock.ResourceDescriber, error) {
	hpas, err := customkind.NewClient(config)
	if err != nil {
		return nil, err
	}
	events, err := coreclient.NewForConfig(config)
	return &customDescriber{generic: generic, hpas: hpas, events: events}, err
}

func (d *customDescriber) Describe(namespace, name string, settings stock.DescriberSettings) (string, error) {
	ctx := context.Background()
	hpa, err := d.hpas.HorizontalPodAutoscalers(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	if scaling.InvalidCause(hpa) != "" {
		// Only the raw fields show what is wrong.
		return d.generic.Describe(namespace, name, settings)
	}
	var events *corev1.EventList
	if settings.ShowEvents {
		about := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("involvedObject.uid", string(hpa.UID)).String()}
		// As in stock, events that cannot be read are left out.
		if list, err := d.events.Events(namespace).List(ctx, about); err == nil {
			events = list
		}
	}

	// Stock's type has the same encoding, less the added fields.
	encoded, err := hpa.Marshal()
	if err != nil {
		return "", err
	}
	native := &autoscalingv2.HorizontalPodAutoscaler{}
	if err := native.Unmarshal(encoded); err != nil {
		return "", err
	}
	text, err := stock.DefaultObjectDescriber.DescribeObject(native, events, &stock.HorizontalPodAutoscalerDescriber{})
	return withSection(text, hpa, time.Now()), err
}
