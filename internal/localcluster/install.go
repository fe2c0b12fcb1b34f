package localcluster

import (
	"context"

	historyv1 "github.com/kube-hpa/api/loadhistory/v1"
	"github.com/kube-hpa/kube-hpa/deploy"
)

// InstallLoadHistory applies deploy/load-history.yaml, which our manager needs to store what it learns of a load,
// and waits until the kind is served.
func (c *Cluster) InstallLoadHistory(ctx context.Context) error {
	return c.install(ctx, deploy.LoadHistory, historyv1.Resource.String())
}

// install applies a manifest, and waits until those resources, separated by commas, are served.
func (c *Cluster) install(ctx context.Context, manifest, resources string) error {
	if _, err := c.APIServer.Kubectl(ctx, Ours, manifest, "apply", "--server-side", "--filename=-"); err != nil {
		return err
	}
	return await(ctx, func(ctx context.Context) error {
		_, err := c.APIServer.Kubectl(ctx, Ours, "", "get", resources)
		return err
	})
}
