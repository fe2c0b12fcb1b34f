package throttle

import (
	"context"
	"errors"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
)

// ErrNotSent is the error of a request that was canceled or expired while it waited.
var ErrNotSent = errors.New("the request was given up before it was sent")

// Request says how a caller of Do waits.
type Request struct {
	Namespace string
	Priority  Priority
	// Cancel and Expires end the wait. Unlike a context, they leave alone a request that has been sent. Both are optional.
	Cancel  <-chan struct{}
	Expires time.Time
}

// GivenUp reports whether the request has been canceled or has expired.
func (r Request) GivenUp() bool {
	select {
	case <-r.Cancel:
		return true
	default:
		return r.Expired()
	}
}

// Expired reports whether the request's time has passed.
func (r Request) Expired() bool { return !r.Expires.IsZero() && !time.Now().Before(r.Expires) }

// Do runs send once it has a slot, and returns its error. The context of send ends with ctx, or at the pool's timeout.
func (p *Pool) Do(ctx context.Context, r Request, send func(context.Context) error) error {
	done := make(chan error, 1)
	j := p.Submit(r.Namespace, r.Priority, func(slot context.Context) {
		if r.GivenUp() {
			done <- ErrNotSent
			return
		}
		done <- Send(slot, ctx, send)
	})
	var expired <-chan time.Time
	if !r.Expires.IsZero() {
		expired = time.After(time.Until(r.Expires))
	}
	select {
	case err := <-done:
		return err
	case <-r.Cancel:
	case <-expired:
	case <-ctx.Done():
	}
	if j.Cancel() {
		return ErrNotSent
	}
	return <-done
}

// Send runs a job's request until the job's context ends or the caller's does.
// It turns a panic into an error, and the error of a context that ended into its cause.
func Send(job, caller context.Context, send func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(job)
	defer cancel(nil)
	defer context.AfterFunc(caller, func() { cancel(context.Cause(caller)) })()
	err := telemetry.Contain(ctx, func() error { return send(ctx) })
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
