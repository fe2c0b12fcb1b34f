package live

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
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

// missing reports whether an error says that the target or its count does not exist, which the manager would find too.
func missing(a *Autoscaler, err error) bool {
	_, malformed := schema.ParseGroupVersion(a.Spec.ScaleTargetRef.APIVersion)
	// The API server has only a text for a custom target without its count.
	lacksCount := strings.Contains(err.Error(), "the spec replicas field")
	return malformed != nil || apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || lacksCount
}

// scale reads the subresource of a target that no list has the answer for.
func (n *Namespace) scale(ctx context.Context, kind *observe.Kind, name string) (*observe.Scale, error) {
	if kind.Shape == observe.AnyChain {
		switch scales, err := n.listCustomScales(ctx, kind.Resource); {
		case err != nil:
		case scales[name] == nil:
			return nil, apierrors.NewNotFound(kind.Resource, name)
		case scales[name].Kind != nil:
			return scales[name], nil
		}
	} else {
		switch workloads, err := n.listWorkloads(ctx, kind); {
		case err == nil && workloads[name] == nil:
			return nil, apierrors.NewNotFound(kind.Resource, name)
		case !apierrors.IsForbidden(err):
			return observe.FromWorkload(workloads[name]), err
		}
	}
	return observe.ReadScale(ctx, n.scales.Scales(n.name), kind, name)
}

// workload returns the object that a scale was made from, or nil if the scale was read.
func (n *Namespace) workload(ctx context.Context, scale *observe.Scale) runtime.Object {
	if scale == nil || scale.Kind.Shape == observe.AnyChain {
		return nil
	}
	workloads, _ := n.listWorkloads(ctx, scale.Kind)
	return workloads[scale.Name]
}

func (n *Namespace) listWorkloads(ctx context.Context, kind *observe.Kind) (map[string]runtime.Object, error) {
	return n.workloads.get(kind, func() (map[string]runtime.Object, error) {
		workloads, err := listed(n, kind.Resource.String(), func(namespace string, keep func(string, workload)) error {
			return n.eachWorkload(ctx, namespace, kind, func(w workload) {
				trimWorkload(w)
				keep(w.GetNamespace(), w)
			})
		})
		byName := make(map[string]runtime.Object, len(workloads))
		for _, w := range workloads {
			byName[w.GetName()] = w
		}
		return byName, err
	})
}

// workload is an object of a built-in kind of target.
type workload interface {
	metav1.Object
	runtime.Object
}

func (c *Cluster) eachWorkload(ctx context.Context, namespace string, kind *observe.Kind, visit func(workload)) error {
	apps := c.kube.AppsV1()
	switch kind {
	case observe.Deployment:
		return each(ctx, apps.Deployments(namespace).List, "", visit)
	case observe.StatefulSet:
		return each(ctx, apps.StatefulSets(namespace).List, "", visit)
	case observe.ReplicaSet:
		return each(ctx, apps.ReplicaSets(namespace).List, "", visit)
	default:
		return each(ctx, c.kube.CoreV1().ReplicationControllers(namespace).List, "", visit)
	}
}

func trimWorkload(w workload) {
	w.SetManagedFields(nil)
	delete(w.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	switch w := w.(type) {
	case *appsv1.Deployment:
		w.Spec.Template = corev1.PodTemplateSpec{}
	case *appsv1.StatefulSet:
		w.Spec.Template = corev1.PodTemplateSpec{}
	case *appsv1.ReplicaSet:
		w.Spec.Template = corev1.PodTemplateSpec{}
	case *corev1.ReplicationController:
		w.Spec.Template = nil
	}
}

// owner is an object between a pod and a target.
type owner struct {
	uid  types.UID
	refs []observe.Ref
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
		owners, err := listed(n, "metadata of "+kind.String(), func(namespace string, keep func(string, owner)) error {
			return each(ctx, n.metadata.Resource(mapping.Resource).Namespace(namespace).List, "", func(o metav1.Object) {
				keep(o.GetNamespace(), owner{o.GetUID(), observe.Refs(o.GetOwnerReferences())})
			})
		})
		refs := make(map[types.UID][]observe.Ref, len(owners))
		for _, o := range owners {
			refs[o.uid] = o.refs
		}
		return refs, err
	})
}
