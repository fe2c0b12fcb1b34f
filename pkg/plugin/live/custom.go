package live

import (
	"context"
	"errors"
	"path"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

var errNotListed = errors.New("the scales are read one by one")

// listCustomScales returns the scales of a CRD's objects by name. After an error, only the scale subresource can tell.
func (n *Namespace) listCustomScales(ctx context.Context, resource schema.GroupResource) (map[string]*observe.Scale, error) {
	if len(n.Autoscalers) == 1 && n.sweep == nil {
		return nil, errNotListed
	}
	return n.customScales.get(resource, func() (map[string]*observe.Scale, error) {
		d, err := n.definition(ctx, resource)
		if err != nil {
			return nil, err
		}
		scales, err := listed(n, "scales of "+resource.String(), func(namespace string, keep func(string, *observe.Scale)) error {
			return each(ctx, n.customObjects(d, namespace), "", func(object *unstructured.Unstructured) {
				keep(object.GetNamespace(), d.ScaleOf(object))
			})
		})
		byName := make(map[string]*observe.Scale, len(scales))
		for _, scale := range scales {
			byName[scale.Name] = scale
		}
		return byName, err
	})
}

// definition fails unless the resource is from a CRD with a scale, which this user may read.
func (c *Cluster) definition(ctx context.Context, resource schema.GroupResource) (*observe.Definition, error) {
	return c.definitions.get(resource, func() (*observe.Definition, error) {
		var crd apiextensionsv1.CustomResourceDefinition
		at := path.Join("/apis", apiextensionsv1.SchemeGroupVersion.String(), "customresourcedefinitions", resource.String())
		if err := c.getJSON(ctx, at, metav1.ListOptions{}, &crd); err != nil {
			return nil, err
		}
		d := observe.TrimCRD(&crd)
		if d.Version == "" {
			return nil, errNotListed
		}
		return d, nil
	})
}

// customObjects lists a namespace, or all if it is empty. It parses a page once, where the dynamic client does so several times.
func (c *Cluster) customObjects(d *observe.Definition, namespace string) func(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	return func(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
		var page struct {
			Metadata metav1.ListMeta  `json:"metadata"`
			Items    []map[string]any `json:"items"`
		}
		err := c.getJSON(ctx, pathOf(d.Kind.Resource.WithVersion(d.Version), namespace), options, &page)
		list := &unstructured.UnstructuredList{}
		list.SetContinue(page.Metadata.Continue)
		for _, item := range page.Items {
			list.Items = append(list.Items, unstructured.Unstructured{Object: item})
		}
		return list, err
	}
}

func (c *Cluster) getJSON(ctx context.Context, at string, options metav1.ListOptions, into any) error {
	body, err := c.kube.Discovery().RESTClient().Get().AbsPath(at).SetHeader("Accept", runtime.ContentTypeJSON).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).DoRaw(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// pathOf is that of a list in a namespace, or in all if it is empty.
func pathOf(resource schema.GroupVersionResource, namespace string) string {
	if namespace != "" {
		namespace = "namespaces/" + namespace
	}
	return path.Join("/apis", resource.Group, resource.Version, namespace, resource.Resource)
}
