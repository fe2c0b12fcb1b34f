package recovery

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestManagerStartsBesideAStatefulSetThatCannotBeDecoded(t *testing.T) {
	underBothManagers(t, func(t trial) {
		t.addDeployment()
		t.corrupt("statefulsets")
		t.awaitFailedWatch("/apis/apps/v1/statefulsets")
		t.ask(4)
		t.startManager("")
		t.expect("deployment", 4)
	})
}

// awaitFailedWatch waits until the API server's cache of a resource has given up.
func (t trial) awaitFailedWatch(path string) {
	clustertest.Eventually(t.T, func() error {
		list := t.Client.Discovery().RESTClient().Get().AbsPath(path).Param("resourceVersion", "0").MaxRetries(0)
		if list.Do(t.Context()).Error() == nil {
			return fmt.Errorf("%s can still be listed", path)
		}
		return nil
	})
}

func TestCustomTargetIsFollowedBesideOneThatCannotBeDecoded(t *testing.T) {
	underBothManagers(t, func(t trial) {
		pool := fixture.CustomKind("example.com", "Pool")
		t.must(pool.Install(t.Context(), t.Config))
		pools := dynamic.NewForConfigOrDie(t.Config).Resource(pool.Resource()).Namespace(namespace)
		_, err := pools.Create(t.Context(), pool.New("web", 1, "app=web"), metav1.CreateOptions{})
		t.must(err)
		t.autoscale(autoscalingv2.CrossVersionObjectReference{APIVersion: "example.com/v1", Kind: "Pool", Name: "web"}, queue)
		t.ask(4)
		t.startManager("")
		t.expect("pool", 4)

		t.corrupt("example.com/pools")
		t.awaitFailedWatch("/apis/example.com/v1/pools")
		t.scaleByHand("pool", 9)
		t.expect("pool", 4)
	})
}

func TestTargetIsFollowedWhileItsWatchBacksOffAfterAnOutage(t *testing.T) {
	underBothManagers(t, func(t trial) {
		// The proxy makes the backoff last, so that the test need not race it.
		var backingOff atomic.Bool
		address := t.behindProxy(func(w http.ResponseWriter, r *http.Request, proxy http.Handler) {
			if backingOff.Load() && strings.HasSuffix(r.URL.Path, "/deployments") {
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			proxy.ServeHTTP(w, r)
		})
		t.addDeployment()
		t.ask(4)
		t.startManager(address)
		t.expect("deployment", 4)

		backingOff.Store(true)
		t.must(t.APIServer.Restart(t.Context()))
		t.scaleByHand("deployment", 9)
		t.expect("deployment", 4)
	})
}

func TestManagerGoesOnAfterEtcdIsRestored(t *testing.T) {
	underBothManagers(t, func(t trial) {
		t.addDeployment()
		t.ask(2)
		t.startManager("")
		t.expect("deployment", 2)
		data, backup := filepath.Join(t.Dir, "etcd"), filepath.Join(t.Dir, "backup")
		t.Etcd.Kill()
		t.must(os.CopyFS(backup, os.DirFS(data)))
		t.must(t.Etcd.Restart(t.Context()))

		// The versions get so far ahead that the restored etcd does not catch up.
		for range 1000 {
			filler := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "filler-"}}
			_, err := t.Client.CoreV1().ConfigMaps(namespace).Create(t.Context(), filler, metav1.CreateOptions{})
			t.must(err)
		}
		t.ask(6)
		t.expect("deployment", 6)

		t.APIServer.Kill()
		t.Etcd.Kill()
		t.must(os.RemoveAll(data))
		t.must(os.Rename(backup, data))
		t.must(t.Etcd.Restart(t.Context()))
		t.must(t.APIServer.Restart(t.Context()))
		expect := t.expect
		if t.build == localcluster.Stock {
			// Its cache can keep the HPA from before the restore, and then every write of the status conflicts.
			expect = t.expectCount
		}
		expect("deployment", 6)
		t.ask(3)
		expect("deployment", 3)
	})
}
