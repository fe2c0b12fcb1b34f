package cache

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"
	"k8s.io/utils/lru"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	// ownerLifetime is how long an owner that was read from the API server is cached.
	ownerLifetime = time.Minute
	// failureLifetime keeps the pods of one unreadable owner from asking for it one after another.
	failureLifetime = 5 * time.Second
	maxCachedOwners = 8192
)

// Owners knows the references of the objects between pods and targets.
// It keeps nothing else of an object, and never reads outside the pod's namespace.
type Owners struct {
	// watched answers for the owners that are in an informer.
	watched func(namespace string, owner observe.Ref) (refs []observe.Ref, found bool)
	mapper  Mapper
	client  dynamic.Interface
	pool    *throttle.Pool

	mu    sync.Mutex
	reads *lru.Cache
}

type object struct {
	namespace string
	observe.Ref
}

// read is one request for an owner. Its other fields are set when done is closed.
type read struct {
	done    chan struct{}
	refs    []observe.Ref
	known   bool
	expires time.Time
}

func newOwners(watched func(string, observe.Ref) ([]observe.Ref, bool), mapper Mapper, client dynamic.Interface, pool *throttle.Pool) *Owners {
	return &Owners{watched: watched, mapper: mapper, client: client, pool: pool, reads: lru.New(maxCachedOwners)}
}

// OwnersOf implements observe.Owners.
func (o *Owners) OwnersOf(ctx context.Context, namespace string, owner observe.Ref, deadline time.Time) (refs []observe.Ref, known bool) {
	if refs, found := o.watched(namespace, owner); found {
		return refs, true
	}
	r := o.readOf(object{namespace, owner}, deadline)
	if r == nil {
		return nil, false
	}
	if !isClosed(r.done) {
		select {
		case <-r.done:
		case <-time.After(time.Until(deadline)):
			return nil, false
		case <-ctx.Done():
			return nil, false
		}
	}
	return r.refs, r.known
}

// readOf returns the current read of the owner. It starts one if there is none and the deadline has not passed.
func (o *Owners) readOf(owner object, deadline time.Time) *read {
	owner.Controller = false
	now := time.Now()
	o.mu.Lock()
	defer o.mu.Unlock()
	if cached, ok := o.reads.Get(owner); ok {
		if r := cached.(*read); !isClosed(r.done) || r.expires.IsZero() || now.Before(r.expires) {
			return r
		}
	}
	if !now.Before(deadline) {
		return nil
	}
	r := &read{done: make(chan struct{})}
	o.reads.Add(owner, r)
	// The read outlives a sync that stops waiting, so that the next one finds it.
	o.pool.Submit(owner.namespace, throttle.First, func(ctx context.Context) { o.fill(ctx, owner, r) })
	return r
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (o *Owners) fill(ctx context.Context, owner object, r *read) {
	defer close(r.done)
	var exists bool
	err := telemetry.Contain(ctx, func() (err error) {
		r.refs, exists, err = o.fetch(ctx, owner)
		return err
	})
	r.known = err == nil || meta.IsNoMatchError(err)
	switch {
	case err != nil:
		klog.FromContext(ctx).V(2).Info("Could not read an owner", "kind", owner.Kind().String(), "owner", klog.KRef(owner.namespace, owner.Name), "err", plaintext.Error(err))
		r.expires = time.Now().Add(failureLifetime)
	case exists || owner.Kind() != observe.ReplicaSet.GroupKind:
		r.expires = time.Now().Add(ownerLifetime)
	default:
		// The pods of a deleted ReplicaSet can linger, and its UID never comes back.
	}
}

func (o *Owners) fetch(ctx context.Context, owner object) (refs []observe.Ref, exists bool, err error) {
	resource, err := o.resourceOf(owner.Kind())
	if err != nil || resource.Empty() {
		return nil, false, err
	}
	// The manager's role may list every kind, but get only a few.
	list, err := o.client.Resource(resource).Namespace(owner.namespace).List(ctx, metav1.ListOptions{
		FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, owner.Name).String(),
	})
	if apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	for i := range list.Items {
		if item := &list.Items[i]; item.GetUID() == owner.UID {
			return observe.Refs(item.GetOwnerReferences()), true, nil
		}
	}
	return nil, false, nil
}

// resourceOf returns no resource for a cluster-scoped kind: no target, being namespaced, can own one.
func (o *Owners) resourceOf(kind schema.GroupKind) (schema.GroupVersionResource, error) {
	mapping, err := o.mapper.RESTMapping(kind)
	if err != nil || mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		return schema.GroupVersionResource{}, err
	}
	return mapping.Resource, nil
}
