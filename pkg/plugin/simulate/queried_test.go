package simulate

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const (
	secret    = "s3cret-t0ken"
	twoPoints = `{"status": "success", "warnings": [%q], "data": {"resultType": "matrix", "result": [{"metric": {}, "values": [[0, "1"], [60, "2"]]}]}}`
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// query returns all that the command prints, with its error.
func query(t *testing.T, manifest, url string, flags ...string) string {
	out, notes, err := executeWithNotes(t, manifest, append([]string{"-f", "-", "--prometheus", url, "--since=1h"}, flags...)...)
	return fmt.Sprint(out, notes, err)
}

func TestTheTokenGoesOnlyToPrometheus(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another server was followed") })
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		header := r.Header.Get("Authorization")
		if header != "Bearer "+secret {
			t.Errorf("got the header %q", header)
		}
		switch strings.TrimSuffix(r.URL.Path, "/api/v1/query_range") {
		case "/moved":
			http.Redirect(w, r, "/api/v1/query_range", http.StatusTemporaryRedirect)
		case "/loop":
			http.Redirect(w, r, r.URL.Path, http.StatusTemporaryRedirect)
		case "/away":
			http.Redirect(w, r, elsewhere+"/?token="+secret, http.StatusTemporaryRedirect)
		case "/refused":
			http.Error(w, header, http.StatusUnauthorized)
		case "/broken":
			http.Error(w, "\x1b[2J"+header, http.StatusBadGateway)
		case "/page":
			_, _ = fmt.Fprint(w, "<html>", header)
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 1<<20))
			}
		default:
			_, _ = fmt.Fprintf(w, twoPoints, "partial answer for "+header)
		}
	})
	file := write(t, "token", "\ufeff"+secret+"\r\n")
	for path, want := range map[string]string{
		"/":        "Note: Prometheus warned: partial answer for Bearer TOKEN\n",
		"/moved":   "with a peak of 2 cores",
		"/loop":    "redirects without end",
		"/away":    "it redirects to " + elsewhere + ", which is not followed",
		"/refused": "401 Unauthorized: Bearer TOKEN; credentials and headers go in",
		"/broken":  "502",
		"/page":    "not that of a Prometheus query",
		"/endless": "larger than the limit of 64 MiB",
	} {
		got := query(t, hpa("", cpu)+deployment, url+path, "--prometheus-token-file", file, "--query=a")
		if !strings.Contains(got, want) || strings.Contains(got, secret[:6]) || strings.Contains(got, "\x1b") {
			t.Errorf("%s: want %q and no token, got %s", path, want, got)
		}
	}
}

func TestRefusalsBeforeAnyQuery(t *testing.T) {
	url := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a query was sent") })
	web := hpa("", cpu) + deployment
	selected := func(label string) string {
		return hpa("", strings.Replace(queue, "name: queue", "name: queue, selector: {matchLabels: {"+label+": a}}", 1))
	}
	twoQueues := hpa("", queue, strings.Replace(queue, "name: queue", "name: queue, selector: {matchLabels: {a: b}}", 1))
	for want, c := range map[string]struct{ manifest, flags string }{
		"given twice for the metric queue":                        {twoQueues, "--query=queue=a --query=queue=b"},
		"metrics 1 and 2 differ, but both match the --query":      {twoQueues, "--query=queue=a"},
		"no file has Deployment/web":                              {hpa("", cpu), ""},
		"--prometheus-token-file: no such file":                   {web, "--prometheus-token-file=" + secret},
		"it must hold one token":                                  {web, "--prometheus-token-file=" + write(t, "token", "token: "+secret)},
		"only one file can be standard input":                     {web, "--prometheus-token-file=-"},
		"Prometheus must be a URL":                                {web, "--prometheus=user:" + secret + "@" + strings.TrimPrefix(url, "http://")},
		"--since needs --prometheus":                              {web, "--prometheus= --load=load.csv"},
		"not both":                                                {web, "--load=load.csv"},
		"--column needs --load":                                   {web, "--column=cpu=a"},
		`--prometheus-labels: "a}" is not the name`:               {web, "--prometheus-labels=a}=b"},
		"--step must be from 1s":                                  {web, "--step=0"},
		"at least one --step":                                     {web, "--step=2h"},
		"limit of 1,000,000 rows":                                 {web, "--step=1s --since=30d"},
		"--query must start with one of the HPA's metrics":        {web, "--query=cpus=sum(a)"},
		"as in 'cpu=sum(...)'":                                    {hpa("", cpu, queue) + deployment, "--query=sum(a)"},
		"KEDA serves queue, and no file has the ScaledObject a":   {selected("scaledobject.keda.sh/name"), ""},
		`"resource.labels.id" is not the name of a Prometheus`:    {selected("resource.labels.id"), ""},
		"for the total of all pods, with --query jobs_total=PROM": {hpa("", strings.Replace(queue, "queue", "jobs_total", 1)), ""},
		"only cpu and memory":                                     {hpa("", strings.Replace(cpu, "cpu", "ephemeral-storage", 1)), "--requests=ephemeral-storage=1Gi"},
	} {
		if got := query(t, c.manifest, url, strings.Fields(c.flags)...); !strings.Contains(got, want) || strings.Contains(got, secret) {
			t.Errorf("want %q and no token, got %s", want, got)
		}
	}
}
