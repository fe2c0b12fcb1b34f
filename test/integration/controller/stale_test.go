package controller

import (
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// muted is the body of a watch that delivers nothing once silent is set.
type muted struct {
	io.ReadCloser
	silent *atomic.Bool
}

func (m muted) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	if m.silent.Load() {
		return 0, err
	}
	return n, err
}

func TestReplicaSetNewerThanTheCache(t *testing.T) {
	t.Parallel()
	s := withoutController(t)
	var silent atomic.Bool
	var liveReads atomic.Int32
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.Config.Host))(s))
	proxy.Transport, proxy.FlushInterval = must(rest.TransportFor(s.Config))(s), -1
	proxy.ModifyResponse = func(response *http.Response) error {
		switch address := response.Request.URL; {
		case !strings.HasSuffix(address.Path, "/replicasets"):
		case address.Query().Has("watch"):
			response.Body = muted{response.Body, &silent}
		case address.Query().Has("fieldSelector"):
			liveReads.Add(1)
		}
		return nil
	}
	target := s.web(2, "50m")
	kind.start(s, must(s.Serve(proxy))(s))
	s.autoscale(target, fixture.CPU(50))
	expect(s, "web", owned, census{Owned: 2})
	if liveReads.Load() > 0 {
		t.Error("a cached ReplicaSet was read from the API server")
	}

	silent.Store(true)
	s.pods("new", 3, "50m", s.replicaSet("new", target))
	expect(s, "web", owned, census{Owned: 5})
	if liveReads.Load() == 0 {
		t.Error("the new ReplicaSet was not read, so the cache was not behind")
	}
}
