package metricsapi

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
)

func usageFrom(t *testing.T, handler http.HandlerFunc) (Usage, error) {
	server := httptest.NewServer(handler)
	defer server.Close()
	api, err := New(&rest.Config{Host: server.URL}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return api.Usage(t.Context(), "shop", "app=web")
}

func TestEndlessAnswerIsNotReadToItsEnd(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusInternalServerError} {
		var sent atomic.Int64
		_, err := usageFrom(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			for chunk := strings.Repeat(" ", 1<<20); sent.Add(1<<20) < 20*MaxAnswerBytes; {
				if _, err := io.WriteString(w, chunk); err != nil {
					return
				}
			}
		})
		// The sockets buffer some more.
		if err == nil || errors.Is(err, errTooLarge) != (status == http.StatusOK) || sent.Load() > 4*MaxAnswerBytes {
			t.Errorf("status %d: got %v after %d bytes", status, err, sent.Load())
		}
	}
}

func TestBadAmountCostsOnlyItsOwnSample(t *testing.T) {
	for text, valid := range map[string]bool{
		`"250m"`: true, `0.25`: true, `"25e-2"`: true, `"NaN"`: false, `"1e-999999999"`: false, `1e-999999999`: false, `null`: false, `{}`: false,
		`" 1E-999999999 "`: false, `"1234567890123456789e999999999"`: false,
		// As an int32, these exponents are -999999999 and -2.
		`"1e3294967297"`: false, `"25e4294967294"`: false,
	} {
		usage, err := usageFrom(t, func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"kind": "PodMetricsList", "items": [{"metadata": {"name": "web"},
				"timestamp": null, "window": "15s", "containers": [{"name": "app", "usage": {"memory": "1Ki", "cpu": `+text+`}}]}]}`)
		})
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		amounts := usage["web"].Containers[0].Usage
		if cpu := amounts["cpu"]; cpu.Valid != valid || valid && cpu.Milli.Int32() != 250 || amounts["memory"].Milli.Int32() != 1024_000 {
			t.Errorf("%s is read as %+v", text, amounts)
		}
	}
}
