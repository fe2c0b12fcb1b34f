package observe

import (
	"cmp"
	"errors"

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

// FindScale tries read on each resource that the claim's reference can mean, and returns the first scale or the first error.
func (c *Claim) FindScale(mapper Mapper, read func(*Kind) (*Scale, error)) (*Scale, error) {
	kinds, err := c.kinds(mapper)
	for _, kind := range kinds {
		scale, readErr := read(kind)
		if readErr == nil {
			return scale, nil
		}
		err = cmp.Or(err, readErr)
	}
	return nil, cmp.Or(err, errors.New("the target's kind is not served"))
}

func (c *Claim) kinds(mapper Mapper) ([]*Kind, error) {
	if _, err := schema.ParseGroupVersion(c.Ref.APIVersion); err != nil {
		return nil, err
	}
	named := schema.GroupKind{Group: c.Target.Kind.Group, Kind: c.Ref.Kind}
	if kind := BuiltinKinds[c.Target.Kind]; kind != nil {
		if !kind.Spelled(named.Kind) {
			return nil, &meta.NoKindMatchError{GroupKind: named}
		}
		return []*Kind{kind}, nil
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
