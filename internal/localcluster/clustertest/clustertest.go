// Package clustertest binds a cluster to a test or to a package of tests.
package clustertest

import (
	"context"
	"log"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

const (
	// Timeout is generous because it only costs time when a test fails.
	Timeout      = 2 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// Main is the body of a TestMain whose tests share one cluster, which it stores in shared. It returns their exit code.
func Main(m *testing.M, options localcluster.Options, shared **localcluster.Cluster) int {
	c, err := localcluster.Start(context.Background(), options)
	if err != nil {
		log.Fatal(err)
	}
	*shared = c
	code := m.Run()
	if err := c.Close(); err != nil {
		log.Fatal(err)
	}
	return code
}

// StockAPIServer returns the options of the API server that kube-hpa-controller is tested on:
// stock's, or the binary that KUBE_HPA_TEST_APISERVER names.
func StockAPIServer() localcluster.APIServerOptions {
	return localcluster.APIServerOptions{Build: localcluster.Stock, Binary: os.Getenv("KUBE_HPA_TEST_APISERVER")}
}

// Start runs a cluster until the test ends.
func Start(t testing.TB, options localcluster.Options) *localcluster.Cluster {
	t.Helper()
	c, err := localcluster.Start(t.Context(), options)
	Must(t, err)
	t.Cleanup(func() { Must(t, c.Close()) })
	for _, m := range []*localcluster.Manager{c.Manager, c.Controller} {
		if m != nil {
			endWithTest(t, m.Process)
		}
	}
	return c
}

// StartAPIServer adds an API server until the test ends.
func StartAPIServer(t testing.TB, c *localcluster.Cluster, options localcluster.APIServerOptions) *localcluster.APIServer {
	t.Helper()
	server, err := c.StartAPIServer(t.Context(), options)
	Must(t, err)
	endWithTest(t, server.Process)
	return server
}

// StartManager adds a controller manager until the test ends.
func StartManager(t testing.TB, c *localcluster.Cluster, options localcluster.ManagerOptions) *localcluster.Manager {
	t.Helper()
	manager, err := c.StartManager(t.Context(), options)
	Must(t, err)
	endWithTest(t, manager.Process)
	return manager
}

// StartController adds a kube-hpa-controller until the test ends.
func StartController(t testing.TB, c *localcluster.Cluster, options localcluster.ControllerOptions) *localcluster.Manager {
	t.Helper()
	controller, err := c.StartController(t.Context(), options)
	Must(t, err)
	endWithTest(t, controller.Process)
	return controller
}

// StartPrometheus runs a Prometheus server until the test ends.
func StartPrometheus(t testing.TB, options localcluster.PrometheusOptions) *localcluster.Prometheus {
	t.Helper()
	prometheus, err := localcluster.StartPrometheus(t.Context(), options)
	Must(t, err)
	t.Cleanup(func() { Must(t, prometheus.Close()) })
	endWithTest(t, prometheus.Process)
	return prometheus
}

func endWithTest(t testing.TB, p *localcluster.Process) {
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("The end of the log of %s:\n%s", p.Name, p.LogTail())
		}
	})
}

// Namespace creates a namespace with a new name. It lasts as long as the cluster.
func Namespace(t testing.TB, c *localcluster.Cluster) string {
	t.Helper()
	namespace, err := c.Client.CoreV1().Namespaces().Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, metav1.CreateOptions{})
	Must(t, err)
	return namespace.Name
}

// Eventually polls until check returns nil, and fails the test with its last error after Timeout.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Timeout)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("still failing after %v: %v", Timeout, err)
		}
		time.Sleep(pollInterval)
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
