// Package cache keeps what the controller knows of the cluster, so that a sync needs no request but those for its metrics.
package cache

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/scale"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
)

// Sources are where the caches are filled from. Lists and watches cover all namespaces.
type Sources struct {
	Pods, Deployments, ReplicaSets, StatefulSets, ReplicationControllers, CRDs toolscache.ListerWatcher
	// Custom lists and watches a custom resource, as unstructured objects.
	Custom func(schema.GroupVersionResource) toolscache.ListerWatcher

	Mapper Mapper
	Owners dynamic.Interface
	Scales scale.ScalesGetter
}

// Mapper is the part of a RESTMapper that the caches use.
type Mapper interface {
	RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error)
	RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error)
	KindFor(resource schema.GroupVersionResource) (schema.GroupVersionKind, error)
	// Reset says that the served kinds have changed.
	Reset()
}

// Cache is all the caches.
type Cache struct {
	Pods    *Pods
	Targets *Targets
	Owners  *Owners
	Claims  *Claims
}

// Start starts the informers, which run until ctx ends and are counted in running.
// Scale and owner reads go through the two pools. Pod-level requests count only with podLevelResources.
func Start(ctx context.Context, running *sync.WaitGroup, sources Sources, scaleReads, ownerReads *throttle.Pool, podLevelResources bool) *Cache {
	c := &Cache{Pods: newPods(sources.Pods, podLevelResources), Claims: &Claims{}}
	c.Targets = newTargets(ctx, running, sources, scaleReads, c.Claims)
	c.Claims.targets = c.Targets
	c.Owners = newOwners(c.Targets.ownersOf, sources.Mapper, sources.Owners, ownerReads)
	c.Pods.informer.Start(ctx, running)
	c.Targets.startBuiltins()
	return c
}

// WaitForSync waits until the pods are listed, and each built-in kind of target is listed or has failed to be.
func (c *Cache) WaitForSync(ctx context.Context) bool {
	return toolscache.WaitFor(ctx, "", c.Pods.informer.Synced()) && c.Targets.waitForBuiltins(ctx)
}
