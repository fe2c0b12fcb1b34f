package plugin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/check"
)

const queueHPA = `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5
  metrics: [{type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 5}}}]
`

func TestCheckOfFilesAgreesWithAStockServer(t *testing.T) {
	older := clustertest.Start(t, localcluster.Options{
		APIServer: localcluster.APIServerOptions{Build: localcluster.Stock, Flags: []string{"--emulated-version=1.34"}},
	})
	for flag, c := range map[string]*localcluster.Cluster{"--stock": shared, "--kube-version=1.34": older} {
		for field, line := range map[string]string{
			"selectionStrategy": "selectionStrategy: OwnerReferences",
			"syncPeriodSeconds": "behavior: {syncPeriodSeconds: 30}",
			"tolerance":         "behavior: {scaleUp: {tolerance: 0.05}}",
			"minReplicas":       "minReplicas: 0",
		} {
			file := filepath.Join(t.TempDir(), "hpa.yaml")
			clustertest.Must(t, os.WriteFile(file, []byte(queueHPA+"  "+line), 0o600))
			var want verdict
			if r := run(t, nil, "kubectl", "create", "-f", file, "--dry-run=server", "-o", "json", "--kubeconfig", c.Kubeconfig); r.exit != 0 {
				wantText(t, r.stderr, field)
				want = finds("InvalidManifest", field)
			} else if !strings.Contains(r.stdout, field) {
				want = finds("NotInForce", field)
			}
			if err := want.matches(decode[check.Report](t, kubectlHPA(t, "check", "-f", file, flag, "-o", "json")).Findings); err != nil {
				t.Errorf("%s: %v", flag, err)
			}
		}
	}
}
