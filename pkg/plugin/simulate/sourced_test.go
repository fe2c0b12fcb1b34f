package simulate

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func annotated(manifest, annotations string) string {
	return strings.Replace(manifest, "name: web}", "name: web, annotations: {"+annotations+"}}", 1)
}

func withSource(metric, source string) string {
	return annotated(hpa("", metric), fmt.Sprintf("kube-hpa.io/sources: %q", "[{metric: requests, "+source+"}]"))
}

func testSources(t *testing.T, server string) {
	pods := func(series string) string { return withSource(requests, "pods: {port: 80, series: '"+series+"'}") }
	instant := func(query string) string { return withSource(hits, "prometheus: {query: '"+query+"'}") }
	for manifest, want := range map[string][]string{
		pods(`requests_total{code!="500"}`):                           {"peak of 80.", "!assumes", "requests comes from the pods, with a delay of 15s"},
		pods("container_memory_working_set_bytes{container=\"app\"}"): {"peak of 2,147,483,648."},
		instant(`rate(requests_total{code="500"}[2m])`):               {"peak of 20.", "!must trust", "!comes from the pods"},
		instant(`3 + 4 # a scalar`):                                   {"peak of 7."},
		instant(`rate(requests_total{namespace="slow"}[5m]) # note`):  {"peak of 100.", "which the controller must trust"},
		instant(`requests_total{namespace="slow"} or vector(0)`):      {"always 0 within the namespace plain"},
	} {
		wantAll(t, loadOf(t, server, withUp, "plain", manifest), want...)
	}
	wantAll(t, loadOf(t, server, withUp, "exported", pods(`requests_total{pod=~".*a"}`)), "peak of 25.")
	wantAll(t, loadOf(t, server, withUp, "plain", instant("1"), "--query=vector(5)"), "peak of 5.")

	// Only a server that has scraped a page knows its types.
	declaring := inFrontOf(t, server, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/api/v1/metadata" {
			_, _ = fmt.Fprint(w, `{"status": "success", "data": {"requests_total": [{"type": "gauge"}]}}`)
		}
		return r.URL.Path == "/api/v1/metadata"
	})
	wantAll(t, loadOf(t, declaring, withUp, "plain", pods("requests_total")), "peak of 460,000.")
}

func testTriggers(t *testing.T, server string) {
	const trigger = `{type: prometheus, metadata: {threshold: "12.5", query: 'sum(rate(requests_total{namespace="plain"}[2m]))'}}`
	scaledObject := func(triggers string) string {
		return "\n---\n{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, spec: {scaleTargetRef: {name: web}, triggers: [" + triggers + "]}}"
	}
	made := func(metric string) string {
		return hpa("", strings.Replace(hits, "name: requests", "name: "+metric+", selector: {matchLabels: {scaledobject.keda.sh/name: web}}", 1))
	}
	const kafka, cores = "{type: kafka, metadata: {lagThreshold: '5'}}, ", "{type: cpu, metricType: AverageValue, metadata: {value: 100m}}, "
	for manifest, want := range map[string][]string{
		scaledObject(trigger):                                     {"peak of 100.", "Peak replicas 8 "},
		scaledObject(cores + trigger):                             {"peak of 2 cores", "peak of 100.", "Peak replicas 20 "},
		scaledObject(kafka + trigger):                             {`the target of trigger 1, of the type "kafka", cannot be read`},
		scaledObject(strings.Replace(trigger, "12.5", "many", 1)): {"the target of trigger 1"},
		made("s1-prometheus") + scaledObject(kafka+trigger):       {"peak of 100.", "Peak replicas 4 "},
		made("s0-kafka-jobs") + scaledObject(kafka+trigger):       {"KEDA serves s0-kafka-jobs, and not from a Prometheus trigger", "--query"},
	} {
		wantAll(t, strings.Join(strings.Fields(loadOf(t, server, withUp, "plain", manifest, "web")), " "), want...)
	}
}

func TestSamplesAreLateAndCapped(t *testing.T) {
	const jump = "time,cpu\n0s,1\n1m,8\n10m,8\n"
	fast := annotated(hpa("", requests), `kube-hpa.io/sync-period-seconds: "1", kube-hpa.io/sources: "[{metric: requests, pods: {port: 80, series: a}}]"`)
	free := hpa("behavior: {scaleUp: {policies: [{type: Pods, value: 100, periodSeconds: 15}]}}", cpu)
	limited := strings.Replace(deployment, "requests: {cpu: 800m}", "limits: {cpu: 800m}", 1)
	for name, c := range map[string]struct{ manifest, load, flags, want string }{
		"by default":                {free + deployment, jump, "", "1m30s 2>16"},
		"by a flag":                 {free + deployment, jump, "--metric-delay=75s", "2m15s 2>16"},
		"from the pods":             {fast, "time,requests\n0s,30\n1m,60\n10m,60\n", "", "1m1s 1>2"},
		"a flag outranks a source":  {fast, "time,requests\n0s,30\n1m,60\n10m,60\n", "--metric-delay=5s", "1m5s 1>2"},
		"stock has no source":       {fast, "time,requests\n0s,30\n1m,60\n10m,60\n", "--stock", "1m30s 1>2"},
		"a limit hides the load":    {free + limited, jump, "", "1m30s 2>4, 2m30s 4>8, 3m30s 8>16"},
		"so does a LimitRange's":    {free + deployment + strings.Replace(limitRange("1800m"), "defaultRequest", "default", 1), jump, "", "1m30s 2>8, 2m30s 8>16"},
		"so does that of the pod":   {free + strings.Replace(deployment, "spec: {containers", "spec: {resources: {requests: {cpu: 1}, limits: {cpu: 2}}, containers", 1), jump, "", "1m30s 2>8, 2m30s 8>16"},
		"a request lifts the limit": {free + limited, jump, "--requests=cpu=2 --replicas=1", "1m30s 1>2, 2m30s 2>4, 3m30s 4>8"},
	} {
		out, err := execute(t, c.manifest, append([]string{"-f=-", "-o=json", "--load", write(t, "load.csv", c.load)}, strings.Fields(c.flags)...)...)
		var r report
		if err := errors.Join(err, json.Unmarshal([]byte(out), &r)); err != nil {
			t.Fatal(name, err)
		}
		var got []string
		for _, rescale := range r.Runs[0].Rescales {
			got = append(got, fmt.Sprintf("%s %d>%d", rescale.Time.Sub(r.Start), rescale.From, rescale.To))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: want %s, got %q", name, c.want, got)
		}
	}
}
