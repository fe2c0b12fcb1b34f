package plugin

import (
	"fmt"
	"slices"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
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
	connection := "--kubeconfig=" + c.Kubeconfig
	manifests := fmt.Sprintf(hpaWithoutTarget, "autoscaling/v2", "a") + fmt.Sprintf(hpaWithoutTarget, "autoscaling/v2", "b") +
		fmt.Sprintf(hpaWithoutTarget, "autoscaling.kube-hpa.io/v2", "c")
	must(c.APIServer.Kubectl(t.Context(), localcluster.Stock, manifests, "apply", "-f", "-"))(t)
	must(c.APIServer.Kubectl(t.Context(), localcluster.Stock, manifests, "wait", "--for=condition=AbleToScale=False", "--timeout=2m", "-f", "-"))(t)
	await := func(want verdict) {
		t.Helper()
		isOther := func(f assess.Finding) bool { return f.Code != assess.ControllerStopped }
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
