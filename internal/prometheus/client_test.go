package prometheus

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/pflag"
)

const (
	secret = "s3cret-t0ken"
	one    = `{"status": "success", "warnings": [%q], "data": {"resultType": "scalar", "result": [0, "1"]}}`
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func connect(t *testing.T, args ...string) *Client {
	var f Flags
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.Bind(set)
	errParse := set.Parse(args)
	client, err := f.Client()
	if err := errors.Join(errParse, err); err != nil {
		t.Fatal(err)
	}
	return client
}

func TestNoURLIsNoClient(t *testing.T) {
	if client := connect(t); client != nil {
		t.Errorf("got %v", client)
	}
}

func TestTheFileGivesTLSHeadersAndATokenThatChanges(t *testing.T) {
	var got atomic.Value
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got.Store(r.Header.Get("X-Scope-OrgID") + " " + r.Header.Get("Authorization") + " " + r.FormValue("query"))
		_, _ = fmt.Fprintf(w, one, "partial for "+r.Header.Get("Authorization"))
	}))
	defer server.Close()
	dir := t.TempDir()
	write(t, dir, "ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	file := write(t, dir, "http.yaml", "{tls_config: {ca_file: ca.crt}, authorization: {credentials_file: token}, http_headers: {X-Scope-OrgID: {values: [shop]}}}")
	client := connect(t, "--prometheus-url", server.URL, "--prometheus-config-file", file)
	for _, token := range []string{"first", "second"} {
		write(t, dir, "token", token+"\n")
		value, warnings, err := client.Query(t.Context(), `a{b="&c"} + 1`)
		if err != nil {
			t.Fatal(err)
		}
		if value.(*model.Scalar).Value != 1 || fmt.Sprint(warnings) != "[partial for Bearer TOKEN]" || got.Load() != "shop Bearer "+token+` a{b="&c"} + 1` {
			t.Errorf("sent %q, and got %v with %q", got.Load(), value, warnings)
		}
	}
}

func TestARefusalIsSentOnceAndHasTheServersWords(t *testing.T) {
	for _, status := range []int{400, 401, 403, 405, 413, 422, 429, 501, 503} {
		for _, body := range []string{"over\nthe quota\n", `{"status": "error", "errorType": "x", "error": "over the quota"}`} {
			var requests atomic.Int32
			url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				w.Header().Set("Retry-After", "7")
				http.Error(w, body, status)
			})
			_, _, err := connect(t, "--prometheus-url", url).Query(t.Context(), "up")
			failure, ok := errors.AsType[*Error](err)
			want := fmt.Sprintf("%d %s: over the quota", status, http.StatusText(status))
			if !ok || failure.Status != status || failure.RetryAfter != 7*time.Second || !strings.HasPrefix(err.Error(), want) || requests.Load() != 1 {
				t.Errorf("want %q after one request, got %#v after %d", want, err, requests.Load())
			}
		}
	}
}

func TestNoErrorHasACredential(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		http.Error(w, fmt.Sprint(password, r.Header["Authorization"], r.Header["X-Key"], r.URL), http.StatusUnauthorized)
	})
	dir := t.TempDir()
	write(t, dir, "key", secret)
	for _, c := range []struct{ url, file, want string }{
		{strings.Replace(url, "//", "//me:"+secret+"@", 1), "", "TOKEN[Basic TOKEN]"},
		{url + "?key=" + secret, "", "key=TOKEN"},
		{url, "basic_auth: {username: me, password_file: key}", "TOKEN[Basic TOKEN]"},
		{url, "bearer_token: " + secret, "[Bearer TOKEN]"},
		{url, "http_headers: {x-key: {files: [key]}}", "[TOKEN]"},
		{url, "authorization: " + secret, "line 1: cannot unmarshal"},
		{url, secret, "line 1: cannot unmarshal"},
		{"me:" + secret + "@localhost", "", "must be a URL"},
	} {
		client, err := (&Flags{URL: c.url, ConfigFile: write(t, dir, "http.yaml", c.file)}).Client()
		if err == nil {
			_, _, err = client.Query(t.Context(), "up")
		}
		got := fmt.Sprint(err)
		if !strings.Contains(got, c.want) || strings.Contains(got, secret[:6]) || strings.Contains(got, base64.StdEncoding.EncodeToString([]byte("me:"+secret))) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAnswersOfTheWrongFormOrSize(t *testing.T) {
	for body, want := range map[string]string{
		"<html>": "not that of a Prometheus", "{}": "not that of a Prometheus", `{"data": null}`: "not that of a Prometheus",
		`{"status": "success", "data": {"resultType": "vector", "result": [null]}}`: "not that of a Prometheus",
		fmt.Sprintf(one, strings.Repeat("a", MaxInstantBytes)):                      "larger than the limit of 1 MiB",
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, body) })
		if _, _, err := connect(t, "--prometheus-url", url).Query(t.Context(), "up"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.80s: want %q, got %v", body, want, err)
		}
	}
}

func TestTheDeadlineIsTheTimeout(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	client := connect(t, "--prometheus-url", serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if seconds, err := strconv.ParseFloat(r.FormValue("timeout"), 64); err != nil || seconds < 3000 || seconds > 3600 {
			t.Errorf("got the timeout %q", r.FormValue("timeout"))
		}
		cancel()
		<-r.Context().Done()
	}))
	if _, _, err := client.Query(ctx, "up"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	past, cancelPast := context.WithTimeout(t.Context(), 0)
	defer cancelPast()
	if _, _, err := client.Query(past, "up"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
