package recovery

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// lagging is a watch that passes nothing on while lags is set. It still ends on time.
type lagging struct {
	http.ResponseWriter
	lags *atomic.Bool
}

func (l lagging) Write(p []byte) (int, error) {
	if l.lags.Load() {
		return len(p), nil
	}
	return l.ResponseWriter.Write(p)
}

func (l lagging) Unwrap() http.ResponseWriter { return l.ResponseWriter }

func isWatchOf(r *http.Request, resource string) bool {
	return strings.HasSuffix(r.URL.Path, "/"+resource) && r.URL.Query().Has("watch")
}

// startManagerWithLag stands in for an API server whose cache of a resource can fall behind etcd.
func (t trial) startManagerWithLag(resource string) (lags *atomic.Bool) {
	lags = &atomic.Bool{}
	t.startManager(t.behindProxy(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if isWatchOf(r, resource) {
			w = lagging{w, lags}
		}
		server.ServeHTTP(w, r)
	}))
	return lags
}

func TestCountIsMendedWhileTheCacheOfDeploymentsLags(t *testing.T) {
	underBothManagers(t, func(t trial) {
		t.addDeployment()
		t.ask(10)
		lags := t.startManagerWithLag("deployments")
		t.expect("deployment", 10)
		lags.Store(true)
		t.scaleByHand("deployment", 1)
		t.expect("deployment", 10)
	})
}

func (t trial) addPod(name, requestsPerSecond string) {
	pods := t.Client.CoreV1().Pods(namespace)
	pod, err := pods.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": "web"}}, Spec: podSpec}, metav1.CreateOptions{})
	t.must(err)
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	_, err = pods.UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
	t.must(err)
	t.Adapter.SetPod(namespace, name, "rps", resource.MustParse(requestsPerSecond))
}

func TestRolloutScalesUpWhileTheCacheOfPodsLags(t *testing.T) {
	underBothManagers(t, func(t trial) {
		t.addDeploymentOn("web", fixture.Pods("rps", "10"))
		t.addPod("old", "10")
		lags := t.startManagerWithLag("pods")
		t.expectInConditions("ValidMetricFound")
		lags.Store(true)
		t.must(t.Client.CoreV1().Pods(namespace).Delete(t.Context(), "old", metav1.DeleteOptions{}))
		t.addPod("new", "30")
		t.expectCount("deployment", 3)
	})
}

func (t trial) expectInConditions(text string) {
	t.Helper()
	clustertest.Eventually(t.T, func() error {
		out, err := t.APIServer.Kubectl(t.Context(), localcluster.Stock, "", "get", "hpa", "web", "--output=jsonpath={.status.conditions}")
		if err == nil && !strings.Contains(out.Stdout, text) {
			return fmt.Errorf("the conditions lack %q: %s", text, out.Stdout)
		}
		return err
	})
}

func TestWatchesResumeAfterTheirConnectionsAreCut(t *testing.T) {
	underBothManagers(t, func(t trial) {
		var lists, watches atomic.Int64
		var connection atomic.Pointer[context.Context]
		cut := func() {}
		reconnect := func() {
			ctx, next := context.WithCancel(t.Context())
			connection.Store(&ctx)
			cut()
			cut = next
		}
		reconnect()
		t.addDeployment()
		t.ask(2)
		t.startManager(t.behindProxy(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			// Both managers watch pods, and only ours these.
			for _, resource := range []string{"pods", "deployments"} {
				switch {
				case !strings.HasSuffix(r.URL.Path, "/"+resource):
				case !isWatchOf(r, resource) || r.URL.Query().Has("sendInitialEvents"):
					lists.Add(1)
				default:
					watches.Add(1)
				}
			}
			if r.URL.Query().Has("watch") {
				r = r.WithContext(*connection.Load())
			}
			server.ServeHTTP(w, r)
		}))
		t.expect("deployment", 2)
		listed := lists.Load()
		for replicas := int32(3); replicas < 6; replicas++ {
			// An informer takes a watch that ends at once, without an event, for a failure.
			t.addPod(fmt.Sprint("web-", replicas), "1")
			t.ask(int64(replicas))
			t.expect("deployment", replicas)
			before := watches.Load()
			reconnect()
			clustertest.Eventually(t.T, func() error {
				if watches.Load() == before {
					return fmt.Errorf("no watch has resumed, after %d lists", lists.Load())
				}
				return nil
			})
		}
		if more := lists.Load() - listed; more > 0 {
			t.Errorf("%d more lists were sent", more)
		}
	})
}
