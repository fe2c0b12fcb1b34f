package trouble

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// This file has the trouble that a controller's own load makes worse.

const (
	// backendTimeout is when an adapter gives up on its backend.
	backendTimeout = 3 * time.Second
	// longestQueue is how long a request may wait for its priority level before it is refused.
	longestQueue = 15 * time.Second
)

// backends is what the requests of all HPAs share. Requests run at once, so it has a lock.
type backends struct {
	mu sync.Mutex
	// These two are by metrics API.
	quotas   map[string]*rate.Limiter
	inFlight map[string]int
	// levelFree is when the priority level has served all the requests in its queue.
	levelFree time.Duration
}

// shared returns a trouble of that kind that is going on, or nil.
func (w *world) shared(kind troubleKind, subject string) *trouble {
	now := w.now()
	i := slices.IndexFunc(w.troubles, func(t trouble) bool { return t.kind == kind && t.activeAt(now) && t.covers(subject) })
	if i < 0 {
		return nil
	}
	return &w.troubles[i]
}

// enterBackend returns how long the backend of a metrics API takes for one more query, and whether it fails it.
func (w *world) enterBackend(api string) (latency time.Duration, failure error) {
	b := &w.backends
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inFlight[api]++
	if t := w.shared(backendQuota, api); t != nil {
		if b.quotas[api] == nil {
			b.quotas[api] = rate.NewLimiter(rate.Every(t.delay), int(time.Second/t.delay))
		}
		if !b.quotas[api].Allow() {
			return 0, apierrors.NewInternalError(errors.New("the backend's quota is used up"))
		}
	}
	if t := w.shared(backendSlows, api); t != nil {
		latency = time.Duration(b.inFlight[api]) * t.delay
	}
	if latency > backendTimeout {
		return backendTimeout, apierrors.NewTimeoutError("the backend did not answer", 0)
	}
	return latency, nil
}

func (w *world) leaveBackend(api string) {
	w.backends.mu.Lock()
	defer w.backends.mu.Unlock()
	w.backends.inFlight[api]--
}

// waitForLevel serves requests one after another while the priority level is full.
func (w *world) waitForLevel(ctx context.Context) error {
	t := w.shared(levelFull, "")
	if t == nil {
		return nil
	}
	b, now := &w.backends, w.now()
	b.mu.Lock()
	wait := max(b.levelFree-now, 0) + t.delay
	if wait <= longestQueue {
		b.levelFree = now + wait
	}
	b.mu.Unlock()
	if wait > longestQueue {
		return apierrors.NewTooManyRequests("the queue of the priority level is full", 0)
	}
	return sleep(ctx, min(wait, t.until-now))
}
