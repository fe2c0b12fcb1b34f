// Package recovery gives a real control plane trouble with etcd, watches, adapters and start-up.
// Each test runs under stock's manager and under ours, and expects the same counts of both.
package recovery

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"testing"

	etcd "go.etcd.io/etcd/client/v3"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/api/client/clientset"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

const namespace = metav1.NamespaceDefault

// trial is a cluster of its own, as yet without a manager. Its HPA "web" asks for as many replicas as the metric says.
type trial struct {
	*testing.T
	*localcluster.Cluster
	build localcluster.Build
}

func underBothManagers(t *testing.T, test func(trial)) {
	t.Parallel()
	for _, build := range []localcluster.Build{localcluster.Stock, localcluster.Ours} {
		t.Run(build.String(), func(t *testing.T) {
			t.Parallel()
			test(trial{t, clustertest.Start(t, localcluster.Options{Metrics: localcluster.AdapterMetrics}), build})
		})
	}
}

func (t trial) must(err error) {
	t.Helper()
	clustertest.Must(t.T, err)
}

// startManager connects to that URL, or with none to the API server.
func (t trial) startManager(server string, flags ...string) {
	clustertest.StartManager(t.T, t.Cluster, localcluster.ManagerOptions{
		Build: t.build, Server: server, Flags: append([]string{"--controllers=horizontalpodautoscaling", "--horizontal-pod-autoscaler-sync-period=1s"}, flags...),
	})
}

var podSpec = corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}

// addDeployment adds web, on the metric queue.
func (t trial) addDeployment() { t.addDeploymentOn("web", queue) }

var queue = fixture.External("queue", fixture.Average("1"))

func (t trial) addDeploymentOn(name string, metric autoscalingv2.MetricSpec) {
	own := map[string]string{"app": name}
	_, err := t.Client.AppsV1().Deployments(namespace).Create(t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: own}, Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: own}, Spec: podSpec},
		},
	}, metav1.CreateOptions{})
	t.must(err)
	t.autoscale(autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name}, metric)
}

func (t trial) autoscale(target autoscalingv2.CrossVersionObjectReference, metric autoscalingv2.MetricSpec) {
	spec := fixture.Spec(target.Name, metric)
	spec.ScaleTargetRef, spec.Behavior = target, fixture.Unhindered()
	hpa := &hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: target.Name}, Spec: spec}
	_, err := clientset.NewForConfigOrDie(t.Config).AutoscalingV2().HorizontalPodAutoscalers(namespace).Create(t.Context(), hpa, metav1.CreateOptions{})
	t.must(err)
}

// behindProxy returns the URL of a proxy of the API server, which has each request go through handle.
func (t trial) behindProxy(handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) string {
	server, err := url.Parse(t.Config.Host)
	t.must(err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.FlushInterval = -1
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(t.Config)
	t.must(err)
	address, err := t.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, proxy) }))
	t.must(err)
	return address
}

func (t trial) ask(replicas int64) {
	t.Adapter.SetExternal(namespace, "queue", *resource.NewQuantity(replicas, resource.DecimalSI))
}

// expect waits until the target "web" of that resource has the count, and its HPA's status says so.
func (t trial) expect(resource string, replicas int32) {
	t.Helper()
	t.expectCount(resource, replicas)
	clustertest.Eventually(t.T, func() error {
		hpa, err := t.Client.AutoscalingV2().HorizontalPodAutoscalers(namespace).Get(t.Context(), "web", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if s := hpa.Status; s.CurrentReplicas != replicas || s.DesiredReplicas != replicas {
			return fmt.Errorf("the status has %d current and %d desired replicas, want %d", s.CurrentReplicas, s.DesiredReplicas, replicas)
		}
		return nil
	})
}

func (t trial) expectCount(resource string, replicas int32) {
	t.Helper()
	clustertest.Eventually(t.T, func() error {
		out, err := t.APIServer.Kubectl(t.Context(), localcluster.Stock, "", "get", resource, "web", "--output=jsonpath={.spec.replicas}")
		if err == nil && out.Stdout != fmt.Sprint(replicas) {
			return fmt.Errorf("the target has %s replicas, want %d", out.Stdout, replicas)
		}
		return err
	})
}

// scaleByHand retries, since the API server may have only just started.
func (t trial) scaleByHand(resource string, replicas int) {
	t.Helper()
	clustertest.Eventually(t.T, func() error {
		_, err := t.APIServer.Kubectl(t.Context(), localcluster.Stock, "", "scale", resource+"/web", fmt.Sprint("--replicas=", replicas))
		return err
	})
}

// corrupt stores an object that the API server cannot decode, as one is whose encryption key was dropped.
func (t trial) corrupt(prefix string) {
	client, err := etcd.New(etcd.Config{Endpoints: []string{t.EtcdEndpoint}})
	t.must(err)
	defer func() { t.must(client.Close()) }()
	_, err = client.Put(t.Context(), "/registry/"+prefix+"/elsewhere/corrupt", "k8s:enc:aescbc:v1:dropped-key:0123456789abcdef")
	t.must(err)
}
