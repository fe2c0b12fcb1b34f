package observe

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// BuiltinKinds has the built-in kinds of target, by their names in lower case.
var BuiltinKinds = map[schema.GroupKind]*Kind{
	Lower(Deployment.GroupKind):            Deployment,
	Lower(ReplicaSet.GroupKind):            ReplicaSet,
	Lower(StatefulSet.GroupKind):           StatefulSet,
	Lower(ReplicationController.GroupKind): ReplicationController,
}

// Mapper is the part of discovery that finds the other kinds.
type Mapper interface {
	RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error)
	KindFor(resource schema.GroupVersionResource) (schema.GroupVersionKind, error)
}

// Kinds returns the resources that the claim's reference can mean.
func (c *Claim) Kinds(mapper Mapper) ([]*Kind, error) {
	if _, err := schema.ParseGroupVersion(c.Ref.APIVersion); err != nil {
		return nil, err
	}
	named := schema.GroupKind{Group: c.Target.Kind.Group, Kind: c.Ref.Kind}
	if kind := BuiltinKinds[c.Target.Kind]; kind != nil && kind.Spelled(named.Kind) {
		return []*Kind{kind}, nil
	} else if kind != nil {
		return nil, &meta.NoKindMatchError{GroupKind: named}
	}
	mappings, err := mapper.RESTMappings(named)
	var kinds []*Kind
	for _, mapping := range mappings {
		// The versions of one resource follow each other, and share a scale client.
		if resource := mapping.Resource.GroupResource(); len(kinds) == 0 || kinds[len(kinds)-1].Resource != resource {
			served, err := mapper.KindFor(mapping.Resource)
			if err != nil {
				return nil, err
			}
			kinds = append(kinds, &Kind{GroupKind: served.GroupKind(), Resource: resource})
		}
	}
	return kinds, err
}
