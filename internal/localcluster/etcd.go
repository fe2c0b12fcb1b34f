package localcluster

import (
	"context"
	"net/http"
)

func (c *Cluster) startEtcd(ctx context.Context) error {
	clientPort, err := c.reservePort()
	if err != nil {
		return err
	}
	peerPort, err := c.reservePort()
	if err != nil {
		return err
	}
	c.EtcdEndpoint = "http://" + address(clientPort)
	c.Etcd = &Process{
		Name:  "etcd",
		args:  []string{"--data-dir=" + c.path("etcd"), "--client-address=" + address(clientPort), "--peer-address=" + address(peerPort)},
		ready: endpoint{url: c.EtcdEndpoint, client: http.DefaultClient}.probe("/health"),
	}
	return c.startProcess(ctx, c.Etcd, toolsDir, "etcd")
}
