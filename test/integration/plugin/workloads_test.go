package plugin

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

// risingWorkload is a workload of some kind that its HPA takes from 1 to 3 replicas, under a quota of 2 pods.
const risingWorkload = `
apiVersion: v1
kind: ResourceQuota
metadata: {name: pods}
spec: {hard: {pods: "2"}}
---
apiVersion: apps/v1
kind: %[1]s
metadata: {name: web}
spec:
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
	create := func(t *testing.T, kind string) (namespace string) {
		namespace, file := clustertest.Namespace(t, c), filepath.Join(t.TempDir(), "web.yaml")
		clustertest.Must(t, os.WriteFile(file, fmt.Appendf(nil, risingWorkload, kind), 0o600))
		if r := run(t, nil, "kubectl", "apply", "-n", namespace, "-f", file, connection); r.exit != 0 {
			t.Fatalf("%+v", r)
		}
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
			deployment, statefulSet := create(t, "Deployment"), create(t, "StatefulSet")
			clustertest.StartManager(t, c, localcluster.ManagerOptions{
				Build: build, Flags: []string{localcluster.WorkloadControllers + ",resourcequota", quickSyncs},
			})
			await(t, deployment, finds("ScaleFailed", `cannot update resource "deployments/scale"`, "grant the HPA controller's account update"))
			for _, namespace := range []string{deployment, statefulSet} {
				awaitQuota(t, c, namespace)
			}
			setScaleVerbs(t, "get", "update")
			for _, namespace := range []string{deployment, statefulSet} {
				await(t, namespace, finds("PodsMissing", "1 of 3 pods", "exceeded quota: pods", "describe resourcequota"))
			}
		})
	}
}

// awaitQuota returns once the quota is enforced, which needs its status.
func awaitQuota(t *testing.T, c *localcluster.Cluster, namespace string) {
	clustertest.Eventually(t, func() error {
		if quota := must(c.Client.CoreV1().ResourceQuotas(namespace).Get(t.Context(), "pods", metav1.GetOptions{}))(t); len(quota.Status.Used) == 0 {
			return errors.New("the quota has no status")
		}
		return nil
	})
}
