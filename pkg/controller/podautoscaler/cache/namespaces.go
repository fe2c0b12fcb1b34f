package cache

import "sync"

// ByNamespace holds a T for each namespace, each under a lock of its own, so that work in one never blocks another.
// A namespace's T starts as the zero value, and is dropped when it is empty. The zero ByNamespace is ready to use.
type ByNamespace[T interface{ Empty() bool }] struct {
	mu      sync.Mutex
	entries map[string]*namespaceEntry[T]
}

type namespaceEntry[T any] struct {
	// users is guarded by the outer mutex.
	users int
	mu    sync.RWMutex
	value T
}

// Read calls look under the namespace's read lock.
func (b *ByNamespace[T]) Read(namespace string, look func(*T)) {
	e := b.acquire(namespace)
	defer b.release(namespace, e)
	e.mu.RLock()
	defer e.mu.RUnlock()
	look(&e.value)
}

// Write calls change under the namespace's write lock.
func (b *ByNamespace[T]) Write(namespace string, change func(*T)) {
	e := b.acquire(namespace)
	defer b.release(namespace, e)
	e.mu.Lock()
	defer e.mu.Unlock()
	change(&e.value)
}

func (b *ByNamespace[T]) acquire(namespace string) *namespaceEntry[T] {
	b.mu.Lock()
	defer b.mu.Unlock()
	e := b.entries[namespace]
	if e == nil {
		if b.entries == nil {
			b.entries = map[string]*namespaceEntry[T]{}
		}
		e = &namespaceEntry[T]{}
		b.entries[namespace] = e
	}
	e.users++
	return e
}

func (b *ByNamespace[T]) release(namespace string, e *namespaceEntry[T]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	e.users--
	if e.users == 0 && e.value.Empty() {
		delete(b.entries, namespace)
	}
}
