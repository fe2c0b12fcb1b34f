// Package incluster tests what only the custom kind has: its schema, the chart, and moving over from a native HPA.
// kube-hpa-controller runs with the chart's flags and roles, beside an unmodified control plane.
package incluster

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
)

const (
	native      = "autoscaling/v2"
	quickPeriod = "--horizontal-pod-autoscaler-sync-period=1s"
	highQPS     = "--kube-api-qps=200"
	// noElection keeps a controller from losing its lease, and exiting, on a machine that stalls.
	noElection = "--leader-elect=false"
)

var (
	custom = customkind.GroupVersion.String()
	shared *localcluster.Cluster
)

func TestMain(m *testing.M) {
	options := controlPlane()
	options.Manager = &localcluster.ManagerOptions{
		Build: localcluster.Stock, Flags: []string{"--controllers=horizontalpodautoscaling,clusterrole-aggregation", quickPeriod, highQPS},
	}
	options.Controller = &localcluster.ControllerOptions{Flags: []string{quickPeriod, highQPS, noElection}}
	clustertest.Main(m, options, &shared)
}

func controlPlane() localcluster.Options {
	server := clustertest.StockAPIServer()
	// Older releases have it off.
	server.Gates = "HPAScaleToZero=true"
	return localcluster.Options{APIServer: server, Metrics: localcluster.AdapterMetrics}
}

// space is a test's namespace.
type space struct {
	*testing.T
	*localcluster.Cluster
	name string
}

func newSpace(t *testing.T, c *localcluster.Cluster) space {
	return space{t, c, clustertest.Namespace(t, c)}
}

// must is called as must(f())(t), and ends the test on an error.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		clustertest.Must(t, err)
		return value
	}
}

func (s space) try(stdin string, args ...string) (string, error) {
	output, err := s.APIServer.Kubectl(s.Context(), localcluster.Stock, stdin, append(args, "--namespace="+s.name)...)
	return output.Stdout, err
}

func (s space) kubectl(args ...string) string {
	s.Helper()
	return must(s.try("", args...))(s.T)
}

func (s space) apply(manifest string) {
	s.Helper()
	must(s.try(manifest, "apply", "--server-side", "--filename=-"))(s.T)
}

// expect waits until what kubectl prints has each of the texts, however it spaces its words.
func (s space) expect(args []string, texts ...string) {
	s.Helper()
	clustertest.Eventually(s.T, func() error {
		output, err := s.try("", args...)
		for _, text := range texts {
			if err == nil && !strings.Contains(strings.Join(strings.Fields(output), " "), text) {
				return fmt.Errorf("kubectl %s does not print %q:\n%s", args, text, output)
			}
		}
		return err
	})
}

func get(object, path string) []string { return []string{"get", object, "--output=jsonpath=" + path} }

var (
	replicas = get("deployment/web", "<{.spec.replicas}>")
	decision = get("khpa/web", "{.status.lastScaleDecision['reason', 'recommendedReplicas', 'message']}")
	active   = get("khpa/web", `{.status.conditions[?(@.type=="ScalingActive")]['status', 'reason', 'message']}`)
)

// wantReplicas checks the count of the Deployment web, and does not wait.
func (s space) wantReplicas(want int) {
	s.Helper()
	if got := s.kubectl(replicas...); got != fmt.Sprintf("<%d>", want) {
		s.Errorf("the target has %s replicas, want %d", got, want)
	}
}

// web creates that Deployment, and sets the metric queue.
func (s space) web(count int, queue string) {
	s.Helper()
	s.kubectl("create", "deployment", "web", "--image=app", fmt.Sprint("--replicas=", count))
	s.setQueue(queue)
}

func (s space) setQueue(value string) {
	s.Adapter.SetExternal(s.name, "queue", resource.MustParse(value))
}

// Lines of a spec.
const (
	webTarget = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}"
	upToFifty = "maxReplicas: 50"
	atOnce    = "behavior: {scaleUp: {policies: [{type: Pods, value: 50, periodSeconds: 1}]}, scaleDown: {stabilizationWindowSeconds: 0}}"
)

func perReplica(metric, value string) string {
	return fmt.Sprintf("metrics: [{type: External, external: {metric: {name: %s}, target: {type: AverageValue, averageValue: %s}}}]", metric, value)
}

func manifest(apiVersion, name string, spec ...string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: HorizontalPodAutoscaler\nmetadata: {name: %s}\nspec:\n  %s\n", apiVersion, name, strings.Join(spec, "\n  "))
}

// onQueue is an HPA that gives the Deployment web a replica for each unit of the metric queue.
func onQueue(apiVersion string, more ...string) string {
	return manifest(apiVersion, "web", append([]string{webTarget, upToFifty, perReplica("queue", "1")}, more...)...)
}
