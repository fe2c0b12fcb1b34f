package virtual

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/client-go/tools/cache"
)

const (
	bookmarkInterval = time.Minute
	// lastBookmarkLead is how long before its timeout a watch gets a last bookmark.
	lastBookmarkLead = 2 * time.Second
)

// Source lists and watches the store.
func (s *Store[T]) Source() cache.ListerWatcher {
	return s.SourceAs(s.emptyList, func(obj T) runtime.Object { return obj.DeepCopyObject() })
}

// SourceAs is Source for a client that has another type for the objects. convert must not modify or keep its argument.
func (s *Store[T]) SourceAs(emptyList runtime.Object, convert func(T) runtime.Object) cache.ListerWatcher {
	v := view[T]{store: s, emptyList: emptyList, convert: convert}
	return cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: v.list, WatchFuncWithContext: v.watch}, noStreaming{})
}

type noStreaming struct{}

func (noStreaming) IsWatchListSemanticsUnSupported() bool { return true }

// view is a store as one client sees it.
type view[T Object] struct {
	store     *Store[T]
	emptyList runtime.Object
	convert   func(T) runtime.Object
}

// requestedVersion is 0 for a request that names none.
func requestedVersion(options metav1.ListOptions) int64 {
	version, _ := strconv.ParseInt(options.ResourceVersion, 10, 64)
	return version
}

func (v view[T]) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	s := v.store
	s.mu.Lock()
	answerable := s.listsMayBeAnswered
	s.mu.Unlock()
	if answerable != nil {
		select {
		case <-answerable:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listErr != nil {
		return nil, s.listErr
	}
	requested, current := requestedVersion(options), s.version.Load()
	if requested > current {
		return nil, storage.NewTooLargeResourceVersionError(uint64(requested), uint64(current), 1)
	}
	objects := s.sorted()
	if s.frozen != nil && options.ResourceVersion != "" && requested <= s.frozen.version {
		objects, current = s.frozen.objects, s.frozen.version
	}
	items := make([]runtime.Object, 0, len(objects))
	first := int(s.ListFrom * float64(len(objects)))
	for _, obj := range slices.Concat(objects[first:], objects[:first]) {
		items = append(items, v.convert(obj))
	}
	list := v.emptyList.DeepCopyObject()
	list.(metav1.ListInterface).SetResourceVersion(strconv.FormatInt(current, 10))
	return list, meta.SetList(list, items)
}

func (v view[T]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	s := v.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchErr != nil {
		return nil, s.watchErr
	}
	w := &watcher{from: requestedVersion(options), woken: make(chan struct{}, 1)}
	switch {
	case w.from == 0:
		for _, obj := range s.sorted() {
			w.push(watch.Event{Type: watch.Added, Object: obj})
		}
	case w.from < s.compacted:
		w.expire()
	default:
		for _, c := range s.log {
			w.offer(c)
		}
	}
	s.watchers[w] = struct{}{}

	events := make(chan watch.Event, 64)
	client := watch.NewProxyWatcher(events)
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		select {
		case <-client.StopChan():
		case <-ctx.Done():
		}
	}()
	go s.keepTime(ctx, w, options)
	go func() {
		defer cancel()
		v.deliver(ctx, w, events)
	}()
	return client, nil
}

// keepTime sends a watch its bookmarks, and ends it at its timeout.
func (s *Store[T]) keepTime(ctx context.Context, w *watcher, options metav1.ListOptions) {
	var bookmarks, lastBookmark, timeout <-chan time.Time
	if options.AllowWatchBookmarks {
		bookmarks = time.Tick(bookmarkInterval)
	}
	if options.TimeoutSeconds != nil {
		limit := time.Duration(*options.TimeoutSeconds) * time.Second
		timeout = time.After(limit)
		if options.AllowWatchBookmarks {
			lastBookmark = time.After(limit - lastBookmarkLead)
		}
	}
	for {
		select {
		case <-bookmarks:
			s.bookmark(w)
		case <-lastBookmark:
			s.bookmark(w)
		case <-timeout:
			s.mu.Lock()
			w.end()
			s.mu.Unlock()
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *Store[T]) bookmark(w *watcher) {
	s.mu.Lock()
	defer s.mu.Unlock()
	version := s.version.Load()
	if s.frozen != nil {
		version = s.frozen.version
	}
	if version >= w.from {
		obj := reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
		obj.SetResourceVersion(strconv.FormatInt(version, 10))
		w.push(watch.Event{Type: watch.Bookmark, Object: obj})
	}
}

// deliver passes a watch's events to its client until either of them ends.
func (v view[T]) deliver(ctx context.Context, w *watcher, events chan<- watch.Event) {
	defer close(events)
	defer v.store.remove(w)
	for {
		select {
		case <-w.woken:
		case <-ctx.Done():
			return
		}
		pending, ended := v.store.take(w)
		for _, event := range pending {
			if obj, ok := event.Object.(T); ok {
				event.Object = v.convert(obj)
			}
			select {
			case events <- event:
			case <-ctx.Done():
				return
			}
		}
		if ended {
			return
		}
	}
}

// take returns what may be delivered now, and whether the watch ends after that.
func (s *Store[T]) take(w *watcher) (pending []watch.Event, ended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stalled {
		return nil, false
	}
	pending, w.pending = w.pending, nil
	return pending, w.ended
}

func (s *Store[T]) remove(w *watcher) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.watchers, w)
}

// watcher is the server's end of a watch. Its store's lock guards it.
type watcher struct {
	// from is the version after which it wants changes.
	from    int64
	pending []watch.Event
	ended   bool
	woken   chan struct{}
}

func (w *watcher) offer(c change) {
	if c.version > w.from {
		w.push(c.Event)
	}
}

func (w *watcher) push(event watch.Event) {
	if !w.ended {
		w.pending = append(w.pending, event)
		w.wake()
	}
}

func (w *watcher) expire() {
	w.push(watch.Event{Type: watch.Error, Object: &apierrors.NewResourceExpired("too old resource version").ErrStatus})
	w.end()
}

func (w *watcher) end() {
	w.ended = true
	w.wake()
}

func (w *watcher) wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}
