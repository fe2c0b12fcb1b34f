package cache

import (
	"context"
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

// withRenewal returns a source whose watches are short. It calls broken if one is refused, ends early, or is not
// followed by the next in time. Failures before the first full list are left to the informer, which has not synced then.
func withRenewal(source toolscache.ListerWatcher, broken func()) toolscache.ListerWatcher {
	overdue := time.AfterFunc(time.Hour, broken)
	overdue.Stop()
	return withWatch(source, func(ctx context.Context, inner toolscache.WatcherWithContext, options metav1.ListOptions) (watch.Interface, error) {
		if ptr.Deref(options.SendInitialEvents, false) {
			return streamList(ctx, inner, options)
		}
		began := time.Now()
		overdue.Reset(watchLength + watchGrace)
		options.TimeoutSeconds = new(int64(watchLength / time.Second))
		events, err := inner.WatchWithContext(ctx, options)
		if err != nil {
			broken()
			return nil, err
		}
		return timedWatch{Interface: events, began: began, endedEarly: broken}, nil
	})
}

type timedWatch struct {
	watch.Interface
	began      time.Time
	endedEarly func()
}

// Stop is called by the informer when the watch has ended, or has sent an error.
func (w timedWatch) Stop() {
	w.Interface.Stop()
	if time.Since(w.began) < watchLength {
		w.endedEarly()
	}
}

// streamList passes on a list that is sent as a watch, which may take long. It ends that watch with the list.
func streamList(ctx context.Context, source toolscache.WatcherWithContext, options metav1.ListOptions) (watch.Interface, error) {
	stream, err := source.WatchWithContext(ctx, options)
	if err != nil {
		return nil, err
	}
	events := make(chan watch.Event)
	list := watch.NewProxyWatcher(events)
	send := func(event watch.Event) bool {
		select {
		case events <- event:
			return true
		case <-list.StopChan():
			return false
		}
	}
	go func() {
		defer close(events)
		defer stream.Stop()
		for event := range stream.ResultChan() {
			if !send(event) {
				return
			}
			if endsList(event) {
				// Without a further event, the informer would take the end for a failure and list again.
				send(event)
				return
			}
		}
	}()
	return list, nil
}

func endsList(event watch.Event) bool {
	object, ok := event.Object.(metav1.Object)
	return ok && event.Type == watch.Bookmark && object.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
}
