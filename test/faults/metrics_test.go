package faults

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
)

var garbage = []struct{ contentType, body string }{
	{"application/json", `{"kind": "ExternalMetricValueList", "items": [{"value": "99`},
	{"application/json", `{}`},
	{"application/json", `{"items": [{"value": "many", "containers": [{"usage": {"memory": "lots"}}]}]}`},
	{"application/json", `{"apiVersion": "v1", "kind": "Pod"}`},
	{"application/vnd.kubernetes.protobuf", "k8s\x00\xff\xff\xff\xff"},
	{"text/html", "<h1>Sign in</h1>\x1b[2J"},
}

func dropMetrics(t *testing.T, w *world) {
	w.outage(t, func(http.ResponseWriter) { panic(http.ErrAbortHandler) })
}

func garbleMetrics(t *testing.T, w *world) {
	roll := w.dice()
	w.outage(t, func(response http.ResponseWriter) {
		answer := garbage[roll(len(garbage))]
		response.Header().Set("Content-Type", answer.contentType)
		_, _ = io.WriteString(response, answer.body)
	})
}

func delayMetrics(t *testing.T, w *world) {
	w.impairMetrics(t, func(response http.ResponseWriter, r *http.Request, next http.Handler) {
		time.Sleep(2 * period)
		w.answerSoundly(response, r, next)
	})
}

func (w *world) outage(t *testing.T, fail func(http.ResponseWriter)) {
	w.impairMetrics(t, func(response http.ResponseWriter, _ *http.Request, _ http.Handler) { fail(response) })
	w.journal.add(event{kind: recovered, at: time.Now()})
}

// impairMetrics flips the demand and impairs all three APIs, until every HPA has met the fault for a window.
func (w *world) impairMetrics(t *testing.T, impaired adapter.Interceptor) {
	var namespaces sync.Map
	var struck atomic.Int32
	w.interceptMetrics(func(response http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, seen := namespaces.LoadOrStore(r.PathValue("namespace"), true); !seen {
			struck.Add(1)
		}
		impaired(response, r, next)
	})
	defer w.interceptMetrics(w.answerSoundly)
	w.flip()
	w.awaitHits(t, &struck, len(w.workloads))
	time.Sleep(window)
}
