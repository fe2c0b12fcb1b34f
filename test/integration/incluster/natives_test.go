package incluster

import (
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
)

// withNativesThrough starts a cluster whose controller lists and watches the native HPAs of all namespaces through a handler.
func withNativesThrough(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) space {
	c := clustertest.Start(t, controlPlane())
	clustertest.Must(t, c.InstallChart(t.Context()))
	server := httputil.NewSingleHostReverseProxy(must(url.Parse(c.Config.Host))(t))
	server.Transport = must(rest.TransportFor(rest.AnonymousClientConfig(c.Config)))(t)
	server.FlushInterval = -1
	proxy := http.NewServeMux()
	proxy.Handle("/", server)
	proxy.HandleFunc("/apis/"+native+"/"+customkind.Plural, func(w http.ResponseWriter, r *http.Request) { handle(w, r, server) })
	clustertest.StartController(t, c, localcluster.ControllerOptions{Server: must(c.Serve(proxy))(t), Flags: []string{quickPeriod, noElection}})
	return newSpace(t, c)
}

func TestNoCountIsWrittenWhileTheWatchOfNativeHPAsIsBehind(t *testing.T) {
	t.Parallel()
	s := withNativesThrough(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		// The watch looks healthy, and tells of nothing.
		r.URL.RawQuery += "&labelSelector=none"
		server.ServeHTTP(w, r)
	})
	s.web(1, "2")
	s.apply(onQueue(custom, atOnce))
	s.expect(replicas, "<2>")

	s.nativeHPA("2")
	s.setQueue("5")
	s.expect(decision, "UpdateFailed 5", "the native HPA old has it too")
	s.wantReplicas(2)
}

// mutable is a response that loses what is written to it while muted is set.
type mutable struct {
	http.ResponseWriter
	muted *atomic.Bool
}

func (m mutable) Write(p []byte) (int, error) {
	if m.muted.Load() {
		return io.Discard.Write(p)
	}
	return m.ResponseWriter.Write(p)
}

func (m mutable) Unwrap() http.ResponseWriter { return m.ResponseWriter }

func TestDryRunEndsWhileTheWatchOfNativeHPAsIsStalled(t *testing.T) {
	t.Parallel()
	var stalled atomic.Bool
	s := withNativesThrough(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(mutable{w, &stalled}, r)
		if stalled.Load() {
			<-r.Context().Done()
		}
	})
	s.web(2, "5")
	s.nativeHPA("2")
	s.apply(onQueue(custom, atOnce))
	s.expect(decision, "DryRun 5")

	stalled.Store(true)
	s.kubectl("delete", "hpa", "old")
	s.expect(replicas, "<5>")
}
