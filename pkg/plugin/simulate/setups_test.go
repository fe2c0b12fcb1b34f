package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	promclient "github.com/kube-hpa/kube-hpa/internal/prometheus"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/prometheus"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Each set-up has a namespace, with an hour of scrapes. Its true load is 4 pods, each with half a core, half a GiB and
// 25 requests a second. Two days have the same, and only the first has the series up.
var (
	withUp    = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	withoutUp = withUp.AddDate(0, 0, 1)
)

const (
	memory   = "{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}}"
	appCPU   = "{type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: AverageValue, averageValue: 1}}}"
	requests = "{type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 30}}}"
	hits     = "{type: External, external: {metric: {name: requests}, target: {type: AverageValue, averageValue: 30}}}"
)

// setUp is how some pods are scraped. Its zero value is an ordinary one.
type setUp struct {
	// labels has NS and POD in it.
	labels, containerLabel string
	pods                   string
	interval, jitter       time.Duration
	// shares has the part of a pod's usage that the series of each container has.
	shares map[string]float64
	// jumps makes the load three times as high in its 31st minute.
	jumps bool
	// from and until are when the pods come and go.
	from, until time.Duration
}

type store struct{ strings.Builder }

func (s *store) add(namespace string, u setUp) {
	if u.shares == nil {
		u.shares = map[string]float64{"app": 1, "": 1.01}
	}
	random, interval := rand.New(rand.NewPCG(1, 2)), cmp.Or(u.interval, time.Minute)
	for _, pod := range cmp.Or(u.pods, "abcd") {
		labels := strings.NewReplacer("NS", namespace, "POD", "web-7d9f8b6c5d-x2k4"+string(pod)).Replace(cmp.Or(u.labels, usual))
		labels += fmt.Sprintf(`,instance="node-%c"`, pod)
		series := func(name, more string, value func(seconds float64) float64) {
			for _, day := range []time.Time{withUp, withoutUp} {
				for at := u.from; at <= cmp.Or(u.until, time.Hour); at += interval {
					taken := at - time.Duration(random.Float64()*float64(u.jitter)).Truncate(time.Second)
					seconds := taken.Seconds()
					if u.jumps {
						seconds += 2 * min(max(seconds-1800, 0), 60)
					}
					_, _ = fmt.Fprintf(s, "%s{%s,%s} %g %d\n", name, labels, more, value(1000+seconds), day.Add(taken).Unix())
				}
			}
		}
		for _, container := range slices.Sorted(maps.Keys(u.shares)) {
			label, share := fmt.Sprintf("%s=%q", cmp.Or(u.containerLabel, "container"), container), u.shares[container]
			series("container_cpu_usage_seconds_total", label, func(seconds float64) float64 { return share * seconds / 2 })
			series("container_memory_working_set_bytes", label, func(float64) float64 { return share * (1 << 29) })
		}
		series("requests_total", `code="200"`, func(seconds float64) float64 { return 20 * seconds })
		series("requests_total", `code="500"`, func(seconds float64) float64 { return 5 * seconds })
	}
}

const usual = `namespace="NS",pod="POD"`

func setUps() string {
	s := &store{}
	for namespace, all := range map[string][]setUp{
		"plain":      {{}},
		"clusters":   {{labels: usual + `,cluster_id="east"`}, {labels: usual + `,cluster_id="west"`, pods: "efgh"}},
		"same-names": {{labels: usual + `,cluster_id="east"`}, {labels: usual + `,cluster_id="west"`}},
		"briefly":    {{labels: usual + `,cluster_id="east"`}, {labels: usual + `,cluster_id="west"`, pods: "e", from: 38 * time.Minute, until: 41 * time.Minute}},
		"cells":      {{labels: usual + `,cell="1"`}, {labels: usual + `,cell="2"`, pods: "efgh"}},
		"replicas":   {{labels: usual + `,replica="0"`}, {labels: usual + `,replica="1"`}},
		"pair":       {{labels: usual + `,cell="1"`}, {labels: usual + `,cell="2"`}},
		"pools":      {{labels: usual + `,agentpool="a"`, pods: "ab"}, {labels: usual + `,agentpool="b"`, pods: "cd"}},
		"gvisor":     {{pods: "ab"}, {pods: "c", shares: map[string]float64{"": 1}}, {pods: "d", shares: map[string]float64{"": 1, "app": 0}}},
		"dockerd":    {{shares: map[string]float64{"": 1, "POD": 0.001}}},
		"idle":       {{shares: map[string]float64{"": 0, "app": 0}}},
		"slow":       {{interval: 2 * time.Minute}},
		"mixed":      {{pods: "ab", interval: 30 * time.Second}, {pods: "cd", interval: 4 * time.Minute}},
		"too-slow":   {{interval: 10 * time.Minute}},
		"jitter":     {{interval: 30 * time.Second, jitter: 20 * time.Second}},
		"exported":   {{labels: `namespace="monitoring",pod="agent",container="agent",exported_namespace="NS",exported_pod="POD"`, containerLabel: "exported_container"}},
		"classic":    {{labels: `kubernetes_namespace="NS",kubernetes_pod_name="POD"`, containerLabel: "container_name"}},
		"unknown":    {{labels: `team_namespace="NS",pod="POD"`}},
		"jump":       {{jumps: true}},
		"fast-jump":  {{jumps: true, interval: 15 * time.Second}},
		"seldom":     {{from: 20 * time.Minute, until: 30 * time.Minute}},
	} {
		for _, u := range all {
			s.add(namespace, u)
		}
	}
	for _, labels := range []string{`job="kubelet",agentpool="a"`, `job="apiserver"`} {
		for at := time.Duration(0); at <= time.Hour; at += time.Minute {
			_, _ = fmt.Fprintf(s, "up{%s,cluster_id=\"east\",cell=\"1\",replica=\"0\"} 1 %d\n", labels, withUp.Add(at).Unix())
		}
	}
	return s.String() + "# EOF\n"
}

// loadOf returns all that simulate prints about the last 45 minutes of a set-up.
func loadOf(t *testing.T, server string, day time.Time, namespace, manifest string, flags ...string) string {
	manifest = strings.ReplaceAll(manifest, "metadata: {name: web", "metadata: {namespace: "+namespace+", name: web")
	return query(t, manifest, server, append([]string{"--since=45m", "--until=" + day.Add(time.Hour).Format(time.RFC3339)}, flags...)...)
}

// wantAll takes parts of a text. One that starts with ! must not be in it.
func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, unwanted := strings.CutPrefix(part, "!"); strings.Contains(got, part) == unwanted {
			t.Errorf("%q should be there: %t, in:\n%s", part, !unwanted, got)
		}
	}
}

func TestSetUpsOfPrometheus(t *testing.T) {
	server := clustertest.StartPrometheus(t, localcluster.PrometheusOptions{OpenMetrics: setUps()}).URL()
	t.Run("the true load", func(t *testing.T) { testTrueLoads(t, server) })
	t.Run("what cannot be known", func(t *testing.T) { testRefusedLoads(t, server) })
	t.Run("a hosted service", func(t *testing.T) { testHosted(t, server) })
	t.Run("sources", func(t *testing.T) { testSources(t, server) })
	t.Run("KEDA", func(t *testing.T) { testTriggers(t, server) })
	t.Run("a fleet", func(t *testing.T) { testSharedQuestions(t, server) })
	t.Run("a jump keeps its height", func(t *testing.T) {
		for _, namespace := range []string{"jump", "fast-jump"} {
			wantAll(t, loadOf(t, server, withUp, namespace, hpa("", cpu, requests)+deployment), "peak of 6 cores", "peak of 300.")
		}
	})
	t.Run("a workload that seldom runs", func(t *testing.T) {
		wantAll(t, loadOf(t, server, withUp, "seldom", hpa("", cpu)+deployment, "--since=7d"), "peak of 2 cores")
	})
	t.Run("idle pods have a load", func(t *testing.T) {
		wantAll(t, loadOf(t, server, withUp, "idle", hpa("", cpu)+deployment), "as 45m", "peak of 0 cores", "!lacks a value")
	})
	t.Run("memory is no demand", func(t *testing.T) {
		variants := hpa("", cpu, memory) + "\n---\n" + strings.Replace(hpa("", cpu), "name: web}", "name: web-cpu}", 1) + deployment
		flags := []string{"--requests=cpu=2,memory=600Mi", "--replicas=2"}
		words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
		wantAll(t, words(loadOf(t, server, withUp, "plain", variants, flags...)), "Time overloaded 0s (0.0%) 0s (0.0%)")
		wantAll(t, words(loadOf(t, server, withUp, "plain", variants, append(flags, "--capacity=memory=600Mi")...)), "Time overloaded 45m (100.0%) 45m (100.0%)")
	})
}

// testTrueLoads gives the pods just what they need: a load that is too high at any time is over target, and one that is too low shrinks the count.
func testTrueLoads(t *testing.T, server string) {
	exact := strings.NewReplacer("averageValue: 1Gi", "averageValue: 512Mi", "averageValue: 30", "averageValue: 25")
	const behavior = "behavior: {scaleDown: {stabilizationWindowSeconds: 0}}"
	for _, setUp := range []string{
		"plain", "replicas", "gvisor", "dockerd", "slow", "mixed", "jitter", "exported", "classic", "clusters --prometheus-labels=cluster_id=west", "pair", "pools",
	} {
		days := []time.Time{withUp, withoutUp}
		if setUp == "pair" || setUp == "pools" {
			// Only up tells what these labels are.
			days = days[:1]
		}
		args := append(strings.Fields(setUp), "--replicas=4")
		for metric, peak := range map[string]string{cpu: "2 cores", memory: "2Gi", requests: "100.", hits: "100."} {
			for _, day := range days {
				if setUp == "pair" && metric == hits {
					continue
				}
				got := loadOf(t, server, day, args[0], hpa(behavior, exact.Replace(metric))+deployment, args[1:]...)
				wantAll(t, strings.Join(strings.Fields(got), " "), "as 45m", "peak of "+peak, "Rescales 0", "!lacks a value", "!no such series")
			}
		}
	}
}

func testRefusedLoads(t *testing.T, server string) {
	for namespace, want := range map[string]string{
		"clusters":   `such as {cluster_id="east"} and {cluster_id="west"}; choose one with --prometheus-labels`,
		"same-names": `{cluster_id="west"}`,
		"briefly":    `{cluster_id="west"}`,
		"cells":      `{cell="1"} and {cell="2"}`,
		"too-slow":   "the scrape interval is 10m",
		"unknown":    "team_namespace",
	} {
		wantAll(t, loadOf(t, server, withUp, namespace, hpa("", requests)), want)
		for _, day := range []time.Time{withUp, withoutUp} {
			wantAll(t, loadOf(t, server, day, namespace, hpa("", cpu)+deployment), want)
		}
	}
	wantAll(t, loadOf(t, server, withUp, "pair", hpa("", hits)), `{cell="1", namespace="pair"} and`)
	wantAll(t, loadOf(t, server, withUp, "gvisor", hpa("", appCPU)), "web-7d9f8b6c5d-x2k4c reports usage only for the whole pod")
	wantAll(t, loadOf(t, server, withUp, "plain", hpa("", appCPU)), "peak of 2 cores")
}

// inFrontOf passes on the requests that a gate does not answer itself.
func inFrontOf(t *testing.T, server string, gate func(http.ResponseWriter, *http.Request) (answered bool)) string {
	target, err := url.Parse(server)
	clustertest.Must(t, err)
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !gate(w, r) {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		}
	})
}

func testHosted(t *testing.T, server string) {
	var tries atomic.Int32
	hosted := inFrontOf(t, server, func(w http.ResponseWriter, r *http.Request) bool {
		switch tenant := r.Header.Get("X-Scope-OrgID"); {
		case tenant == "":
			http.Error(w, "no org id", http.StatusUnauthorized)
		case tenant == "other":
			http.Error(w, "the policy lacks metrics:read", http.StatusForbidden)
		case tenant == "large":
			http.Error(w, "too many chunks", http.StatusRequestEntityTooLarge)
		case tenant == "spent":
			w.Header().Set("Retry-After", "3600")
			http.Error(w, "the quota is spent", http.StatusTooManyRequests)
		case tries.Add(1) == 1:
			http.Error(w, "slow down", http.StatusTooManyRequests)
		case tries.Load() == 4:
			http.Error(w, "starting", http.StatusServiceUnavailable)
		default:
			return false
		}
		return true
	})
	for tenant, want := range map[string]string{
		"": "401 Unauthorized: no org id", "other": "403 Forbidden: the policy lacks metrics:read", "large": "413 Request Entity Too Large: too many chunks",
		"spent": "429 Too Many Requests: the quota is spent", "shop": "peak of 2 cores",
	} {
		file := write(t, "http.yaml", "http_headers: {X-Scope-OrgID: {values: ["+tenant+"]}}")
		wantAll(t, loadOf(t, hosted, withUp, "plain", hpa("", cpu)+deployment, "--prometheus-config-file", file), want)
	}
}

func testSharedQuestions(t *testing.T, server string) {
	var requests atomic.Int32
	flags := promclient.Flags{URL: inFrontOf(t, server, func(http.ResponseWriter, *http.Request) bool { return requests.Add(1) < 0 })}
	client, err := flags.Client()
	clustertest.Must(t, err)
	shared, err := prometheus.NewServer(client, v1.Range{Start: withUp, End: withUp.Add(time.Hour), Step: time.Minute}, nil)
	clustertest.Must(t, err)
	const workloads = 10
	var all sync.WaitGroup
	for range workloads {
		all.Go(func() {
			key := observe.KeyOf("plain", autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"})
			candidates, errCandidates := prometheus.Candidates(prometheus.Workload{Key: key}, &decision.Metric{Type: autoscalingv2.ResourceMetricSourceType, Name: "cpu"})
			if _, err := shared.Query(t.Context(), candidates); err != nil || errCandidates != nil {
				t.Error(err, errCandidates)
			}
		})
	}
	all.Wait()
	if got := requests.Load(); got != 2+4*workloads {
		t.Errorf("want 2 requests for the server and 4 for each workload, got %d", got)
	}
}
