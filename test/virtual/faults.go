package virtual

// Stall makes open and new watches deliver nothing, not even a bookmark or their end. Lists still work.
// With false, they deliver what they held back.
func (s *Store[T]) Stall(stalled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stalled = stalled
	for w := range s.watchers {
		w.wake()
	}
}

// Lag freezes the API server's cache. Its watches get bookmarks and end on time, but no change. A list that names a
// version gets what the cache has. With false, the cache catches up.
func (s *Store[T]) Lag(lags bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case lags && s.frozen == nil:
		s.frozen = &frozen[T]{version: s.version.Load(), objects: s.sorted()}
	case !lags && s.frozen != nil:
		for _, c := range s.frozen.withheld {
			s.publish(c)
		}
		s.frozen = nil
	}
}

// frozen is a cache that lags.
type frozen[T Object] struct {
	version  int64
	objects  []T
	withheld []change
}

// Expire ends all watches as too old, so that informers list again.
func (s *Store[T]) Expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.watchers {
		w.expire()
	}
}

// Refuse expires all watches and fails every list and watch with err, or with nil allows them again.
func (s *Store[T]) Refuse(err error) {
	s.mu.Lock()
	s.listErr, s.watchErr = err, err
	s.mu.Unlock()
	s.Expire()
}

// RefuseWatches closes all watches and fails new ones with err, or with nil allows them again. Lists still work.
func (s *Store[T]) RefuseWatches(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchErr = err
	if err != nil {
		s.endWatches()
	}
}

// RefuseLists fails every list with err, or with nil allows them again. Open watches go on.
func (s *Store[T]) RefuseLists(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listErr = err
}

// HangLists makes lists wait until their context ends, or with false answers them.
func (s *Store[T]) HangLists(hang bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch hanging := s.listsMayBeAnswered != nil; {
	case hang && !hanging:
		s.listsMayBeAnswered = make(chan struct{})
	case !hang && hanging:
		close(s.listsMayBeAnswered)
		s.listsMayBeAnswered = nil
	}
}

// endWatches needs the lock.
func (s *Store[T]) endWatches() {
	for w := range s.watchers {
		w.end()
	}
}

// Snapshot is a backup of a cluster's etcd.
type Snapshot struct {
	version int64
	stores  []func(version int64)
}

// Snapshot takes a backup.
func (c *Cluster) Snapshot() Snapshot {
	c.writes.Lock()
	defer c.writes.Unlock()
	stores := []func(int64){
		c.HPAs.snapshot(), c.Pods.snapshot(), c.Deployments.snapshot(), c.ReplicaSets.snapshot(),
		c.StatefulSets.snapshot(), c.ReplicationControllers.snapshot(), c.CRDs.snapshot(), c.Widgets.snapshot(),
	}
	return Snapshot{version: c.version.Load(), stores: stores}
}

// Restore brings back a backup's objects and resource versions, and closes all watches.
// A watch that resumes from a later version is silent until the cluster has passed that version again.
func (c *Cluster) Restore(backup Snapshot) {
	c.writes.Lock()
	defer c.writes.Unlock()
	c.version.Store(backup.version)
	for _, restore := range backup.stores {
		restore(backup.version)
	}
}
