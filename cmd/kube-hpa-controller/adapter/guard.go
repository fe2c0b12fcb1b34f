package adapter

import (
	"context"
	"fmt"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/scale"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/natives"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/takeover"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// guardedScales writes no count to a target that stock has. It asks the API server before each write,
// because a watch can be behind, and a count may have been decided before stock came.
type guardedScales struct {
	next scale.ScalesGetter
	*Adapter
}

func (g guardedScales) Scales(namespace string) scale.ScaleInterface {
	return guardedNamespace{g.next.Scales(namespace), g.Adapter, namespace}
}

type guardedNamespace struct {
	scale.ScaleInterface
	adapter   *Adapter
	namespace string
}

func (g guardedNamespace) Update(ctx context.Context, resource schema.GroupResource, sent *autoscalingv1.Scale, options metav1.UpdateOptions) (*autoscalingv1.Scale, error) {
	if err := g.check(ctx, resource, sent.Name); err != nil {
		// A status of the 400 class tells the controller that nothing was written.
		return nil, apierrors.NewForbidden(resource, sent.Name, err)
	}
	return g.ScaleInterface.Update(ctx, resource, sent, options)
}

func (g guardedNamespace) check(ctx context.Context, resource schema.GroupResource, name string) error {
	kind, err := g.adapter.Terms.KindOf(resource)
	if err != nil {
		return fmt.Errorf("cannot tell whether a native HPA has it: %w", err)
	}
	target := observe.Key{Namespace: g.namespace, Name: name, Kind: kind}
	known := g.adapter.Natives.OnTarget(target)
	if i := slices.IndexFunc(known, (*natives.HPA).IsOurs); i >= 0 {
		return takeover.Confirm(ctx, g.adapter.Native, known[i])
	}
	all, err := g.adapter.Native.HorizontalPodAutoscalers(g.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("cannot tell whether a native HPA has it: %w", err)
	}
	hasTarget := func(hpa hpav2.HorizontalPodAutoscaler) bool {
		return observe.KeyOf(g.namespace, hpa.Spec.ScaleTargetRef) == target
	}
	if i := slices.IndexFunc(all.Items, hasTarget); i >= 0 {
		return fmt.Errorf("the native HPA %s has it too", all.Items[i].Name)
	}
	return nil
}
