package live

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

func (n *Namespace) target(ctx context.Context, a *Autoscaler) (observe.Target, error) {
	return n.targets.get(a, func() (observe.Target, error) {
		scale, err := a.Settings.Claim.FindScale(n.mapper, func(kind *observe.Kind) (*observe.Scale, error) {
			return n.scale(ctx, kind, a.Spec.ScaleTargetRef.Name)
		})
		if err != nil {
			return observe.Target{}, err
		}
		return observe.NewTarget(scale), nil
	})
}

// missing reports whether an error says that the target does not exist, which the manager would find too.
func missing(a *Autoscaler, err error) bool {
	_, malformed := schema.ParseGroupVersion(a.Spec.ScaleTargetRef.APIVersion)
	return malformed != nil || apierrors.IsNotFound(err) || meta.IsNoMatchError(err)
}

// scale reads the subresource of a custom target, and of a built-in one that may not be listed.
func (n *Namespace) scale(ctx context.Context, kind *observe.Kind, name string) (*observe.Scale, error) {
	if kind.Shape != observe.AnyChain {
		switch scales, err := n.listWorkloads(ctx, kind); {
		case err == nil && scales[name] == nil:
			return nil, apierrors.NewNotFound(kind.Resource, name)
		case !apierrors.IsForbidden(err):
			return scales[name], err
		}
	}
	return observe.ReadScale(ctx, n.scales.Scales(n.name), kind, name)
}

func (n *Namespace) listWorkloads(ctx context.Context, kind *observe.Kind) (map[string]*observe.Scale, error) {
	return n.workloads.get(kind, func() (map[string]*observe.Scale, error) {
		scales, apps := map[string]*observe.Scale{}, n.kube.AppsV1()
		add := func(workload runtime.Object) {
			scale := observe.FromWorkload(workload)
			scales[scale.Name] = scale
		}
		switch kind {
		case observe.Deployment:
			return scales, each(ctx, apps.Deployments(n.name).List, "", add)
		case observe.StatefulSet:
			return scales, each(ctx, apps.StatefulSets(n.name).List, "", add)
		case observe.ReplicaSet:
			return scales, each(ctx, apps.ReplicaSets(n.name).List, "", add)
		default:
			return scales, each(ctx, n.kube.CoreV1().ReplicationControllers(n.name).List, "", add)
		}
	})
}

// listOwners returns the references of each object of a kind. No target can own one of a cluster-scoped kind.
func (n *Namespace) listOwners(ctx context.Context, kind schema.GroupKind) (map[types.UID][]observe.Ref, error) {
	return n.owners.get(kind, func() (map[types.UID][]observe.Ref, error) {
		mapping, err := n.mapper.RESTMapping(kind)
		switch {
		case meta.IsNoMatchError(err):
			return nil, nil
		case err != nil:
			return nil, err
		case mapping.Scope.Name() != meta.RESTScopeNameNamespace:
			return nil, nil
		}
		refs := map[types.UID][]observe.Ref{}
		return refs, each(ctx, n.metadata.Resource(mapping.Resource).Namespace(n.name).List, "", func(owner metav1.Object) {
			refs[owner.GetUID()] = observe.Refs(owner.GetOwnerReferences())
		})
	})
}
