package cache

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	// ownerLifetime is how long an owner that was read from the API server is cached.
	ownerLifetime = time.Minute
	// failureLifetime keeps the pods of one unreadable owner from asking for it one after another.
	failureLifetime = 5 * time.Second
	// deletedLifetime is for a deleted ReplicaSet, whose pods can linger and whose UID does not come back.
	deletedLifetime = time.Hour
	maxCachedOwners = 8192
	// maxQueueTime drops the reads that pile up while a watch is down, which nobody needs once it is back.
	maxQueueTime = 15 * time.Second
)

// Owners knows the references of the objects between pods and targets.
// It keeps nothing else of an object, and never reads outside the pod's namespace.
type Owners struct {
	// ctx is that of the reads. One outlives a sync that stops waiting, so that the next sync finds it.
	ctx context.Context
	// watched answers for the owners that are in an informer.
	watched func(namespace string, owner observe.Ref) (refs []observe.Ref, found bool)
	mapper  Mapper
	client  dynamic.Interface
	pool    *throttle.Pool

	reading singleflight.Group
	reads   *utilcache.LRUExpireCache
}

type object struct {
	namespace string
	observe.Ref
}

// ownerRead is the outcome of one request for an owner.
type ownerRead struct {
	refs []observe.Ref
	err  error
}

func newOwners(ctx context.Context, watched func(string, observe.Ref) ([]observe.Ref, bool), mapper Mapper, client dynamic.Interface, pool *throttle.Pool) *Owners {
	return &Owners{ctx: ctx, watched: watched, mapper: mapper, client: client, pool: pool, reads: utilcache.NewLRUExpireCache(maxCachedOwners)}
}

// OwnersOf implements observe.Owners.
func (o *Owners) OwnersOf(ctx context.Context, namespace string, ref observe.Ref, deadline time.Time) ([]observe.Ref, error) {
	if refs, found := o.watched(namespace, ref); found {
		return refs, nil
	}
	ref.Controller = false
	r := o.lookUp(ctx, object{namespace, ref}, deadline)
	return r.refs, r.err
}

// lookUp starts a read if there is no recent one and the deadline has not passed.
func (o *Owners) lookUp(ctx context.Context, owner object, deadline time.Time) ownerRead {
	if cached, found := o.reads.Get(owner); found {
		return cached.(ownerRead)
	}
	if !time.Now().Before(deadline) {
		return ownerRead{err: context.DeadlineExceeded}
	}
	key := fmt.Sprintf("%q %q %q %q", owner.namespace, owner.Kind(), owner.Name, owner.UID)
	select {
	case result := <-o.reading.DoChan(key, func() (any, error) { return o.read(owner), nil }):
		return result.Val.(ownerRead)
	case <-time.After(time.Until(deadline)):
	case <-ctx.Done():
	}
	return ownerRead{err: context.DeadlineExceeded}
}

func (o *Owners) read(owner object) (r ownerRead) {
	var exists bool
	request := throttle.Request{Namespace: owner.namespace, Priority: throttle.Regular.Since(time.Now()), Expires: time.Now().Add(maxQueueTime)}
	err := o.pool.Do(o.ctx, request, func(ctx context.Context) (err error) {
		r.refs, exists, err = o.fetch(ctx, owner)
		return err
	})
	if !meta.IsNoMatchError(err) {
		r.err = err
	}
	lifetime := ownerLifetime
	switch {
	case errors.Is(err, throttle.ErrNotSent):
		return r
	case err != nil:
		klog.FromContext(o.ctx).V(2).Info("Could not read an owner", "kind", owner.Kind().String(), "owner", klog.KRef(owner.namespace, owner.Name), "err", plaintext.Error(err))
		lifetime = failureLifetime
	case !exists && owner.Kind() == observe.ReplicaSet.GroupKind:
		lifetime = deletedLifetime
	}
	o.reads.Add(owner, r, lifetime)
	return r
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
	}
	if apierrors.IsForbidden(err) {
		return nil, false, observe.ForbiddenError{Resource: resource.GroupResource()}
	}
	if err != nil {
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
