package virtual

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// logSize is how many changes a watch can be behind and still resume.
const logSize = 1000

// Object is an API object.
type Object interface {
	runtime.Object
	metav1.Object
}

// Store holds the objects of one kind, and serves lists and watches of them as an API server's watch cache does.
type Store[T Object] struct {
	// ListFrom rotates each list, so that it starts at that share of its length.
	ListFrom float64

	emptyList runtime.Object
	// version is the latest resource version. The stores of a cluster share it, as they share etcd.
	version *atomic.Int64

	mu sync.Mutex
	// Stored objects are never modified.
	objects map[cache.ObjectName]T
	// log has every change after the version compacted.
	log       []change
	compacted int64
	watchers  map[*watcher]struct{}

	stalled            bool
	frozen             *frozen[T]
	listErr, watchErr  error
	listsMayBeAnswered chan struct{}
}

type change struct {
	watch.Event
	version int64
}

func newStore[T Object](version *atomic.Int64, emptyList runtime.Object) *Store[T] {
	return &Store[T]{emptyList: emptyList, version: version, objects: map[cache.ObjectName]T{}, watchers: map[*watcher]struct{}{}}
}

// Get returns a copy of the object, or nil.
func (s *Store[T]) Get(namespace, name string) (obj T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored, ok := s.objects[cache.NewObjectName(namespace, name)]; ok {
		obj = stored.DeepCopyObject().(T)
	}
	return obj
}

// Peek returns the stored object itself, which must not be modified, or nil.
func (s *Store[T]) Peek(namespace, name string) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[cache.NewObjectName(namespace, name)]
}

// Put stores a copy of the object under a new resource version, which it also sets in obj.
func (s *Store[T]) Put(obj T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name, eventType := cache.MetaObjectToName(obj), watch.Added
	if _, exists := s.objects[name]; exists {
		eventType = watch.Modified
	}
	stored := obj.DeepCopyObject().(T)
	s.objects[name] = stored
	s.record(eventType, stored)
	obj.SetResourceVersion(stored.GetResourceVersion())
}

// Delete removes the object if it exists.
func (s *Store[T]) Delete(namespace, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := cache.NewObjectName(namespace, name)
	if obj, exists := s.objects[key]; exists {
		delete(s.objects, key)
		s.record(watch.Deleted, obj.DeepCopyObject().(T))
	}
}

// record gives the object the next version, and tells the watches. It needs the lock.
func (s *Store[T]) record(eventType watch.EventType, obj T) {
	c := change{Event: watch.Event{Type: eventType, Object: obj}, version: s.version.Add(1)}
	obj.SetResourceVersion(strconv.FormatInt(c.version, 10))
	if s.frozen != nil {
		s.frozen.withheld = append(s.frozen.withheld, c)
	} else {
		s.publish(c)
	}
}

func (s *Store[T]) publish(c change) {
	s.log = append(s.log, c)
	if len(s.log) > logSize {
		s.compacted = s.log[0].version
		s.log = s.log[1:]
	}
	for w := range s.watchers {
		w.offer(c)
	}
}

// sorted returns the stored objects in the order of their keys. It needs the lock.
func (s *Store[T]) sorted() []T {
	return slices.SortedFunc(maps.Values(s.objects), func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
}

// snapshot returns a function that brings back today's objects, with that version as the oldest to watch from.
func (s *Store[T]) snapshot() (restore func(version int64)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	objects := maps.Clone(s.objects)
	return func(version int64) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.objects, s.log, s.compacted, s.frozen = maps.Clone(objects), nil, version, nil
		s.endWatches()
	}
}
