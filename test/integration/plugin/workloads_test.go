package plugin

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

// risingWorkload is a workload of some kind that its HPA takes from 2 to 3 replicas.
const risingWorkload = `
apiVersion: apps/v1
kind: %[1]s
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 100m}}}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: %[1]s, name: web}
  minReplicas: 3
  maxReplicas: 3
`

// This test has a cluster of its own, since it runs the controllers of workloads and takes a right from the manager.
func TestIncidentsOfRealWorkloads(t *testing.T) {
	c := clustertest.Start(t, localcluster.Options{APIServer: stockCluster.APIServer, Metrics: localcluster.AdapterMetrics, Node: true})
	connection := "--kubeconfig=" + c.Kubeconfig
	createUnderFullQuota := func(t *testing.T, kind string) (namespace string) {
		namespace = clustertest.Namespace(t, c)
		must(c.APIServer.Kubectl(t.Context(), localcluster.Stock, fmt.Sprintf(risingWorkload, kind), "apply", "-n", namespace, "-f", "-"))(t)
		must(c.APIServer.Kubectl(t.Context(), localcluster.Stock, "", "rollout", "status", "-n", namespace, kind+"/web", fmt.Sprint("--timeout=", clustertest.Timeout)))(t)
		clustertest.FillQuota(t, c, namespace)
		return namespace
	}
	await := func(t *testing.T, namespace string, want verdict) {
		clustertest.Eventually(t, func() error { return want.matches(findings(t, "-n", namespace, connection)) })
	}
	setScaleVerbs := func(t *testing.T, verbs ...string) {
		roles := c.Client.RbacV1().ClusterRoles()
		role := must(roles.Get(t.Context(), "system:controller:horizontal-pod-autoscaler", metav1.GetOptions{}))(t)
		for i, rule := range role.Rules {
			if strings.HasSuffix(rule.Resources[0], "/scale") {
				role.Rules[i].Verbs = verbs
			}
		}
		must(roles.Update(t.Context(), role, metav1.UpdateOptions{}))(t)
	}

	for _, build := range []localcluster.Build{localcluster.Stock, localcluster.Ours} {
		t.Run(build.String(), func(t *testing.T) {
			setScaleVerbs(t, "get")
			awaitAccess(t, "no", "update", "deployments", "--subresource=scale", "--as=system:serviceaccount:kube-system:horizontal-pod-autoscaler", connection)
			clustertest.StartManager(t, c, localcluster.ManagerOptions{Build: build, Flags: []string{localcluster.WorkloadControllers, quickSyncs}})
			deployment, statefulSet := createUnderFullQuota(t, "Deployment"), createUnderFullQuota(t, "StatefulSet")
			await(t, deployment, finds("ScaleFailed", `cannot update resource "deployments/scale"`, "grant the HPA controller's account update"))
			setScaleVerbs(t, "get", "update")
			for _, namespace := range []string{deployment, statefulSet} {
				await(t, namespace, finds("PodsMissing", "1 of 3 pods", "exceeded quota: pods", "describe resourcequota"))
			}
		})
	}
}
