package cache

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"
	custommetrics "k8s.io/metrics/pkg/client/custom_metrics"
)

const (
	// Discovery is loaded again when it is used after maxDiscoveryAge, and never within minDiscoveryAge.
	maxDiscoveryAge = 30 * time.Second
	minDiscoveryAge = time.Second
	// movedAge is how soon a metric that is not found has it look whether the custom metrics API has another version.
	movedAge = 15 * time.Second
)

// Discovery caches what the API server serves. A load blocks only the callers that have no answer without it.
type Discovery struct {
	client discovery.DiscoveryInterface
	served atomic.Pointer[served]
	// changed is when the served kinds were last said to have changed.
	changed atomic.Pointer[time.Time]
	loading sync.Mutex
}

// served is the result of one load. It is immutable.
type served struct {
	loaded time.Time
	// err is set if no load has ever succeeded.
	err    error
	mapper meta.RESTMapper
	// down are the groups that are listed, but whose resources could not be.
	down             sets.Set[string]
	customMetrics    schema.GroupVersion
	customMetricsErr error
}

// NewDiscovery returns a cache that loads on first use.
func NewDiscovery(client discovery.DiscoveryInterface) *Discovery { return &Discovery{client: client} }

// Reset makes the cache load again soon.
func (d *Discovery) Reset() { d.changed.Store(new(time.Now())) }

// CustomMetricsVersion implements metricsapi.Discovery.
func (d *Discovery) CustomMetricsVersion(missed bool) (schema.GroupVersion, error) {
	s := d.current()
	// An adapter that is installed anew must work at the next sync.
	if s.customMetricsErr != nil || missed && time.Since(s.loaded) >= movedAge {
		d.loading.Lock()
		defer d.loading.Unlock()
		s = d.load()
	}
	return s.customMetrics, cmp.Or(s.err, s.customMetricsErr)
}

// ResourceFor completes a resource with its version, as the scale client asks.
func (d *Discovery) ResourceFor(resource schema.GroupVersionResource) (schema.GroupVersionResource, error) {
	return lookUp(d, func(s *served) (schema.GroupVersionResource, error) { return s.mapper.ResourceFor(resource) })
}

// KindFor returns the kind of a resource.
func (d *Discovery) KindFor(resource schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	return lookUp(d, func(s *served) (schema.GroupVersionKind, error) { return s.mapper.KindFor(resource) })
}

// RESTMappings returns the resources of a kind.
func (d *Discovery) RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	return lookUp(d, func(s *served) ([]*meta.RESTMapping, error) { return s.mapper.RESTMappings(kind, versions...) })
}

// RESTMapping returns the preferred resource of a kind. A kind whose API is down is a failure, not a kind that does not exist.
func (d *Discovery) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	return lookUp(d, func(s *served) (*meta.RESTMapping, error) {
		mapping, err := s.mapper.RESTMapping(kind, versions...)
		if meta.IsNoMatchError(err) && s.down.Has(kind.Group) {
			return nil, fmt.Errorf("the API group %s is unavailable", kind.Group)
		}
		return mapping, err
	})
}

func lookUp[T any](d *Discovery, find func(*served) (T, error)) (found T, err error) {
	s := d.current()
	if s.err != nil {
		return found, s.err
	}
	return find(s)
}

// current returns what is served. If that is out of date, one caller loads it and the others go on with the old.
func (d *Discovery) current() *served {
	s := d.served.Load()
	switch {
	case s == nil || s.err != nil:
		d.loading.Lock()
	case !d.outdated(s) || !d.loading.TryLock():
		return s
	}
	defer d.loading.Unlock()
	return d.load()
}

// outdated allows for the API server's discovery to follow a change a little later.
func (d *Discovery) outdated(s *served) bool {
	age, changed := time.Since(s.loaded), d.changed.Load()
	mayLackChange := changed != nil && s.loaded.Before(changed.Add(time.Second))
	return age >= maxDiscoveryAge || age >= minDiscoveryAge && mayLackChange
}

// load needs the lock. After a failure, the last result stands.
func (d *Discovery) load() *served {
	last := d.served.Load()
	if last != nil && time.Since(last.loaded) < minDiscoveryAge {
		return last
	}
	s := discover(memory.NewMemCacheClient(d.client))
	if s.err != nil && last != nil && last.err == nil {
		s = *last
	}
	s.loaded = time.Now()
	d.served.Store(&s)
	return &s
}

func discover(client discovery.DiscoveryInterface) served {
	groups, err := restmapper.GetAPIGroupResources(client)
	if err != nil {
		return served{err: err}
	}
	s := served{mapper: restmapper.NewDiscoveryRESTMapper(groups), down: sets.New[string]()}
	s.customMetrics, s.customMetricsErr = custommetrics.NewAvailableAPIsGetter(client).PreferredVersion()
	_, _, err = client.ServerGroupsAndResources()
	failed, _ := discovery.GroupDiscoveryFailedErrorGroups(err)
	for version := range failed {
		s.down.Insert(version.Group)
	}
	return s
}
