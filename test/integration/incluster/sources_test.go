package incluster

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
)

const (
	setTarget  = "scaleTargetRef: {apiVersion: apps/v1, kind: ReplicaSet, name: web}"
	onJobs     = "metrics: [{type: Pods, pods: {metric: {name: jobs}, target: {type: AverageValue, averageValue: 10}}}]"
	jobsSource = "[{metric: jobs, pods: {port: metrics, series: jobs}}]"
	setOfTwo   = `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web}, spec: {replicas: 2, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}}}`
)

var setReplicas = get("replicaset/web", "<{.spec.replicas}>")

func withSources(manifest, sources string) string {
	return strings.Replace(manifest, "}\nspec:", fmt.Sprintf(", annotations: {%s: %q}}\nspec:", annotations.Sources, sources), 1)
}

// podWithPage adds a ready pod whose page is the server's.
func (s space) podWithPage(name, ownerUID string, server *httptest.Server) {
	s.Helper()
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: web},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: %s, controller: true}]},
  spec: {containers: [{name: app, image: app, ports: [{name: metrics, containerPort: %d}]}]}}`, name, ownerUID, server.Listener.Addr().(*net.TCPAddr).Port))
	s.kubectl("patch", "pod", name, "--subresource=status", "--patch", `{"status": {"phase": "Running", "podIP": "127.0.0.1", "conditions": [{"type": "Ready", "status": "True"}]}}`)
}

func servePage(t *testing.T, page func() string) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, page()) }))
	t.Cleanup(server.Close)
	return server
}

func TestPodsAreReadForBothKinds(t *testing.T) {
	for apiVersion, hpa := range map[string]string{native: "hpa/web", custom: "khpa/web"} {
		t.Run(hpa, func(t *testing.T) {
			t.Parallel()
			s := newSpace(t, shared)
			s.kubectl("label", "namespace", s.name, enabled)
			s.apply(setOfTwo)
			var jobs atomic.Int64
			jobs.Store(20)
			page := func() string { return fmt.Sprint("jobs ", jobs.Load()) }
			first, second, uid := servePage(t, page), servePage(t, page), s.kubectl(get("replicaset/web", "{.metadata.uid}")...)
			s.podWithPage("web-1", uid, first)
			s.podWithPage("web-2", uid, second)
			s.apply(withSources(manifest(apiVersion, "web", setTarget, upToFifty, onJobs, atOnce), jobsSource))
			s.expect(setReplicas, "<4>")
			s.expect(get(hpa, "<{.status.currentReplicas} {.status.currentMetrics[0].pods.current.averageValue}>"), "<4 20>")
			wantText(t, s.plugin("", "check"), "!InvalidMetric", "!adapter")

			t.Log("A pod that is down is named, and one of another owner is not asked.")
			second.Close()
			whole := get(hpa, "{.status}")
			s.expect(whole, "pod web-2 has no sample (connection refused)")
			wantText(t, s.plugin("", "why", hpa), "pod web-2 has no sample (connection refused)")
			s.podWithPage("stranger", "0-0", servePage(t, func() string {
				t.Error("a pod that the target does not own was read")
				return ""
			}))
			s.expect(whole, "2 pods have no sample, such as stranger")
			s.kubectl("delete", "pod", "stranger")

			t.Log("With no page at all, the fallback applies until an adapter has the name.")
			first.Close()
			s.expect(whole, "FailedGetPodsMetric", "2 pods have no sample, such as web-1")
			wantText(t, s.plugin("", "check"), "InvalidMetric", "connection refused", annotations.Sources)
			s.kubectl("annotate", hpa, annotations.FallbackReplicas+"=6", annotations.FallbackAfterSeconds+"=0")
			s.expect(setReplicas, "<6>")
			s.Adapter.SetPod(s.name, "web-1", "jobs", resource.MustParse("50"))
			s.Adapter.SetPod(s.name, "web-2", "jobs", resource.MustParse("50"))
			s.expect(setReplicas, "<10>")
			s.expect(whole, "the value is from an adapter")
		})
	}
}

func TestCheckFindsBadSourcesInFiles(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	check := func(sources string) localcluster.Output {
		return s.plugin(setOfTwo+"\n---\n"+withSources(manifest(custom, "web", setTarget, upToFifty, onJobs), sources), "check", "--filename=-")
	}
	wantText(t, check(jobsSource), "InvalidMetric", "no container declares the TCP port metrics")
	wantText(t, check("[{metric: jobs, prometheus: {query: jobs}}]"), "InvalidMetric", "no External or Object metric")
	wantText(t, check("[{metric: jobs, pods: {port: metrics, series: 'rate(jobs[1m])'}}]"), "with no function")
}

func TestPrometheusIsAskedWithinTheNamespace(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, controlPlane())
	clustertest.Must(t, c.InstallChart(t.Context()))
	s, trusted := newSpace(t, c), newSpace(t, c)
	at := time.Now().Unix()
	server := clustertest.StartPrometheus(t, localcluster.PrometheusOptions{Flags: []string{"--query.lookback-delta=1h"}, OpenMetrics: fmt.Sprintf(
		"queue{namespace=%[1]q,shard=\"a\"} 3 %[2]d\nqueue{namespace=%[1]q,shard=\"b\"} 4 %[2]d\nqueue{namespace=\"bank\"} 20 %[2]d\n# EOF\n", s.name, at)})
	clustertest.StartController(t, c, localcluster.ControllerOptions{Flags: []string{
		"--horizontal-pod-autoscaler-sync-period=1s", "--prometheus-url=" + server.URL(), "--prometheus-trusted-namespaces=" + trusted.name,
	}})
	ask := func(s space, query string) {
		s.apply(withSources(onQueue(custom, atOnce, "minReplicas: 0"), fmt.Sprintf("[{metric: queue, prometheus: {query: '%s'}}]", query)))
	}
	for s, want := range map[space]string{s: "<7>", trusted: "<27>"} {
		s.kubectl("create", "deployment", "web", "--image=app")
		ask(s, "queue")
		s.expect(replicas, want)
	}
	for _, c := range [][2]string{
		{`queue{namespace="bank"}`, "no series; it sees only those with namespace="},
		{`queue * 0 / 0`, "no number"},
		{`queue + on() queue`, "unable to fetch metrics from Prometheus"},
		{`queue{shard="a"} or queue * 0 / 0`, "some of its series have no number"},
	} {
		ask(s, c[0])
		s.expect(decision, c[1])
		s.wantReplicas(7)
	}
	ask(s, "sum(queue) * 0")
	s.expect(replicas, "<0>")
	ask(s, "scalar(max(queue))")
	s.expect(replicas, "<4>")
}
