package cli

import (
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progressInterval is the time between two drawings, and before the first, so that a quick command draws nothing.
const progressInterval = 500 * time.Millisecond

// Progress shows on a terminal how much is done and how long that has taken. Its methods may be called concurrently.
type Progress struct {
	done, total atomic.Int64

	mu  sync.Mutex
	bar *progressbar.ProgressBar
	// next is the next drawing, or nil if there is none.
	next *time.Timer
}

// NewProgress starts to draw on w, if that is a terminal. A total of 0 is one that is not known yet.
func NewProgress(w io.Writer, description string, total int) *Progress {
	p := &Progress{bar: progressbar.NewOptions(-1, progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(description), progressbar.OptionSetWidth(20),
		progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(true),
		progressbar.OptionClearOnFinish())}
	p.SetTotal(total)
	if TerminalWidth(w) > 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.next = time.AfterFunc(progressInterval, p.draw)
	}
	return p
}

func (p *Progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next == nil {
		return
	}
	if total := p.total.Load(); total > 0 {
		p.bar.ChangeMax64(total)
	}
	_ = p.bar.Set64(p.done.Load())
	p.next.Reset(progressInterval)
}

// Add counts n more steps as done.
func (p *Progress) Add(n int) { p.done.Add(int64(n)) }

// SetTotal gives the number of steps.
func (p *Progress) SetTotal(total int) { p.total.Store(int64(total)) }

// Above erases the progress while write prints whole lines.
func (p *Progress) Above(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next != nil {
		_ = p.bar.Clear()
	}
	write()
}

// Stop erases the progress for good. It may be called again.
func (p *Progress) Stop() {
	p.Above(func() { p.next = nil })
}
