package faults

import (
	"bytes"
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

// demandHeader carries the count that a sound sample asks for, from the adapter to the proxy.
const demandHeader = "X-Demand"

var requestInfos = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// call is one request of a manager, which a tamperer may answer itself or forward.
type call struct {
	*request.RequestInfo
	request *http.Request
	forward func() (*http.Response, error)
}

func (c call) isScaleWrite() bool { return c.Subresource == "scale" && c.Verb != "get" }

func (c call) isStatusWrite() bool {
	return c.Resource == "horizontalpodautoscalers" && c.Subresource == "status"
}

func (c call) isLease() bool { return c.Resource == "leases" }

// body returns the request's body and leaves it readable.
func (c call) body() []byte {
	body, _ := io.ReadAll(c.request.Body) // a cut body fails to decode
	c.request.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

func (c call) refuse(status int) (*http.Response, error) {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: http.NoBody, Request: c.request}, nil
}

type tamperer func(call) (*http.Response, error)

// proxy stands between one manager and the API server. It records what the manager does.
type proxy struct {
	name    string
	url     string
	cluster *localcluster.Cluster
	journal *journal
	watches watches
	tamper  atomic.Pointer[tamperer]
	// asManager presents the manager's certificate, and asBearer leaves a token to speak for itself.
	asManager, asBearer http.RoundTripper
}

func newProxy(t *testing.T, c *localcluster.Cluster, j *journal, name string) *proxy {
	t.Helper()
	p := &proxy{name: name, cluster: c, journal: j}
	identity, err := c.ConfigFor(c.Config.Host, user.KubeControllerManager)
	clustertest.Must(t, err)
	p.asManager, err = rest.TransportFor(identity)
	clustertest.Must(t, err)
	p.asBearer, err = rest.TransportFor(rest.AnonymousClientConfig(identity))
	clustertest.Must(t, err)
	server, err := url.Parse(c.Config.Host)
	clustertest.Must(t, err)
	p.url, err = c.Serve(&httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(server) },
		Transport:     p,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	})
	clustertest.Must(t, err)
	return p
}

// tamperWith applies a tamperer until the returned function is called.
func (p *proxy) tamperWith(tamper tamperer) (stop func()) {
	p.tamper.Store(&tamper)
	return func() { p.tamper.Store(nil) }
}

func (p *proxy) RoundTrip(r *http.Request) (*http.Response, error) {
	info, err := requestInfos.NewRequestInfo(r)
	if err != nil {
		return nil, err
	}
	c := call{RequestInfo: info, request: r}
	e := event{at: time.Now(), manager: p.name, namespace: info.Namespace}
	if c.isScaleWrite() {
		var scale autoscalingv1.Scale
		if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(c.body(), nil, &scale); err != nil {
			return nil, err
		}
		e.kind, e.to, e.unconditional = attempted, scale.Spec.Replicas, scale.ResourceVersion == ""
		p.journal.add(e)
	}
	c.forward = func() (*http.Response, error) { return p.forward(c, e) }
	if tamper := p.tamper.Load(); tamper != nil {
		return (*tamper)(c)
	}
	return c.forward()
}

func (p *proxy) forward(c call, e event) (*http.Response, error) {
	r := c.request
	if c.isScaleWrite() {
		// The outcome is recorded even if the manager dies first. A conditional write that
		// succeeds has replaced the count that is read here.
		r = r.WithContext(context.WithoutCancel(r.Context()))
		scale, err := p.cluster.Client.AppsV1().Deployments(c.Namespace).GetScale(r.Context(), c.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		e.from = scale.Spec.Replicas
	}
	transport := p.asManager
	if r.Header.Get("Authorization") != "" {
		transport = p.asBearer
	}
	response, err := transport.RoundTrip(r)
	if err == nil && response.StatusCode < http.StatusMultipleChoices {
		p.observe(c, e, response)
	}
	return response, err
}

func (p *proxy) observe(c call, e event, response *http.Response) {
	demand, err := strconv.ParseInt(response.Header.Get(demandHeader), 10, 32)
	switch {
	case err == nil:
		e.kind, e.to = sampled, int32(demand)
	case c.isScaleWrite():
		e.kind = scaled
	case c.isLease() && c.request.Method != http.MethodGet:
		e.kind, e.namespace = leased, ""
	case c.Verb == "watch":
		response.Body = p.watches.track(response.Body)
		return
	default:
		return
	}
	p.journal.add(e)
}
