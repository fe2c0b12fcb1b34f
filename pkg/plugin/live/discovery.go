package live

import (
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	custommetrics "k8s.io/metrics/pkg/client/custom_metrics"
)

// servedAPIs is discovery as the API server gives it now. kubectl's cache on disk may be hours older than an adapter or a CRD.
type servedAPIs struct {
	meta.RESTMapper
	client discovery.CachedDiscoveryInterface
	// stale returns the versions that are registered, but whose resources the API server does not know.
	stale         func() (map[schema.GroupVersion]error, error)
	customMetrics func() (schema.GroupVersion, error)
	// A search of discovery takes longer than the rest of an HPA's observation.
	mappings memo[string, []*meta.RESTMapping]
	kinds    memo[schema.GroupVersionResource, schema.GroupVersionKind]
}

func newServedAPIs(config *rest.Config) (*servedAPIs, error) {
	uncached, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	s := &servedAPIs{client: memory.NewMemCacheClient(uncached)}
	s.RESTMapper = restmapper.NewDeferredDiscoveryRESTMapper(s.client)
	s.stale = sync.OnceValues(s.findStale)
	s.customMetrics = sync.OnceValues(s.findCustomMetrics)
	return s, nil
}

func (s *servedAPIs) findStale() (map[schema.GroupVersion]error, error) {
	_, _, err := s.client.ServerGroupsAndResources()
	if stale, partial := discovery.GroupDiscoveryFailedErrorGroups(err); partial || err == nil {
		return stale, nil
	}
	return nil, &UnreadError{StaleDiscovery, err}
}

// lacks reports whether a group is known not to be registered.
func (s *servedAPIs) lacks(group string) bool {
	list, err := s.client.ServerGroups()
	return err == nil && !slices.ContainsFunc(list.Groups, func(g metav1.APIGroup) bool { return g.Name == group })
}

// findCustomMetrics takes a stale version if there is no other, since only a query can tell whether the adapter works.
func (s *servedAPIs) findCustomMetrics() (schema.GroupVersion, error) {
	stale, err := s.stale()
	if err != nil {
		return schema.GroupVersion{}, err
	}
	preferred, err := custommetrics.NewAvailableAPIsGetter(s.client).PreferredVersion()
	if err == nil {
		return preferred, nil
	}
	for _, version := range custommetrics.MetricVersions {
		if stale[version] != nil {
			return version, nil
		}
	}
	return schema.GroupVersion{}, err
}

// CustomMetricsVersion implements metricsapi.Discovery.
func (s *servedAPIs) CustomMetricsVersion(bool) (schema.GroupVersion, error) {
	return s.customMetrics()
}

func (s *servedAPIs) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	mapping, err := s.RESTMapper.RESTMapping(kind, versions...)
	return mapping, s.unlessStale(kind, err)
}

func (s *servedAPIs) RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	return s.mappings.get(fmt.Sprint(kind, versions), func() ([]*meta.RESTMapping, error) {
		mappings, err := s.RESTMapper.RESTMappings(kind, versions...)
		return mappings, s.unlessStale(kind, err)
	})
}

func (s *servedAPIs) KindFor(resource schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	return s.kinds.get(resource, func() (schema.GroupVersionKind, error) { return s.RESTMapper.KindFor(resource) })
}

// unlessStale keeps a kind of a stale group from passing for one that does not exist.
func (s *servedAPIs) unlessStale(kind schema.GroupKind, err error) error {
	if err == nil {
		return nil
	}
	stale, failure := s.stale()
	if failure != nil {
		return failure
	}
	for version := range stale {
		if version.Group == kind.Group {
			return &UnreadError{StaleDiscovery, fmt.Errorf("the API server's discovery of %s is stale", kind.Group)}
		}
	}
	return err
}
