package virtual

import (
	"context"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// Object is an API object.
type Object interface {
	runtime.Object
	metav1.Object
}

// Store holds the objects of one kind, and serves lists and watches of them.
type Store[T Object] struct {
	emptyList runtime.Object

	mu       sync.Mutex
	version  int
	objects  map[cache.ObjectName]T
	watchers []watcher
	// held are the events that a stalled watch has yet to deliver.
	held    []watch.Event
	stalled bool
	// refusal is the error of every list.
	refusal error
}

type watcher struct {
	*watch.ProxyWatcher
	events chan watch.Event
}

// NewStore returns an empty store for the items of that list type.
func NewStore[T Object](emptyList runtime.Object) *Store[T] {
	return &Store[T]{emptyList: emptyList, objects: map[cache.ObjectName]T{}, version: 1}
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

// Put stores a copy of the object under a new resource version, which it also sets in obj.
func (s *Store[T]) Put(obj T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name, eventType := cache.MetaObjectToName(obj), watch.Added
	if _, exists := s.objects[name]; exists {
		eventType = watch.Modified
	}
	s.version++
	obj.SetResourceVersion(strconv.Itoa(s.version))
	s.objects[name] = obj.DeepCopyObject().(T)
	s.notify(watch.Event{Type: eventType, Object: s.objects[name]})
}

// Delete removes the object if it exists.
func (s *Store[T]) Delete(namespace, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if obj, exists := s.objects[cache.NewObjectName(namespace, name)]; exists {
		delete(s.objects, cache.NewObjectName(namespace, name))
		s.notify(watch.Event{Type: watch.Deleted, Object: obj})
	}
}

// Stall holds back the events of all watches, or delivers what was held back.
func (s *Store[T]) Stall(stalled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.held
	s.stalled, s.held = stalled, nil
	for _, event := range held {
		s.notify(event)
	}
}

// Expire ends all watches as too old, so that informers list again.
func (s *Store[T]) Expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notify(watch.Event{Type: watch.Error, Object: &metav1.Status{Status: metav1.StatusFailure, Reason: metav1.StatusReasonExpired, Code: 410}})
}

// Refuse ends all watches and fails every list with err, or with nil allows them again.
func (s *Store[T]) Refuse(err error) {
	s.mu.Lock()
	s.refusal = err
	s.mu.Unlock()
	s.Expire()
}

func (s *Store[T]) notify(event watch.Event) {
	if s.stalled {
		s.held = append(s.held, event)
		return
	}
	for _, w := range s.watchers {
		if !w.Stopping() {
			select {
			case w.events <- watch.Event{Type: event.Type, Object: event.Object.DeepCopyObject()}:
			case <-w.StopChan():
			}
		}
	}
}

// Source lists and watches the store. Each watch starts where the list before it ended.
func (s *Store[T]) Source() cache.ListerWatcher {
	var next watcher
	return cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.refusal != nil {
				return nil, s.refusal
			}
			next.events = make(chan watch.Event, 64)
			next.ProxyWatcher = watch.NewProxyWatcher(next.events)
			context.AfterFunc(ctx, next.Stop)
			s.watchers = append(s.watchers, next)

			items := make([]runtime.Object, 0, len(s.objects))
			for _, obj := range s.objects {
				items = append(items, obj.DeepCopyObject())
			}
			list := s.emptyList.DeepCopyObject()
			list.(metav1.ListInterface).SetResourceVersion(strconv.Itoa(s.version))
			return list, meta.SetList(list, items)
		},
		WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return next, nil },
	}, noStreaming{})
}

type noStreaming struct{}

func (noStreaming) IsWatchListSemanticsUnSupported() bool { return true }
