package adapter

import (
	"context"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/scale"

	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// guardedScales writes no count to the target of a native HPA. It asks the API server before each write,
// because a watch can be behind, and a count may have been decided before the native HPA came.
type guardedScales struct {
	next    scale.ScalesGetter
	natives hpaclient.HorizontalPodAutoscalersGetter
	mapper  observe.Mapper
}

func (g guardedScales) Scales(namespace string) scale.ScaleInterface {
	return guardedNamespace{g.next.Scales(namespace), g.natives.HorizontalPodAutoscalers(namespace), g.mapper}
}

type guardedNamespace struct {
	scale.ScaleInterface
	natives hpaclient.HorizontalPodAutoscalerInterface
	mapper  observe.Mapper
}

func (g guardedNamespace) Update(ctx context.Context, resource schema.GroupResource, sent *autoscalingv1.Scale, options metav1.UpdateOptions) (*autoscalingv1.Scale, error) {
	if err := g.checkNoNative(ctx, resource, sent.Name); err != nil {
		// A status of the 400 class tells the controller that nothing was written.
		return nil, apierrors.NewForbidden(resource, sent.Name, err)
	}
	return g.ScaleInterface.Update(ctx, resource, sent, options)
}

func (g guardedNamespace) checkNoNative(ctx context.Context, resource schema.GroupResource, name string) error {
	all, err := g.natives.List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("cannot tell whether a native HPA has it: %w", err)
	}
	for i := range all.Items {
		native := trim(&all.Items[i])
		if native.target.Name != name || native.target.Kind.Group != resource.Group {
			continue
		}
		kind, err := g.mapper.KindFor(resource.WithVersion(""))
		if err != nil {
			return fmt.Errorf("cannot tell whether the native HPA %s has it: %w", native.Name, err)
		}
		if observe.Lower(kind.GroupKind()) == native.target.Kind {
			return fmt.Errorf("the native HPA %s has it too", native.Name)
		}
	}
	return nil
}
