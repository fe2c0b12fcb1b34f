package e2e

import (
	"path/filepath"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

func TestLocalUpInCluster(t *testing.T) {
	root := install(t)
	// A release has no stock binaries.
	stock, err := localcluster.Binary(localcluster.Stock, "kubectl")
	clustertest.Must(t, err)
	run(t, "cp", "-RL", filepath.Dir(stock), root)
	l := startLocalUpAt(t, root, "--in-cluster", "--controller-flag=--horizontal-pod-autoscaler-sync-period=2s")
	u := l.newUser(t)

	u.sees(t, "version", `Server Version: v[0-9.]+\n`)
	// Stock alone gives no count, for the pod without a request.
	u.sees(t, l.awaitOutput(t, `kubectl (get hpa.*)`)[1], `cpu: 50%/50% +1 +10 +4 `)
	u.sees(t, "describe hpa workload", `kube-hpa: cpu is within tolerance`)
	u.sees(t, l.awaitOutput(t, `kubectl (--server=.* /metrics)`)[1], `\nhorizontal_pod_autoscaler_controller_decisions_total`)
	l.pressCtrlC(t)
	l.expectNothingLeft(t)
}
