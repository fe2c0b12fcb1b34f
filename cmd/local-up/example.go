package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kube-hpa/kube-hpa/examples"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/load"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
)

const firstSampleTimeout = 3 * time.Minute

// onStock makes the example's HPA one for an unmodified API server, which has no field for the strategy.
var onStock = strings.NewReplacer(
	"\n  selectionStrategy: OwnerReferences", "",
	"\nmetadata:\n", "\nmetadata:\n  labels: {"+served.Label+": \"true\"}\n  annotations: {"+annotations.SelectionStrategy+": OwnerReferences}\n",
)

// applyExample holds the HPA back until its pods have samples, or it would begin with warnings.
func applyExample(ctx context.Context, c *localcluster.Cluster) error {
	fmt.Println("Applying examples/shared-selector.yaml. metrics-server needs about 25 s for its first samples.")
	split := strings.LastIndex(examples.SharedSelector, "\n---\n")
	deployments, hpa := examples.SharedSelector[:split], examples.SharedSelector[split:]
	if c.Controller != nil {
		hpa = onStock.Replace(hpa)
	}
	if _, err := c.APIServer.Kubectl(ctx, localcluster.Ours, deployments, "apply", "-f", "-"); err != nil {
		return err
	}
	if err := awaitSamples(ctx, c); err != nil {
		return fmt.Errorf("metrics-server has no sample of the example: %w\nThe end of its log:\n%s", err, c.MetricsServer.LogTail())
	}
	_, err := c.APIServer.Kubectl(ctx, localcluster.Ours, hpa, "apply", "-f", "-")
	return err
}

func awaitSamples(ctx context.Context, c *localcluster.Cluster) error {
	return wait.PollUntilContextTimeout(ctx, time.Second, firstSampleTimeout, true, func(ctx context.Context) (bool, error) {
		samples, err := c.APIServer.Get(ctx, "/apis/metrics.k8s.io/v1beta1/namespaces/default/pods")
		return err == nil && strings.Contains(string(samples), `"workload"`), nil
	})
}

func printWelcome(c *localcluster.Cluster, bin string) {
	controller := cmp.Or(c.Controller, c.Manager)
	fmt.Printf(`
The cluster is ready. Its node is simulated: no container runs, and load is an annotation.
In another terminal:

  export KUBECONFIG=%s
  export PATH=%s:"$PATH"

  kubectl get hpa -o wide
  kubectl hpa why workload
  kubectl top pods
  kubectl annotate --overwrite deployment workload %s=40m

To scrape the controller:

  kubectl --server=%s get --raw /metrics | grep ^horizontal_pod_autoscaler

Logs are in %s. Ctrl-C stops the cluster and removes them.
`, shellQuote(c.Kubeconfig), shellQuote(bin), load.CPU, controller.URL(), c.Dir)
}

func shellQuote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
