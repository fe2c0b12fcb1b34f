package localcluster

import (
	"context"
	"net"
	"net/http"
)

// etcd asks for no credentials. Its only listener is a socket in Dir, which no other user can enter.
func (c *Cluster) startEtcd(ctx context.Context) error {
	socket := c.path("etcd.sock")
	client := &http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}
	c.EtcdEndpoint = "unix://" + socket
	c.Etcd = &Process{
		Name:  "etcd",
		args:  []string{"--data-dir=" + c.path("etcd"), "--socket=" + socket},
		ready: endpoint{url: "http://localhost", client: client}.probe("/health"),
	}
	return c.startProcess(ctx, c.Etcd, toolsDir, "etcd")
}
