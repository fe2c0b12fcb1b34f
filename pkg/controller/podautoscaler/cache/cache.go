// Package cache keeps what the controller knows of the cluster, so that most syncs need no request but those for their metrics.
package cache

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/scale"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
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
	observe.Mapper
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

// startupWait is long enough for the caches of most clusters, which then start without a read.
const startupWait = 3 * time.Second

// Start starts the informers, which run until ctx ends and are counted in running. It waits for their first lists,
// but only briefly: a kind that cannot be listed must not stop the HPAs that do not need it.
// Pod-level requests count only with podLevelResources.
func Start(ctx context.Context, running *sync.WaitGroup, sources Sources, reads Reads, podLevelResources bool) *Cache {
	pods, claims := &Pods{}, &Claims{}
	pods.start(ctx, running, sources.Pods, podLevelResources)
	watches := startWatches(ctx, running, sources, claims.targetChanged)
	claims.watches = watches

	starting, cancel := context.WithTimeout(ctx, startupWait)
	defer cancel()
	for kind := range observe.BuiltinKinds {
		toolscache.WaitFor(starting, "", watches.of(observe.Key{Kind: kind}).informer.Synced())
	}
	toolscache.WaitFor(starting, "", pods.informer.Synced())
	return &Cache{
		Pods: pods, Claims: claims,
		Targets: &Targets{watches: watches, mapper: sources.Mapper, scales: sources.Scales, Reads: reads},
		Owners:  newOwners(ctx, watches.ownersOf, sources.Mapper, sources.Owners, reads.Owners),
	}
}
