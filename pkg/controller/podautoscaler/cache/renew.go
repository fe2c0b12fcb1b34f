package cache

import (
	"context"
	"iter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// An informer retries a failed watch in silence, and cannot tell one that has stalled from a quiet one.
// So each watch asks the server to end it after watchLength. An end at that time proves that no event was held up.
const (
	watchLength = 10 * time.Second
	watchGrace  = 5 * time.Second
)

// renewing is a source whose watches are short. It calls broken if one is refused, fails, or ends early or late.
// Failures before the first full list are left to the informer, which has not synced then.
type renewing struct {
	toolscache.ListerWatcherWithContext
	broken func()
}

func withRenewal(source toolscache.ListerWatcher, broken func()) toolscache.ListerWatcher {
	r := renewing{toolscache.ToListerWatcherWithContext(source), broken}
	return toolscache.ToListWatcherWithWatchListSemantics(&toolscache.ListWatch{
		ListWithContextFunc: r.ListWithContext,
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if ptr.Deref(options.SendInitialEvents, false) {
				return r.streamList(ctx, options)
			}
			return r.watchBriefly(ctx, options)
		},
	}, source)
}

func (r renewing) watchBriefly(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.TimeoutSeconds = new(int64(watchLength / time.Second))
	began := time.Now()
	overdue := time.AfterFunc(watchLength+watchGrace, r.broken)
	source, err := r.WatchWithContext(ctx, options)
	if err != nil {
		overdue.Stop()
		r.broken()
		return nil, err
	}
	return relay(source, func(events iter.Seq[watch.Event], send func(watch.Event) bool) {
		defer overdue.Stop()
		for event := range events {
			// The informer gets an error too, and logs it.
			if !send(event) || event.Type == watch.Error {
				r.broken()
				return
			}
		}
		if time.Since(began) < watchLength {
			r.broken()
		}
	}), nil
}

// streamList passes on a list that is sent as a watch, which may take long. It ends that watch with the list.
func (r renewing) streamList(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	source, err := r.WatchWithContext(ctx, options)
	if err != nil {
		return nil, err
	}
	return relay(source, func(events iter.Seq[watch.Event], send func(watch.Event) bool) {
		for event := range events {
			if !send(event) {
				return
			}
			if endsList(event) {
				// Without a further event, the informer would take the end for a failure and list again.
				send(event)
				return
			}
		}
	}), nil
}

func endsList(event watch.Event) bool {
	object, ok := event.Object.(metav1.Object)
	return ok && event.Type == watch.Bookmark && object.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
}

// relay returns a watch with the events that pass sends. It ends when pass returns.
// Once it is stopped, the events of the source end, and send returns false.
func relay(source watch.Interface, pass func(events iter.Seq[watch.Event], send func(watch.Event) bool)) watch.Interface {
	results := make(chan watch.Event)
	relayed := watch.NewProxyWatcher(results)
	events := func(yield func(watch.Event) bool) {
		for {
			select {
			case event, open := <-source.ResultChan():
				if !open || !yield(event) {
					return
				}
			case <-relayed.StopChan():
				return
			}
		}
	}
	send := func(event watch.Event) bool {
		select {
		case results <- event:
			return true
		case <-relayed.StopChan():
			return false
		}
	}
	go func() {
		defer close(results)
		defer source.Stop()
		pass(events, send)
	}()
	return relayed
}
