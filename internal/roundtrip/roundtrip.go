// Package roundtrip puts a function in front of a Kubernetes client's transport.
package roundtrip

import (
	"net/http"

	"k8s.io/client-go/transport"
)

// Handler answers a request, usually by passing it to next.
type Handler func(request *http.Request, next http.RoundTripper) (*http.Response, error)

// Wrapper returns a wrapper for rest.Config.Wrap that sends every request to the handler.
func Wrapper(handle Handler) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper { return wrapped{next, handle} }
}

type wrapped struct {
	next   http.RoundTripper
	handle Handler
}

func (w wrapped) RoundTrip(request *http.Request) (*http.Response, error) {
	return w.handle(request, w.next)
}

func (w wrapped) WrappedRoundTripper() http.RoundTripper { return w.next }
