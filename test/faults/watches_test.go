package faults

import (
	"io"
	"sync"
)

// watches are the streams that pass through one proxy.
type watches struct {
	// flow is locked while events are held back.
	flow sync.RWMutex

	mu      sync.Mutex
	streams []io.Closer
}

type watchStream struct {
	io.ReadCloser
	flow *sync.RWMutex
}

func (s watchStream) Read(buffer []byte) (int, error) {
	n, err := s.ReadCloser.Read(buffer)
	s.flow.RLock()
	defer s.flow.RUnlock()
	return n, err
}

func (w *watches) track(body io.ReadCloser) io.ReadCloser {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.streams = append(w.streams, body)
	return watchStream{ReadCloser: body, flow: &w.flow}
}

// freeze leaves the streams open and silent until thaw.
func (w *watches) freeze() (thaw func()) {
	w.flow.Lock()
	return w.flow.Unlock
}

// cut breaks every stream.
func (w *watches) cut() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, stream := range w.streams {
		_ = stream.Close()
	}
	w.streams = nil
}
