package live

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Sibling returns another workload of the target's kind, or nil if there is none that can be read.
func (o *Observation) Sibling(ctx context.Context, name string) *observe.Scale {
	scale, _ := o.namespace.scale(ctx, o.Target.Scale.Kind, name)
	return scale
}

// TargetExists is for a target whose scale cannot be read. The API server answers for a kind
// without that subresource as it does for an object that does not exist. Built-in kinds of target all have one.
func (o *Observation) TargetExists(ctx context.Context) bool {
	n, ref := o.namespace, o.Spec.ScaleTargetRef
	if observe.BuiltinKinds[o.Settings.Claim.Target.Kind] != nil {
		return false
	}
	mapping, err := n.mapper.RESTMapping(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind())
	if err != nil {
		return false
	}
	_, err = n.metadata.Resource(mapping.Resource).Namespace(n.name).Get(ctx, ref.Name, metav1.GetOptions{})
	return err == nil
}

// VPAs returns the namespace's VerticalPodAutoscalers. They change no count, so a user who may not list them gets none.
func (o *Observation) VPAs(ctx context.Context) []*manifest.VPA {
	n := o.namespace
	vpas, _ := n.vpas.get(struct{}{}, func() ([]*manifest.VPA, error) {
		if !n.serves(manifest.VPAResource) {
			return nil, nil
		}
		return listed(n, "VPAs", func(namespace string, keep func(string, *manifest.VPA)) error {
			var list struct {
				Items []*manifest.VPA `json:"items"`
			}
			err := n.getJSON(ctx, pathOf(manifest.VPAResource, namespace), metav1.ListOptions{}, &list)
			for _, vpa := range list.Items {
				keep(vpa.Namespace, vpa)
			}
			return err
		})
	})
	return vpas
}
