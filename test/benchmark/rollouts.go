package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/kube-hpa/kube-hpa/test/fixture"
)

const (
	rolloutResource = "example.com/rollouts"
	// step is the text in a Rollout's status that a change replaces.
	step = "step-000000000"
)

var rolloutKind = fixture.CustomKind("example.com", "Rollout")

// replaceByRollout hands a Deployment's ReplicaSet to a custom object with the same pod template, as Argo's Rollouts have.
func (b *testbed) replaceByRollout(namespace, name string) {
	check(rolloutKind.Install(b.ctx, b.Config))
	object := rolloutKind.New(name, podsPerWorkload, "app="+name)
	template := must(runtime.DefaultUnstructuredConverter.ToUnstructured(&deployment(name, 0).Spec.Template))
	check(unstructured.SetNestedMap(object.Object, template, "spec", "template"))
	check(unstructured.SetNestedField(object.Object, step, "status", "message"))
	object = must(dynamic.NewForConfigOrDie(b.Config).Resource(rolloutKind.Resource()).Namespace(namespace).Create(b.ctx, object, metav1.CreateOptions{}))

	// No garbage collector runs, so the ReplicaSet stays.
	apps := b.Client.AppsV1()
	check(apps.Deployments(namespace).Delete(b.ctx, name, metav1.DeleteOptions{}))
	b.await(func() bool {
		set := must(apps.ReplicaSets(namespace).List(b.ctx, metav1.ListOptions{LabelSelector: "app=" + name})).Items[0]
		set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(object, rolloutKind.GroupVersionKind)}
		_, err := apps.ReplicaSets(namespace).Update(b.ctx, &set, metav1.UpdateOptions{})
		return err == nil
	})
}

// rollouts runs 10,000 HPAs on custom targets, with default flags and controllers.
func rollouts(b *testbed) {
	const hpas = 10_000
	workloads := b.addAutoscaled(rollout, hpas, 200)
	report("size of a stored Rollout", "%d bytes", len(b.stored(rollout, rolloutResource).value))
	b.metrics.setNoise(usualNoise)
	m := b.takeOver(workloads)
	for _, perSecond := range []int{0, hpas / 100} {
		ctx, stop := context.WithCancel(b.ctx)
		go wait.NonSlidingUntilWithContext(ctx, func(ctx context.Context) { b.changeRollouts(ctx, workloads, perSecond/10) }, 100*time.Millisecond)
		server := measurement{before: b.scrape(b.APIServer)}
		b.keepsPeriod(fmt.Sprintf("%d targets change each second", perSecond), m, workloads)
		server.after = b.scrape(b.APIServer)
		stop()
		report("  scale reads", "%.0f, with %.0f changes stored", server.delta("apiserver_request_total", "subresource=scale", "verb=GET"),
			server.delta("apiserver_storage_events_received_total", "resource=rollouts"))
	}
}

// changeRollouts updates the status of some Rollouts. A write that fails shows in the number of changes that is reported.
func (b *testbed) changeRollouts(ctx context.Context, workloads []workload, count int) {
	for range count {
		key, value := workloads[rand.IntN(len(workloads))].copyOf(b.stored(rollout, rolloutResource))
		_, _ = b.etcd.Do(ctx, etcd.OpPut(key, strings.Replace(value, step, fmt.Sprintf("step-%09d", rand.IntN(1e9)), 1)))
	}
}
