package main

import (
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

const (
	ownedPods = 1000
	podSets   = 10
)

// ownership counts the requests that OwnerReferences costs for 1,000 pods, synced every second.
func ownership(b *testbed) {
	namespace := namespaceName(1)
	b.ensureNamespace(namespace)
	b.Adapter.SetExternal(namespace, "load", resource.MustParse("100"))
	m := b.manager(localcluster.Ours, 0, localcluster.WorkloadControllers, lifted, burst)
	b.createSettled(namespace, deployment("web", ownedPods))
	b.countRequests("Deployment", m, namespace, fixture.Spec("web").ScaleTargetRef)
	b.countRequests(fmt.Sprintf("custom target with %d owners between", podSets), m, namespace, b.createCustomTarget(namespace))
}

func (b *testbed) createCustomTarget(namespace string) autoscalingv2.CrossVersionObjectReference {
	pool, podSet := fixture.CustomKind("example.com", "Pool"), fixture.CustomKind("example.com", "PodSet")
	create := func(k fixture.Kind, name string, owners ...metav1.OwnerReference) metav1.OwnerReference {
		objects := dynamic.NewForConfigOrDie(b.Config).Resource(k.Resource()).Namespace(namespace)
		return *metav1.NewControllerRef(must(objects.Create(b.ctx, k.New(name, ownedPods, "app=pool", owners...), metav1.CreateOptions{})), k.GroupVersionKind)
	}
	check(pool.Install(b.ctx, b.Config))
	check(podSet.Install(b.ctx, b.Config))
	top, template := create(pool, "pool"), deployment("pool", 0).Spec.Template
	for i := range podSets {
		meta := metav1.ObjectMeta{GenerateName: "pool-", Labels: template.Labels, OwnerReferences: []metav1.OwnerReference{create(podSet, fmt.Sprint("set-", i), top)}}
		for range ownedPods / podSets {
			must(b.Client.CoreV1().Pods(namespace).Create(b.ctx, &corev1.Pod{ObjectMeta: meta, Spec: template.Spec}, metav1.CreateOptions{}))
		}
	}
	return autoscalingv2.CrossVersionObjectReference{APIVersion: top.APIVersion, Kind: top.Kind, Name: top.Name}
}

func (b *testbed) countRequests(label string, m *localcluster.Manager, namespace string, target autoscalingv2.CrossVersionObjectReference) {
	hpa := fast.hpa(target.Name)
	hpa.Spec.ScaleTargetRef, hpa.Spec.MaxReplicas, hpa.Spec.SelectionStrategy = target, ownedPods, new(hpav2.OwnerReferences)
	hpa.Spec.Metrics = []autoscalingv2.MetricSpec{fixture.External("load", fixture.Value("100"))}
	hpas := b.hpas.AutoscalingV2().HorizontalPodAutoscalers(namespace)
	must(hpas.Create(b.ctx, hpa, metav1.CreateOptions{}))
	b.await(func() bool {
		d := must(hpas.Get(b.ctx, hpa.Name, metav1.GetOptions{})).Status.LastScaleDecision
		return d != nil && d.Pods != nil && d.Pods.Ready == ownedPods
	})

	server := measurement{before: b.scrape(b.APIServer)}
	r := b.measure(label, m)
	server.after = b.scrape(b.APIServer)
	const requests = "apiserver_request_total"
	report("", "%.0f syncs in %.0f s read %.0f owners and %.0f scales", r.decisions(), r.seconds,
		server.delta(requests, "resource=podsets")+server.delta(requests, "resource=replicasets", "verb=LIST"), server.delta(requests, "subresource=scale"))
	check(hpas.Delete(b.ctx, hpa.Name, metav1.DeleteOptions{}))
}
