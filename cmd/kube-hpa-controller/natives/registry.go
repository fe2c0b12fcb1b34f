// Package natives knows the native HPAs of a cluster whose own controller runs too, and which of them ask for kube-hpa.
package natives

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Sources are what a registry reads.
type Sources struct {
	// Without Namespaces, no label counts.
	HPAs, Namespaces toolscache.ListerWatcher
	Client           hpaclient.HorizontalPodAutoscalersGetter
}

// Registry has every native HPA. Each replica of the controller has one.
type Registry struct {
	sources  Sources
	informer *cache.Informer[*HPA]
	listed   []toolscache.DoneChecker

	// changing is held from a change until the subscriber has been told of it.
	changing   sync.Mutex
	subscriber func(before, after *HPA)

	mu       sync.Mutex
	byName   map[string]map[string]*HPA
	byTarget map[observe.Key][]*HPA
	labels   map[string]served.Mode
	// dryRuns are the namespaces to list next.
	dryRuns sets.Set[string]
	// leftAtZero has the targets that a native HPA took to zero and then left, perhaps before any sync had seen that.
	leftAtZero *utilcache.Expiring
}

// Start watches until ctx ends, which is counted in running.
func Start(ctx context.Context, running *sync.WaitGroup, sources Sources) *Registry {
	r := &Registry{
		sources: sources, byName: map[string]map[string]*HPA{}, byTarget: map[observe.Key][]*HPA{}, labels: map[string]served.Mode{},
		dryRuns: sets.New[string](), leftAtZero: utilcache.NewExpiring(),
	}
	r.informer = cache.StartInformer(ctx, running, sources.HPAs, &hpav2.HorizontalPodAutoscaler{}, trim, r.hpaChanged)
	r.listed = append(r.listed, r.informer.Synced())
	if sources.Namespaces != nil {
		r.listed = append(r.listed, cache.StartInformer(ctx, running, sources.Namespaces, &corev1.Namespace{}, trimNamespace, r.namespaceChanged).Synced())
	}
	running.Go(func() { r.checkDryRuns(ctx) })
	return r
}

// Listed is done once the HPAs and the namespaces have been listed.
func (r *Registry) Listed() []toolscache.DoneChecker { return r.listed }

// Subscribe tells of each HPA that there is, and then of each change, until it is called with nil.
func (r *Registry) Subscribe(changed func(before, after *HPA)) {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.subscriber = changed
	if changed == nil {
		return
	}
	for _, hpa := range r.All() {
		changed(nil, hpa)
	}
}

// Retell tells the subscriber of each HPA again, as a change to itself.
func (r *Registry) Retell() {
	r.changing.Lock()
	defer r.changing.Unlock()
	for _, hpa := range r.All() {
		if r.subscriber != nil {
			r.subscriber(hpa, hpa)
		}
	}
}

// All returns every HPA.
func (r *Registry) All() (all []*HPA) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, hpas := range r.byName {
		all = slices.AppendSeq(all, maps.Values(hpas))
	}
	return all
}

// Get returns an HPA, or nil.
func (r *Registry) Get(namespace, name string) *HPA {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byName[namespace][name]
}

// OnTarget returns the HPAs of a target by name. The caller must not change the slice.
func (r *Registry) OnTarget(target observe.Key) []*HPA {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byTarget[target]
}

func (r *Registry) inNamespace(namespace string) []*HPA {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.byName[namespace]))
}

func (r *Registry) hpaChanged(before, after *HPA) {
	r.changing.Lock()
	defer r.changing.Unlock()
	if after == nil && before.asNative.ScaledToZero {
		// A deletion may show a later status than was known.
		r.leftAtZero.Set(before.Target, struct{}{}, handoverLifetime)
	}
	either := cmp.Or(after, before)
	r.set(either.Namespace, either.Name, after)
}

func (r *Registry) namespaceChanged(before, after *namespaceLabel) {
	r.changing.Lock()
	defer r.changing.Unlock()
	name := cmp.Or(after, before).name
	mode := served.Mode("")
	if after != nil {
		mode = after.mode
	}
	if r.labels[name] == mode {
		return
	}
	r.labels[name] = mode
	if mode == "" {
		delete(r.labels, name)
	}
	for _, hpa := range r.inNamespace(name) {
		r.set(name, hpa.Name, hpa)
	}
}

// set needs changing, which also guards labels. The HPA is nil if it is gone.
func (r *Registry) set(namespace, name string, hpa *HPA) {
	if hpa != nil && r.sources.Namespaces != nil {
		hpa = new(*hpa)
		hpa.Mode = cmp.Or(hpa.label, r.labels[namespace])
	}
	before := r.Get(namespace, name)
	r.mu.Lock()
	if before != nil {
		r.remove(before)
	}
	if hpa != nil {
		r.put(hpa)
	}
	r.mu.Unlock()
	if r.subscriber != nil && (before != nil || hpa != nil) {
		r.subscriber(before, hpa)
	}
}

func (r *Registry) put(hpa *HPA) {
	if r.byName[hpa.Namespace] == nil {
		r.byName[hpa.Namespace] = map[string]*HPA{}
	}
	r.byName[hpa.Namespace][hpa.Name] = hpa
	all := slices.Concat(r.byTarget[hpa.Target], []*HPA{hpa})
	slices.SortFunc(all, func(a, b *HPA) int { return strings.Compare(a.Name, b.Name) })
	r.byTarget[hpa.Target] = all
	r.leftAtZero.Delete(hpa.Target)
}

func (r *Registry) remove(hpa *HPA) {
	delete(r.byName[hpa.Namespace], hpa.Name)
	if len(r.byName[hpa.Namespace]) == 0 {
		delete(r.byName, hpa.Namespace)
	}
	r.byTarget[hpa.Target] = slices.DeleteFunc(slices.Clone(r.byTarget[hpa.Target]), func(other *HPA) bool { return other == hpa })
	if len(r.byTarget[hpa.Target]) == 0 {
		delete(r.byTarget, hpa.Target)
	}
	if hpa.asNative.ScaledToZero {
		r.leftAtZero.Set(hpa.Target, struct{}{}, handoverLifetime)
	}
}
