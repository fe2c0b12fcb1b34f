// Package skew_test mixes stock's binaries with ours on one etcd, as an upgrade or a rollback does.
// Its tests run one after another, because a controller manager acts on the whole cluster.
package skew_test

import (
	"context"
	"sync"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

// shared has our API server, with every gate on, and no manager.
var shared *localcluster.Cluster

func TestMain(m *testing.M) {
	clustertest.Main(m, localcluster.Options{
		APIServer: localcluster.APIServerOptions{Gates: localcluster.AllGates},
		Node:      true,
		Metrics:   localcluster.AdapterMetrics,
	}, &shared)
}

var startStock = sync.OnceValues(func() (*localcluster.APIServer, error) {
	return shared.StartAPIServer(context.Background(), localcluster.APIServerOptions{Build: localcluster.Stock})
})

// stockServer returns stock's API server on the shared etcd.
func stockServer(t *testing.T) *localcluster.APIServer {
	t.Helper()
	server, err := startStock()
	clustertest.Must(t, err)
	return server
}

func etcdClient(t *testing.T) *clientv3.Client {
	t.Helper()
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{shared.EtcdEndpoint}})
	clustertest.Must(t, err)
	t.Cleanup(func() { clustertest.Must(t, etcd.Close()) })
	return etcd
}

const defaultPrefix = "/registry"

func etcdKey(prefix string, c apitest.Client) string {
	return prefix + "/horizontalpodautoscalers/" + c.Namespace + "/" + apitest.Name
}

func storedBytes(t *testing.T, key string) []byte {
	t.Helper()
	response, err := etcdClient(t).Get(t.Context(), key)
	clustertest.Must(t, err)
	if len(response.Kvs) == 0 {
		t.Fatalf("etcd has no %s", key)
	}
	return response.Kvs[0].Value
}
