package throttle

import (
	"context"
	"errors"
	"time"
)

// ErrTooSlow is the error of a request that gave up its slot. It is to be sent again, in a pool where it holds up fewer others.
var ErrTooSlow = errors.New("the request was canceled, because it was slow and others were waiting")

// slowCheckInterval is how often a slow request looks whether another has come to wait.
const slowCheckInterval = 250 * time.Millisecond

// SendUnlessSlow runs a job's request. Once that has taken the given time, it is canceled as soon as another waits for a slot.
func (p *Pool) SendUnlessSlow(ctx context.Context, slowAfter time.Duration, send func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p.cancelIfWaiting(ctx, cancel, slowAfter)
	return Send(ctx, ctx, send)
}

func (p *Pool) cancelIfWaiting(ctx context.Context, cancel context.CancelCauseFunc, after time.Duration) {
	timer := time.AfterFunc(after, func() {
		if p.Waiting() > 0 {
			cancel(ErrTooSlow)
		} else if ctx.Err() == nil {
			p.cancelIfWaiting(ctx, cancel, slowCheckInterval)
		}
	})
	context.AfterFunc(ctx, func() { timer.Stop() })
}
