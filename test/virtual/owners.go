package virtual

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// owners is the part of the dynamic client that finds an owner's metadata, by a list for its name.
type owners struct {
	dynamic.ResourceInterface
	cluster             *Cluster
	resource, namespace string
}

func (o owners) Resource(resource schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	o.resource = resource.Resource
	return o
}

func (o owners) Namespace(namespace string) dynamic.ResourceInterface {
	o.namespace = namespace
	return o
}

func (o owners) List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	name, _ := fields.ParseSelectorOrDie(options.FieldSelector).RequiresExactMatch(metav1.ObjectNameField)
	if err := o.cluster.Intercept(ctx, ReadOwner, name); err != nil {
		return nil, err
	}
	switch o.resource {
	case "replicasets":
		return metadataList(o.cluster.ReplicaSets, o.namespace, name), nil
	case "deployments":
		return metadataList(o.cluster.Deployments, o.namespace, name), nil
	default:
		return metadataList(o.cluster.Widgets, o.namespace, name), nil
	}
}

func metadataList[T interface {
	Object
	comparable
}](store *Store[T], namespace, name string) *unstructured.UnstructuredList {
	var none T
	stored := store.Peek(namespace, name)
	if stored == none {
		return &unstructured.UnstructuredList{}
	}
	var item unstructured.Unstructured
	item.SetNamespace(namespace)
	item.SetName(name)
	item.SetUID(stored.GetUID())
	item.SetOwnerReferences(stored.GetOwnerReferences())
	return &unstructured.UnstructuredList{Items: []unstructured.Unstructured{item}}
}
