package target

import (
	"cmp"
	"context"
	"errors"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/scale"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fair"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/informer"
)

// writeAttempts outlasts the status updates of a rollout, each of which makes a write conflict.
const writeAttempts = 5

// ErrChanged means that a count was not written because the target is no longer the one that it was decided for.
var ErrChanged = errors.New("the target was replaced or scaled by someone else during the sync")

// Client reads and writes scales.
type Client struct {
	Builtins *Builtins
	Mapper   meta.RESTMapper
	// Reads and Writes have a rate limit each, so that polling custom targets never delays a write.
	Reads, Writes scale.ScalesGetter
}

// Cursor is the newest version of a target that one HPA has read live or written. The zero value is none.
type Cursor struct {
	resourceVersion string
	// lost is set from a write whose answer did not arrive until the target has been read live.
	lost bool
}

// NotApplied reports whether an error of Write means for certain that the count was not written.
func NotApplied(err error) bool {
	var status apierrors.APIStatus
	refused := errors.As(err, &status) && status.Status().Code/100 == 4
	return refused || errors.Is(err, ErrChanged) || errors.Is(err, fair.ErrWithdrawn)
}

// Read returns the target from the cache, or from the API server if the cache lacks it or is behind the cursor.
func (c *Client) Read(ctx context.Context, key Key, ref autoscalingv2.CrossVersionObjectReference, cursor *Cursor) (*Target, error) {
	if t, _ := c.Builtins.Get(key); t != nil && !cursor.lost && !informer.Behind(t.ResourceVersion, cursor.resourceVersion) {
		return t, nil
	}
	kinds, err := c.kindsOf(key, ref)
	for _, k := range kinds {
		t, readErr := read(ctx, c.Reads, k, key.Namespace, key.Name, cursor)
		if readErr == nil {
			return t, nil
		}
		err = cmp.Or(err, readErr)
	}
	return nil, cmp.Or(err, errors.New("the target's kind is not served"))
}

func (c *Client) kindsOf(key Key, ref autoscalingv2.CrossVersionObjectReference) ([]*kind, error) {
	if _, err := schema.ParseGroupVersion(ref.APIVersion); err != nil {
		return nil, err
	}
	if k, watched := c.Builtins.kinds[key.Kind]; watched {
		return []*kind{k.kind}, nil
	}
	mappings, err := c.Mapper.RESTMappings(schema.GroupKind{Group: key.Kind.Group, Kind: ref.Kind})
	var kinds []*kind
	for _, mapping := range mappings {
		// The versions of one resource follow each other, and share a scale client.
		if resource := mapping.Resource.GroupResource(); len(kinds) == 0 || kinds[len(kinds)-1].resource != resource {
			kinds = append(kinds, &kind{name: key.Kind, resource: resource})
		}
	}
	return kinds, err
}

func read(ctx context.Context, scales scale.ScalesGetter, k *kind, namespace, name string, cursor *Cursor) (*Target, error) {
	s, err := scales.Scales(namespace).Get(ctx, k.resource, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	*cursor = Cursor{resourceVersion: s.ResourceVersion}
	return &Target{
		Namespace: namespace, Name: name, UID: s.UID, ResourceVersion: s.ResourceVersion,
		Replicas: s.Spec.Replicas, StatusReplicas: s.Status.Replicas, Selector: s.Status.Selector, kind: k,
	}, nil
}

// Write sets the replica count, provided that the target still has the UID and the count of t. If not, it returns ErrChanged.
func (c *Client) Write(ctx context.Context, t *Target, replicas int32, cursor *Cursor) error {
	s := &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, Name: t.Name, UID: t.UID, ResourceVersion: t.ResourceVersion},
		Spec:       autoscalingv1.ScaleSpec{Replicas: replicas},
	}
	for attempt := 1; ; attempt++ {
		written, err := c.Writes.Scales(t.Namespace).Update(ctx, t.kind.resource, s, metav1.UpdateOptions{})
		if err == nil {
			cursor.resourceVersion = written.ResourceVersion
			return nil
		}
		if !apierrors.IsConflict(err) || attempt == writeAttempts {
			cursor.lost = !NotApplied(err)
			return err
		}
		latest, err := read(ctx, c.Writes, t.kind, t.Namespace, t.Name, cursor)
		if err != nil {
			return err
		}
		if latest.UID != t.UID || latest.Replicas != t.Replicas {
			return ErrChanged
		}
		s.ResourceVersion = latest.ResourceVersion
	}
}
