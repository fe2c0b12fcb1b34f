// Package lease follows the controller manager's own leader election, which exposes nothing but its events and its requests.
// A lease of our own would not do: in a rolling upgrade, a stock leader is still scaling.
package lease

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/component-base/config"

	"github.com/kube-hpa/kube-hpa/internal/roundtrip"
)

var errLeaseLapsed = errors.New("this controller manager has not renewed its leader lease in time")

// Lease is what is known of one lease. It is the event recorder that the election must use.
type Lease struct {
	record.EventRecorder
	name string

	acquired, lost chan struct{}
	acquire, lose  func()

	// term is how long after a renewal was sent no other manager can have taken over, less a margin for a write to arrive.
	term    time.Duration
	renewed atomic.Pointer[time.Time]
}

// Follow watches the renewals that are sent with the config, and passes events on to the recorder.
func Follow(name string, election *config.LeaderElectionConfiguration, kubeconfig *rest.Config, events record.EventRecorder) *Lease {
	l := &Lease{
		EventRecorder: events, name: name, acquired: make(chan struct{}), lost: make(chan struct{}),
		term: (election.RenewDeadline.Duration + election.LeaseDuration.Duration) / 2,
	}
	l.acquire, l.lose = sync.OnceFunc(func() { close(l.acquired) }), sync.OnceFunc(func() { close(l.lost) })

	path := fmt.Sprintf("/apis/%s/namespaces/%s/leases/%s", coordinationv1.SchemeGroupVersion, election.ResourceNamespace, name)
	kubeconfig.Wrap(roundtrip.Wrapper(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		sent := time.Now()
		response, err := next.RoundTrip(request)
		if err == nil && response.StatusCode == http.StatusOK && request.Method == http.MethodPut && strings.HasSuffix(request.URL.Path, path) {
			l.renewed.Store(&sent)
		}
		return response, err
	}))
	return l
}

// Eventf sees the events of every lease that the manager campaigns for.
func (l *Lease) Eventf(object runtime.Object, eventType, reason, format string, args ...any) {
	if subject, ok := object.(*coordinationv1.Lease); ok && subject.Name == l.name && reason == "LeaderElection" {
		switch message := fmt.Sprintf(format, args...); {
		case strings.HasSuffix(message, " became leader"):
			l.acquire()
		case strings.HasSuffix(message, " stopped leading"):
			l.lose()
		}
	}
	l.EventRecorder.Eventf(object, eventType, reason, format, args...)
}

// WhileHeld runs work from when the lease is acquired until it is lost or ctx ends. A manager never leads twice.
func (l *Lease) WhileHeld(ctx context.Context, work func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-l.lost:
			cancel()
		case <-ctx.Done():
		}
	}()
	select {
	case <-l.acquired:
		work(ctx)
	case <-ctx.Done():
	}
}

// Fence refuses writes once the lease may have passed to another manager.
// A process that was paused takes seconds to find out that it has lost, and must not scale meanwhile.
func (l *Lease) Fence(next http.RoundTripper) http.RoundTripper {
	return roundtrip.Wrapper(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if renewed := l.renewed.Load(); request.Method != http.MethodGet && (renewed == nil || time.Since(*renewed) > l.term) {
			return nil, errLeaseLapsed
		}
		return next.RoundTrip(request)
	})(next)
}
