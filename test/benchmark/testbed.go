package main

import (
	"context"
	"log"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kube-hpa/api/client/clientset"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
)

// Manager flags.
const (
	onlyHPA = "--controllers=horizontalpodautoscaling"
	lifted  = "--kube-api-qps=5000"
	burst   = "--kube-api-burst=5000"
)

// usualNoise is the most by which a pod's CPU sample is off under the load that most scenarios have.
const usualNoise = 0.04

// testbed is one cluster, on which managers of either build take turns.
type testbed struct {
	ctx context.Context
	*localcluster.Cluster
	hpas    clientset.Interface
	etcd    *etcd.Client
	metrics *metricsAPI

	prototypes map[kind][]record
	namespaces sets.Set[string]
	// serial numbers the workloads.
	serial int
}

func (b *testbed) start() {
	b.Cluster = must(localcluster.Start(b.ctx, localcluster.Options{
		APIServer: localcluster.APIServerOptions{Gates: localcluster.AllGates}, Node: true, Metrics: localcluster.AdapterMetrics,
	}))
	b.hpas = clientset.NewForConfigOrDie(b.Config)
	b.etcd = must(etcd.New(etcd.Config{Endpoints: []string{b.EtcdEndpoint}, Context: b.ctx}))
	b.namespaces, b.metrics = sets.New[string](), newMetricsAPI()
	b.Adapter.Intercept(adapter.Resource, b.metrics.serveUsage)
	b.Adapter.Intercept(adapter.External, b.metrics.serveExternal)
	b.makePrototypes()
}

func (b *testbed) close() {
	if b.etcd != nil {
		_ = b.etcd.Close()
	}
	if b.Cluster != nil {
		if err := b.Close(); err != nil {
			log.Print(err)
		}
	}
}

// manager starts a manager, and returns when it has made that many decisions, or has had a minute since its first.
func (b *testbed) manager(build localcluster.Build, decisions int, flags ...string) *localcluster.Manager {
	options := localcluster.ManagerOptions{Build: build, Flags: flags}
	if build == localcluster.Ours {
		options.Gates = localcluster.AllGates
	}
	m := must(b.StartManager(b.ctx, options))
	b.await(func() bool { return b.scrape(m).sum(decisionsMetric) >= float64(min(decisions, 1)) })
	began := time.Now()
	b.await(func() bool {
		return b.scrape(m).sum(decisionsMetric) >= float64(decisions) || time.Since(began) > time.Minute
	})
	return m
}

func (b *testbed) await(condition func() bool) {
	check(wait.PollUntilContextTimeout(b.ctx, time.Second, 10*time.Minute, true, func(context.Context) (bool, error) { return condition(), nil }))
}

func (b *testbed) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-b.ctx.Done():
		check(b.ctx.Err())
	}
}

func (b *testbed) ensureNamespace(name string) {
	if !b.namespaces.Has(name) {
		b.namespaces.Insert(name)
		must(b.Client.CoreV1().Namespaces().Create(b.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{}))
	}
}
