package plugin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/check"
)

const hpaWithoutTarget = `---
apiVersion: %s
kind: HorizontalPodAutoscaler
metadata: {name: %s}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[2]s}, maxReplicas: 3}
`

// This test has a cluster of its own, since a lease that it abandons would show in every other.
func TestAStoppedControllerIsOneFinding(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, localcluster.Options{
		APIServer:  stockCluster.APIServer,
		Manager:    &localcluster.ManagerOptions{Build: localcluster.Stock, LeaderElect: true, Flags: []string{onlyHPAs}},
		Controller: &localcluster.ControllerOptions{},
	})
	connection, file := "--kubeconfig="+c.Kubeconfig, filepath.Join(t.TempDir(), "hpas.yaml")
	manifests := fmt.Sprintf(hpaWithoutTarget, "autoscaling/v2", "a") + fmt.Sprintf(hpaWithoutTarget, "autoscaling/v2", "b") +
		fmt.Sprintf(hpaWithoutTarget, "autoscaling.kube-hpa.io/v2", "c")
	clustertest.Must(t, os.WriteFile(file, []byte(manifests), 0o600))
	for _, command := range [][]string{{"apply"}, {"wait", "--for=condition=AbleToScale=False", "--timeout=2m"}} {
		if r := run(t, nil, slices.Concat([]string{"kubectl"}, command, []string{"-f", file, connection})...); r.exit != 0 {
			t.Fatalf("%+v", r)
		}
	}
	await := func(want verdict) {
		t.Helper()
		isOther := func(f check.Finding) bool { return f.Code != check.ControllerStopped }
		clustertest.Eventually(t, func() error { return want.matches(slices.DeleteFunc(findings(t, connection), isOther)) })
	}
	await(verdict{})

	c.Manager.Kill()
	clustertest.Must(t, c.Controller.Stop())
	await(finds("ControllerStopped ControllerStopped",
		"no kube-controller-manager has renewed", "The same for 1 other HPA: default/b", "-n kube-system get pods",
		"default/c (khpa)", "no kube-hpa-controller has renewed", "-n kube-hpa get pods"))
	wantText(t, kubectlHPA(t, "top", "b", connection).stdout, "ControllerStopped", "its controller is not running")
	wantText(t, kubectlHPA(t, "why", "b", connection).stdout, "ControllerStopped")

	clustertest.StartManager(t, c, localcluster.ManagerOptions{LeaderElect: true, Flags: []string{onlyHPAs}})
	await(finds("ControllerStopped", "default/c (khpa)"))
}
