// Package catalog caches what the API server serves, and looks again soon when something is not found in it.
package catalog

import (
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"
	custommetrics "k8s.io/metrics/pkg/client/custom_metrics"
)

const (
	// maxAge is how long the catalog is believed when it has an answer.
	maxAge = 30 * time.Second
	// maxAgeOfMiss is how long it is believed when it has none. It bounds the discovery that unknown kinds can cause.
	maxAgeOfMiss = 5 * time.Second
)

// Catalog is a RESTMapper that also knows the version of the custom metrics API.
type Catalog struct {
	*restmapper.DeferredDiscoveryRESTMapper
	discovery discovery.CachedDiscoveryInterface
	custom    custommetrics.AvailableAPIsGetter

	mu     sync.Mutex
	loaded time.Time
}

// New returns a catalog that loads on first use.
func New(client discovery.DiscoveryInterface) *Catalog {
	cached := memory.NewMemCacheClient(client)
	return &Catalog{
		DeferredDiscoveryRESTMapper: restmapper.NewDeferredDiscoveryRESTMapper(cached),
		discovery:                   cached,
		custom:                      custommetrics.NewAvailableAPIsGetter(cached),
	}
}

func (c *Catalog) expire(age time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.loaded) >= age {
		c.loaded = time.Now()
		c.Reset()
		c.custom.Invalidate()
	}
}

func lookUp[T any](c *Catalog, find func() (T, error)) (T, error) {
	c.expire(maxAge)
	if found, err := find(); err == nil {
		return found, nil
	}
	c.expire(maxAgeOfMiss)
	return find()
}

// CustomMetricsVersion returns the version in which to query the custom metrics API.
func (c *Catalog) CustomMetricsVersion() (schema.GroupVersion, error) {
	return lookUp(c, c.custom.PreferredVersion)
}

// ResourceFor completes a resource with its version, as the scale client asks.
func (c *Catalog) ResourceFor(resource schema.GroupVersionResource) (schema.GroupVersionResource, error) {
	return lookUp(c, func() (schema.GroupVersionResource, error) {
		return c.DeferredDiscoveryRESTMapper.ResourceFor(resource)
	})
}

// RESTMappings returns the resources of a kind.
func (c *Catalog) RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	return lookUp(c, func() ([]*meta.RESTMapping, error) {
		return c.DeferredDiscoveryRESTMapper.RESTMappings(kind, versions...)
	})
}

// RESTMapping returns the preferred resource of a kind. A kind whose API is down is a failure, not a kind that does not exist.
func (c *Catalog) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	mapping, err := lookUp(c, func() (*meta.RESTMapping, error) {
		return c.DeferredDiscoveryRESTMapper.RESTMapping(kind, versions...)
	})
	if meta.IsNoMatchError(err) && c.isDown(kind.Group) {
		return nil, fmt.Errorf("the API group %s is unavailable", kind.Group)
	}
	return mapping, err
}

func (c *Catalog) isDown(group string) bool {
	_, _, err := c.discovery.ServerGroupsAndResources()
	failed, _ := discovery.GroupDiscoveryFailedErrorGroups(err)
	for version := range failed {
		if version.Group == group {
			return true
		}
	}
	return false
}
