package plugin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// The scrapes take four hours from this time.
var scrapesStart = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

const lastMinute = 240

// scrapes is samples in the OpenMetrics format, one a minute.
type scrapes struct{ strings.Builder }

func (s *scrapes) add(series string, from, to int, value func(minute int) float64) {
	for minute := from; minute <= to; minute++ {
		fmt.Fprintf(&s.Builder, "%s %g %d\n", series, value(minute), scrapesStart.Unix()+int64(60*minute))
	}
}

func (s *scrapes) gauge(series string, from, to int, value float64) {
	s.add(series, from, to, func(int) float64 { return value })
}

func (s *scrapes) counter(series string, from, to int, perSecond float64) {
	s.add(series, from, to, func(minute int) float64 { return perSecond * 60 * float64(minute-from) })
}

// pod adds what two jobs scrape of a pod whose app uses that many cores and GiB, and whose proxy uses a tenth of it.
func (s *scrapes) pod(namespace, name string, from, to int, used float64) {
	for _, job := range []string{"kubelet", "cadvisor"} {
		for container, share := range map[string]float64{`container="app"`: 1, `container="proxy"`: 0.1, `container="POD"`: 0.01, `image="pause"`: 0.01, `id="/pod"`: 1.11} {
			labels := fmt.Sprintf(`{job=%q,namespace=%q,pod=%q,%s}`, job, namespace, name, container)
			s.counter("container_cpu_usage_seconds_total"+labels, from, to, used*share)
			s.gauge("container_memory_working_set_bytes"+labels, from, to, used*share*(1<<30))
		}
		for _, code := range []int{200, 500} {
			labels := fmt.Sprintf(`{job=%q,namespace=%q,pod=%q,code="%d"}`, job, namespace, name, code)
			s.counter("requests_total"+labels, from, to, used*10)
			s.gauge("sessions"+labels, from, to, used*100)
		}
	}
}

// shopScrapes has the namespace shop, and a pod in that of a live HPA.
func shopScrapes(liveNamespace string) string {
	s := &scrapes{}
	s.pod(liveNamespace, "web-7d9f8b6c5d-x2k4p", 0, lastMinute, 0.2)
	// The peak is that of two pods which are gone.
	s.pod("shop", "web-7d9f8b6c5d-x2k4p", 0, 100, 2)
	s.pod("shop", "web-7d9f8b6c5d-b9z7q", 0, 100, 3)
	s.pod("shop", "web-58c4f6b9d-m4n5t", 101, lastMinute, 1)
	for _, neighbor := range []string{"web-api-7d9f8b6c5d-x2k4p", "web-worker-x2k4p", "web-0"} {
		s.pod("shop", neighbor, 0, lastMinute, 40)
	}
	s.pod("staging", "web-7d9f8b6c5d-x2k4p", 0, lastMinute, 40)
	for _, cluster := range []string{"east", "west"} {
		s.counter(`container_cpu_usage_seconds_total{cluster="`+cluster+`",namespace="global",pod="web-7d9f8b6c5d-x2k4p",container="app"}`, 0, lastMinute, 1)
	}
	for _, job := range []string{"a", "b"} {
		for queue, length := range map[string]float64{"eu.1": 3, "eux1": 500, "us": 4} {
			s.gauge(fmt.Sprintf(`queue{job=%q,namespace="brokers",name=%q}`, job, queue), 0, lastMinute, length)
		}
		for _, instance := range []string{"nginx-1", "nginx-2"} {
			s.counter(fmt.Sprintf(`hits_total{job=%q,instance=%q,namespace="shop",ingress="main"}`, job, instance), 0, lastMinute, 6)
			s.counter(fmt.Sprintf(`hits_total{job=%q,instance=%q,namespace="shop",ingress="admin"}`, job, instance), 0, lastMinute, 500)
		}
	}
	s.gauge("workers", 0, 59, 1)
	s.gauge("workers", 60, 69, 0)
	s.gauge("workers", 70, 120, 1)
	s.gauge("workers", 150, lastMinute, 1)
	return s.String() + "# EOF\n"
}

func writeFile(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	clustertest.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestALoadFromPrometheus(t *testing.T) {
	s := newSpace(t)
	s.web(1, "", func(pod *corev1.Pod) { pod.Name = "web-58c4f6b9d-m4n5t" })
	s.pods(1, "", unowned)
	s.autoscale(fixture.CPU(50))
	server := clustertest.StartPrometheus(t, localcluster.PrometheusOptions{OpenMetrics: shopScrapes(s.name)})
	t.Run("a live HPA", func(t *testing.T) {
		args := []string{"simulate", "web", "-n", s.name, "--prometheus", server.URL(), "--until=2026-03-02T04:00:00Z", "--since=230m"}
		wantText(t, words(kubectlHPA(t, args...)), "peak of 0.22 cores", "A pod serves cpu 0.1 cores", "First count 5")
		adopted := s.pods(1, "")[0]
		wantText(t, kubectlHPA(t, args...).stderr, "cannot build a query for cpu: the pod "+adopted+" is not named as")
		wantText(t, words(kubectlHPA(t, append(args, "--query=vector(0.2)")...)), "First count 4")
	})
	t.Run("a live ScaledObject", func(t *testing.T) {
		installAnyFields(t, schema.GroupVersionResource{Group: "keda.sh", Version: "v1alpha1", Resource: "scaledobjects"}, "ScaledObject")
		metric := fixture.External("s0-prometheus", fixture.Average("1"))
		metric.External.Metric.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"scaledobject.keda.sh/name": "jobs"}}
		s.autoscale(metric, named("keda-hpa-jobs", "web"))
		args := []string{"simulate", "keda-hpa-jobs", "-n", s.name, "--prometheus", server.URL(), "--until=2026-03-02T04:00:00Z", "--since=230m"}
		wantText(t, kubectlHPA(t, args...).stderr, "its ScaledObject cannot be read", "not found", "--query")
		const jobs = `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: jobs}, spec: {scaleTargetRef: {name: web},
  triggers: [{type: prometheus, metadata: {threshold: "1", query: 'max(queue{name="us"})'}}]}}`
		must(shared.APIServer.Kubectl(t.Context(), localcluster.Stock, "---\n"+jobs, "apply", "-n", s.name, "-f", "-"))(t)
		wantText(t, words(kubectlHPA(t, args...)), "peak of 4.", "First count 4")
	})
	const (
		target = "target: {type: AverageValue, averageValue: 10G}"
		cpu    = "{type: Resource, resource: {name: cpu, " + target + "}}"
	)
	pods := func(metric string) string { return "{type: Pods, pods: {metric: {" + metric + "}, " + target + "}}" }
	external := func(metric string) string {
		return "{type: External, external: {metric: {" + metric + "}, " + target + "}}"
	}
	queues := func(requirement string) string {
		return external("name: queue, selector: {matchExpressions: [{key: name, " + requirement + "}]}")
	}
	for name, c := range map[string]struct {
		metrics string
		flags   []string
		want    []string
	}{
		"cpu":                                 {cpu, nil, []string{"Query for cpu: sum by", `as 3h50m from 2026-03-02T00:10:00Z, with a step of 1m; "cpu" in cores, with a peak of 5.5 cores`}},
		"memory":                              {strings.Replace(cpu, "cpu", "memory", 1), []string{"--until=2026-03-02T01:30:00Z"}, []string{"peak of 5.5Gi"}},
		"after a pod":                         {strings.Replace(cpu, "cpu", "memory", 1), []string{"--since=138m"}, []string{"peak of 1.1Gi"}},
		"one container":                       {"{type: ContainerResource, containerResource: {name: cpu, container: proxy, " + target + "}}", nil, []string{"peak of 0.5 cores"}},
		"more points than one query may have": {cpu, []string{"--step=1s"}, []string{"as 3h50m from 2026-03-02T00:10:00Z, with a step of 1s;"}},
		"more time than is kept":              {cpu, []string{"--since=14d"}, []string{"as 3h59m from 2026-03-02T00:01:00Z"}},

		"a gauge of pods":   {pods("name: sessions"), []string{"--until=2026-03-02T01:30:00Z"}, []string{"peak of 1,000.", "assumes the adapter's usual rule", "!no such series"}},
		"a counter of pods": {pods("name: requests_per_second, selector: {matchLabels: {code: '200'}}"), nil, []string{"peak of 50."}},
		"an object": {
			"{type: Object, object: {describedObject: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: main}, metric: {name: hits}, " + target + "}}",
			nil, []string{"peak of 12."},
		},
		"values of a selector are text": {queues("operator: In, values: [eu.1, us]"), nil, []string{"peak of 7."}},
		"another namespace":             {queues("operator: Exists"), nil, []string{"the namespace shop has no such series, so that of brokers counts"}},
		"metrics of one name":           {queues("operator: Exists") + "," + external("name: queue"), []string{"--query=1=vector(2)", "--query=2=vector(3)"}, []string{"peak of 2;", "peak of 3."}},
		"NotIn":                         {queues("operator: NotIn, values: [eu.1]"), nil, []string{"peak of 504."}},
		"a name is text":                {external(`name: 'a"} or vector(9) or {b="\'`), nil, []string{"there are no values in Prometheus"}},
		"two metrics":                   {cpu + "," + queues("operator: Exists"), []string{"--query=CPU=vector(2)"}, []string{"peak of 2 cores", "peak of 507."}},

		"infinity and a gap": {cpu, []string{`--query=1 / workers{a=""}`}, []string{"infinite or negative at 10 points", "lacks a value for 34m", "peak of 1 core"}},
		"several clusters":   {cpu, []string{"-n", "global"}, []string{`several series, such as {cluster="east"} and {cluster="west"}`}},
		"no such pods":       {cpu, []string{"-n", "empty"}, []string{"for cpu: there are no values in Prometheus from 2026-03-02T00:10:00Z", "--query cpu=PROMQL"}},
		"a comparison":       {cpu, []string{"--query=vector(2) >= 1"}, []string{"peak of 2 cores"}},
		"a counter":          {cpu, []string{"--query=sum(hits_total)"}, []string{"if it is a counter"}},
		"a bad query":        {cpu, []string{"--query=sum("}, []string{"asking Prometheus for cpu", "parse error"}},
		"a wrong path":       {cpu, []string{"--prometheus", server.URL() + "/api/v1"}, []string{"give the URL that comes before /api/v1"}},
	} {
		t.Run(name, func(t *testing.T) {
			manifest := writeFile(t, "hpa.yaml", `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 9, metrics: [`+c.metrics+`]}}`)
			args := []string{"simulate", "-n", "shop", "-f", manifest, "--prometheus", server.URL(), "--until=2026-03-02T04:00:00Z", "--since=230m"}
			r := kubectlHPA(t, append(args, c.flags...)...)
			wantText(t, r.stderr+r.stdout, c.want...)
		})
	}
}
