package skew_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

func TestStockManagerOnOurServer(t *testing.T) {
	w := newWorkload(t, apitest.HPA())
	w.Status().Patch(types.MergePatchType, `{"status":{"lastScaleDecision":{"direction":"None","reason":"WithinTolerance"}}}`).Accepted()
	startManager(t, localcluster.ManagerOptions{Build: localcluster.Stock})
	w.follows(3)
	// The spec fields outlive its status writes. A decision that nobody maintains does not.
	w.Holds(apitest.SpecFields())
	apitest.Equal(t, "generation", 1, w.Get().Generation)
}

func TestOurManagerOnStockServer(t *testing.T) {
	w := newWorkload(t, apitest.PlainHPA())
	proxy := startCountingProxy(t, stockServer(t), w.Namespace)
	startManager(t, localcluster.ManagerOptions{Gates: localcluster.AllGates, Server: proxy.url})
	w.follows(3)
	w.Holds(apitest.Fields{})
	proxy.expectQuietStatus(t)
}

// traffic counts what a manager sends about one namespace.
type traffic struct {
	url                 string
	syncs, statusWrites atomic.Int32
}

func startCountingProxy(t *testing.T, server *localcluster.APIServer, namespace string) *traffic {
	t.Helper()
	backend, err := url.Parse(server.Config.Host)
	clustertest.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(backend)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	proxy.Transport, err = rest.TransportFor(server.Config)
	clustertest.Must(t, err)

	counts := &traffic{}
	counts.url, err = shared.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, namespace+"/queue"):
			counts.syncs.Add(1)
		case strings.HasSuffix(r.URL.Path, namespace+"/horizontalpodautoscalers/web/status") && r.Method != http.MethodGet:
			counts.statusWrites.Add(1)
		}
		proxy.ServeHTTP(w, r)
	}))
	clustertest.Must(t, err)
	return counts
}

// expectQuietStatus waits for three syncs in a row that write nothing.
func (c *traffic) expectQuietStatus(t *testing.T) {
	t.Helper()
	writes, quietSince := int32(0), int32(0)
	clustertest.Eventually(t, func() error {
		if latest := c.statusWrites.Load(); latest != writes {
			writes, quietSince = latest, c.syncs.Load()
		}
		if syncs := c.syncs.Load(); writes == 0 || syncs <= quietSince+3 {
			return fmt.Errorf("%d status writes in %d syncs, the last at sync %d", writes, syncs, quietSince)
		}
		return nil
	})
}
