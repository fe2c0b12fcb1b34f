package live

import "sync"

// spotChecks is the number of queries that an API must answer before any status stands in for it.
const spotChecks = 20

// spotCheck finds an adapter that has failed since the statuses were written, as when it hangs and holds up the controller.
type spotCheck struct {
	mu      sync.Mutex
	begun   int
	failed  bool
	running sync.WaitGroup
}

// spares reports whether a query need not be sent. The first few callers send theirs through works, and the others wait for those.
func (s *spotCheck) spares(works func() bool) bool {
	if s.begin() {
		s.end(works())
		return false
	}
	s.running.Wait()
	return !s.failed
}

func (s *spotCheck) begin() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.begun == spotChecks {
		return false
	}
	s.begun++
	s.running.Add(1)
	return true
}

func (s *spotCheck) end(worked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failed = s.failed || !worked
	s.running.Done()
}
