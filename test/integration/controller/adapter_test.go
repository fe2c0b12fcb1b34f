package controller

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"unicode"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// handlers holds the http.HandlerFunc that answers for a namespace in place of the adapter.
var handlers sync.Map

func intercept() {
	for _, api := range adapter.APIs() {
		shared.Adapter.Intercept(api, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if handler, ok := handlers.Load(r.PathValue("namespace")); ok {
				next = handler.(http.HandlerFunc)
			}
			next.ServeHTTP(w, r)
		})
	}
}

func (s space) answer(code int, body string) {
	intercept()
	handlers.Store(s.name, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}))
}

func failure(message string) string {
	body, _ := json.Marshal(metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: 500, Message: message})
	return string(body)
}

func TestBadAnswersGiveShortCleanMessages(t *testing.T) {
	for name, c := range map[string]struct {
		code    int
		body    string
		reason  hpav2.MetricReason
		message string
	}{
		"no body":          {200, ``, hpav2.MetricFetchFailed, "malformed answer"},
		"no items":         {200, `{"items":[]}`, hpav2.MetricNoSamples, "no metrics returned"},
		"no value":         {200, `{"items":[{"metricName":"queue"}]}`, hpav2.MetricNoSamples, "returned no number"},
		"an adapter's NaN": {200, `{"items":[{"value":"-9223372036854775808m"}]}`, hpav2.MetricNoSamples, "returned no number"},
		"KEDA's NaN":       {200, `{"items":[{"value":"-9223372036854775808"}]}`, hpav2.MetricNoSamples, "returned no number"},
		"null value":       {200, `{"items":[{"value":null}]}`, hpav2.MetricNoSamples, "returned no number"},
		"not a number":     {200, `{"items":[{"value":"NaN"}]}`, hpav2.MetricFetchFailed, "malformed answer"},
		"endless to read":  {200, `{"items":[{"value":"1e-999999999"}]}`, hpav2.MetricFetchFailed, "too many digits"},
		"2 MiB error":      {500, failure(strings.Repeat("long ", 2<<20/5)), hpav2.MetricFetchFailed, "long long"},
		"escape codes":     {500, failure("\x1b[2Jgone\r\n\u202e\x07"), hpav2.MetricFetchFailed, "[2Jgone"},
	} {
		t.Run(name, func(t *testing.T) {
			if kind.labelled && c.message == "too many digits" {
				t.Skip("stock's controller would never finish reading it")
			}
			t.Parallel()
			s := newSpace(t, shared)
			s.answer(c.code, c.body)
			s.autoscale(s.deployment("web", 3, nil), fixture.External("queue", fixture.Average("1")))
			d := expect(s, "web", proposals, string(c.reason))
			if d.DesiredReplicas != 3 {
				t.Errorf("the count became %d", d.DesiredReplicas)
			}
			status := must(s.hpas.Get(t.Context(), "web", metav1.GetOptions{}))(s).Status
			for _, text := range []string{d.Message, d.Metrics[0].Message, status.Conditions[1].Message, s.event("FailedGetExternalMetric")[0].Message} {
				if !strings.Contains(text, c.message) || len(text) > 450 || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
					t.Errorf("want a short, clean message with %q, got %q", c.message, text)
				}
			}
		})
	}
}

func TestHugeValuesSaturate(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.answer(200, `{"items":[{"value":"1e999999999"}]}`)
	s.autoscale(s.deployment("web", 4, nil), fixture.External("queue", fixture.Average("1n")), fixture.External("queue", fixture.Average("9e99")))
	expect(s, "web", settled, 50)
	expect(s, "web", proposals, "2147483647 1")
	if shown := s.kubectl("get", kind.shortName, "web", "-o=jsonpath={.status.currentMetrics[0].external.current.averageValue}"); shown != "20e27" {
		t.Errorf("1e30 over 50 replicas is shown as %s", shown)
	}
}

func TestAThousandFailingMetrics(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.answer(500, failure(strings.Repeat("<\"é", 1000)))
	var metrics []autoscalingv2.MetricSpec
	for i := range 1000 {
		name := fmt.Sprint(i, "&")
		// JSON has six bytes for each &, and the custom kind is stored as that. The decision shows only these.
		if i < hpav2.MaxDecisionMetrics {
			name += strings.Repeat("&", 300)
		}
		metrics = append(metrics, fixture.External(name, fixture.Average("1")))
	}
	s.autoscale(s.deployment("web", 3, nil), metrics...)
	d := expect(s, "web", reason, hpav2.ReasonInvalidMetrics)
	s.kubectl("delete", kind.shortName, "web")
	if size := len(must(json.Marshal(d))(s)); size >= 32<<10 || len(d.Metrics) != hpav2.MaxDecisionMetrics {
		t.Errorf("the decision has %d bytes and %d metrics", size, len(d.Metrics))
	}
}

func TestQueriesCarryTheirSelectorsAndStayInTheNamespace(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	target := s.web(1, "")
	var asked sync.Map
	intercept()
	handlers.Store(s.name, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, _ := url.QueryUnescape(r.URL.RawQuery)
		asked.Store(strings.Replace(r.URL.Path, s.name, "NS", 1)+" "+query, true)
		_ = json.NewEncoder(w).Encode(map[string][]map[string]resource.Quantity{"items": {{"value": resource.MustParse("1")}}})
	}))
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"verb": "get"}}
	pods, object, external := fixture.Pods("rps", "1"), fixture.Object("hits?x=1#", fixture.Value("1")), fixture.External("s0-queue", fixture.Value("1"))
	pods.Pods.Metric.Selector, object.Object.Metric.Selector, external.External.Metric.Selector = selector, selector, selector
	foreign := fixture.Object("cost", fixture.Value("1"))
	foreign.Object.DescribedObject.Kind, foreign.Object.DescribedObject.Name = "Namespace", "kube-system"
	s.autoscale(target, pods, object, external, foreign)
	expect(s, "web", proposals, "NoSamples 1 1 1")

	for _, want := range []string{
		"/apis/custom.metrics.k8s.io/v1beta2/namespaces/NS/pods/*/rps labelSelector=app=web&metricLabelSelector=verb=get",
		"/apis/custom.metrics.k8s.io/v1beta2/namespaces/NS/services/front/hits?x=1# metricLabelSelector=verb=get",
		"/apis/external.metrics.k8s.io/v1beta1/namespaces/NS/s0-queue labelSelector=verb=get",
		"/apis/custom.metrics.k8s.io/v1beta2/namespaces/NS/metrics/cost ",
	} {
		if _, ok := asked.Load(want); !ok {
			t.Errorf("no query was %q", want)
		}
	}
}
