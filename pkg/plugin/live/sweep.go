package live

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
)

// Lists by namespace hold less in memory, and leave out the namespaces that were not chosen. But their number is what
// takes the time. So a sweep is for more than sweepAbove namespaces, if they are at least one in sweepShare of those with HPAs.
const (
	sweepAbove = 100
	sweepShare = 10
)

// sweep lists each kind once for the whole cluster, on behalf of many namespaces.
type sweep struct {
	namespaces sets.Set[string]
	// lists has a map[string][]Item for each key, by namespace.
	lists memo[string, any]
	usage memo[struct{}, map[string]metricsapi.Usage]
}

// newSweep returns nil if the groups do better with lists of their own.
func newSweep(groups []Group, namespacesWithHPAs int) *sweep {
	namespaces := sets.New[string]()
	for _, g := range groups {
		namespaces.Insert(g.all[0].Namespace)
	}
	if len(namespaces) <= sweepAbove || len(namespaces)*sweepShare < namespacesWithHPAs {
		return nil
	}
	return &sweep{namespaces: namespaces}
}

// lister passes each item of a namespace, or of all, to keep.
type lister[Item any] func(namespace string, keep func(namespace string, item Item)) error

// listed returns the namespace's items. They come from the sweep's list of that key, unless there is none or it fails.
func listed[Item any](n *Namespace, key string, list lister[Item]) ([]Item, error) {
	if n.sweep != nil {
		all, err := n.sweep.lists.get(key, func() (any, error) { return list.byNamespace(metav1.NamespaceAll, n.sweep.namespaces) })
		if err == nil {
			return all.(map[string][]Item)[n.name], nil
		}
	}
	own, err := list.byNamespace(n.name, sets.New(n.name))
	return own[n.name], err
}

func (list lister[Item]) byNamespace(scope string, wanted sets.Set[string]) (map[string][]Item, error) {
	items := map[string][]Item{}
	err := list(scope, func(namespace string, item Item) {
		if wanted.Has(namespace) {
			items[namespace] = append(items[namespace], item)
		}
	})
	if err != nil {
		return nil, err
	}
	return items, nil
}
