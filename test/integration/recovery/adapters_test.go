package recovery

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	aggregator "k8s.io/kube-aggregator/pkg/client/clientset_generated/clientset/typed/apiregistration/v1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// scaleCrowd waits until that many HPAs have scaled on default flags, and returns the share of their queries that the backend failed.
func (t trial) scaleCrowd(hpas int, backendAnswers func() bool) (failedShare float64) {
	var queries, failed atomic.Int64
	t.Adapter.Intercept(adapter.External, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		queries.Add(1)
		if !backendAnswers() {
			failed.Add(1)
			http.Error(w, "the backend did not answer", http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	})
	for i := range hpas {
		t.addDeploymentOn(fmt.Sprint("app-", i), queue)
	}
	t.ask(4)
	began := time.Now()
	t.startManager("", "--horizontal-pod-autoscaler-sync-period=15s")
	// One at a time, since each wait has a limit of its own and a list of all would load the machine.
	for i := range hpas {
		clustertest.Eventually(t.T, func() error {
			scale, err := t.Client.AppsV1().Deployments(namespace).GetScale(t.Context(), fmt.Sprint("app-", i), metav1.GetOptions{})
			if err == nil && scale.Spec.Replicas != 4 {
				return fmt.Errorf("%s has not scaled", scale.Name)
			}
			return err
		})
	}
	t.Logf("all have scaled after %.0f s; %d of %d queries failed", time.Since(began).Seconds(), failed.Load(), queries.Load())
	return float64(failed.Load()) / float64(queries.Load())
}

func TestAdapterThatSlowsWithEachQueryFailsNone(t *testing.T) {
	underBothManagers(t, func(t trial) {
		const cost, timeout = 150 * time.Millisecond, 3 * time.Second
		var inFlight atomic.Int64
		failed := t.scaleCrowd(300, func() bool {
			defer inFlight.Add(-1)
			takes := cost * time.Duration(inFlight.Add(1))
			time.Sleep(min(takes, timeout))
			return takes <= timeout
		})
		if failed > 0 {
			t.Errorf("%.1f%% of the queries failed", 100*failed)
		}
	})
}

func TestAdapterWithAQuotaFailsNextToNone(t *testing.T) {
	underBothManagers(t, func(t trial) {
		// A machine that stalls lets either manager save up a burst of 30, which is more than the quota's.
		if failed := t.scaleCrowd(600, rate.NewLimiter(25, 25).Allow); failed > 0.03 {
			t.Errorf("%.1f%% of the queries failed", 100*failed)
		}
	})
}

func TestAdapterIsFoundAgainWhenItsAPIServiceIsMadeAnew(t *testing.T) {
	underBothManagers(t, func(t trial) {
		metric := fixture.Object("hits", fixture.Average("1"))
		ask := func(replicas string) {
			t.Adapter.SetObject(namespace, "services", "front", "hits", resource.MustParse(replicas))
		}
		ask("2")
		t.addDeploymentOn("web", metric)
		t.startManager("")
		t.expect("deployment", 2)

		services := aggregator.NewForConfigOrDie(t.Config).APIServices()
		service, err := services.Get(t.Context(), adapter.Custom.Version+"."+adapter.Custom.Group, metav1.GetOptions{})
		t.must(err)
		t.must(services.Delete(t.Context(), service.Name, metav1.DeleteOptions{}))
		t.expectInConditions("no custom metrics API")
		ask("5")
		service.ObjectMeta = metav1.ObjectMeta{Name: service.Name}
		_, err = services.Create(t.Context(), service, metav1.CreateOptions{})
		t.must(err)
		t.expect("deployment", 5)
	})
}
