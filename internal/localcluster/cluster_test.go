package localcluster_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

// Stock's binaries are the reference for what the simulated parts must provide.
func TestStockScalesOnEveryMetricsAPI(t *testing.T) {
	c := clustertest.Start(t, localcluster.Options{
		APIServer: localcluster.APIServerOptions{Build: localcluster.Stock},
		Manager: &localcluster.ManagerOptions{Build: localcluster.Stock, Flags: []string{
			localcluster.WorkloadControllers, "--horizontal-pod-autoscaler-sync-period=1s",
		}},
		Node:    true,
		Metrics: localcluster.AdapterMetrics,
	})
	c.Adapter.SetExternal("default", "set-in-go", resource.MustParse("10"), resource.MustParse("20"))
	kubectl := func(stdin string, args ...string) string {
		out, err := c.APIServer.Kubectl(t.Context(), localcluster.Stock, stdin, args...)
		clustertest.Must(t, err)
		return out.Stdout
	}
	kubectl("", "annotate", "namespace", "default", "external.kube-hpa.test/annotated=30")

	const target = `target: {type: AverageValue, averageValue: "10"}`
	metrics := map[string]string{
		"cpu":       `{type: Resource, resource: {name: cpu, ` + target + `}}`,
		"pods":      `{type: Pods, pods: {metric: {name: rps}, ` + target + `}}`,
		"object":    `{type: Object, object: {describedObject: {apiVersion: apps/v1, kind: Deployment, name: object}, metric: {name: rps}, ` + target + `}}`,
		"annotated": `{type: External, external: {metric: {name: annotated}, ` + target + `}}`,
		"set-in-go": `{type: External, external: {metric: {name: set-in-go}, ` + target + `}}`,
	}
	var manifests strings.Builder
	for name, metric := range metrics {
		fmt.Fprintf(&manifests, workloadWithHPA, name, metric)
	}
	kubectl(manifests.String(), "create", "-f", "-")

	clustertest.Eventually(t, func() error {
		got := kubectl("", "get", "deployments", "-o", "jsonpath={.items[*].status.readyReplicas}")
		if got != "3 3 3 3 3" {
			return fmt.Errorf("ready replicas are %s, want 3 each:\n%s", got, kubectl("", "get", "hpa"))
		}
		return nil
	})
	page, err := c.Manager.Get(t.Context(), "/metrics")
	if err != nil || !strings.Contains(string(page), "horizontal_pod_autoscaler_controller_reconciliations_total") {
		t.Errorf("the manager's /metrics has no HPA metrics: %v", err)
	}
}

const workloadWithHPA = `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
  annotations: {load.kube-hpa.test/cpu: "30", custom.kube-hpa.test/rps: "30"}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: app, image: app}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %[1]s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  maxReplicas: 10
  metrics: [%[2]s]
  behavior: {scaleDown: {stabilizationWindowSeconds: 0}}
`

func TestFailedPartIsNamedWithItsLog(t *testing.T) {
	_, err := localcluster.Start(t.Context(), localcluster.Options{
		APIServer: localcluster.APIServerOptions{Build: localcluster.Stock, Flags: []string{"--no-such-flag"}},
	})
	for _, want := range []string{"stock-kube-apiserver failed to start", "unknown flag: --no-such-flag"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestMissingBinaryNamesTheRemedy(t *testing.T) {
	_, err := localcluster.Start(t.Context(), localcluster.Options{Output: t.TempDir()})
	if want := "etcd is not built; run `make test-binaries`"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}
