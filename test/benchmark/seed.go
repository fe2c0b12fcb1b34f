package main

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	etcd "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

// Creating 60,000 objects through the API would take longer than all the measurements. So real controllers
// settle one workload of each kind, and copies of what they stored go straight into etcd.

const hpaResource = "horizontalpodautoscalers"

var (
	workloadResources = []string{"deployments", "replicasets", "pods", rolloutResource}
	uid               = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// record is one stored object of a prototype, and the places of the UIDs in it.
type record struct {
	resource, key string
	value         []byte
	uids          [][]int
}

// workload is a Deployment or a Rollout with its ReplicaSet, pods and perhaps an HPA.
type workload struct {
	kind      kind
	namespace string
	serial    int
}

func (w workload) name() string { return w.kind.name(w.serial) }

func (w workload) renamer() *strings.Replacer {
	return strings.NewReplacer(w.kind.name(0), w.name(), namespaceName(0), w.namespace)
}

func (b *testbed) makePrototypes() {
	namespace := namespaceName(0)
	b.ensureNamespace(namespace)
	m := b.manager(localcluster.Ours, 0, localcluster.WorkloadControllers, "--horizontal-pod-autoscaler-sync-period=1s", "--horizontal-pod-autoscaler-cpu-initialization-period=0s")
	deployments, hpas := b.Client.AppsV1().Deployments(namespace), b.hpas.AutoscalingV2().HorizontalPodAutoscalers(namespace)
	kinds := []kind{onResources, onExternal, fast, small, rollout}
	for _, k := range kinds {
		b.metrics.add(workload{k, namespace, 0}, b.createSettled(namespace, k.deployment(k.name(0), podsPerWorkload)))
		if k == rollout {
			b.replaceByRollout(namespace, k.name(0))
		}
		must(hpas.Create(b.ctx, k.hpa(k.name(0)), metav1.CreateOptions{}))
		b.await(func() bool {
			d := must(hpas.Get(b.ctx, k.name(0), metav1.GetOptions{})).Status.LastScaleDecision
			return d != nil && d.Reason == hpav2.ReasonWithinTolerance
		})
	}
	m.Kill()

	b.prototypes = map[kind][]record{}
	for _, k := range kinds {
		for _, resource := range append(workloadResources, hpaResource) {
			prefix := fmt.Sprintf("/registry/%s/%s/%s", resource, namespace, k.name(0))
			for _, kv := range must(b.etcd.Delete(b.ctx, prefix, etcd.WithPrefix(), etcd.WithPrevKV())).PrevKvs {
				b.prototypes[k] = append(b.prototypes[k], record{resource, string(kv.Key), kv.Value, uid.FindAllIndex(kv.Value, -1)})
			}
		}
	}
	b.await(func() bool { return len(must(deployments.List(b.ctx, metav1.ListOptions{})).Items) == 0 })
}

// takeRecord removes an object from etcd, and returns it as a record of that resource.
func (b *testbed) takeRecord(resource, key string) record {
	value := must(b.etcd.Delete(b.ctx, key, etcd.WithPrevKV())).PrevKvs[0].Value
	return record{resource, key, value, uid.FindAllIndex(value, -1)}
}

// createSettled creates a Deployment, waits for its pods, and returns their names less the Deployment's.
func (b *testbed) createSettled(namespace string, d *appsv1.Deployment) (suffixes []string) {
	name, replicas := d.Name, *d.Spec.Replicas
	deployments := b.Client.AppsV1().Deployments(namespace)
	must(deployments.Create(b.ctx, d, metav1.CreateOptions{}))
	b.await(func() bool {
		return must(deployments.Get(b.ctx, name, metav1.GetOptions{})).Status.AvailableReplicas == replicas
	})
	for _, pod := range must(b.Client.CoreV1().Pods(namespace).List(b.ctx, metav1.ListOptions{LabelSelector: "app=" + name})).Items {
		suffixes = append(suffixes, strings.TrimPrefix(pod.Name, name))
	}
	return suffixes
}

// addWorkloads spreads new workloads, as yet without HPAs, over that many new namespaces.
// With none, they go to the first namespace.
func (b *testbed) addWorkloads(k kind, count, namespaces int) []workload {
	added, first := make([]workload, count), b.namespaces.Len()
	if namespaces == 0 {
		first, namespaces = 1, 1
	}
	for i := range added {
		b.serial++
		added[i] = workload{k, namespaceName(first + i%namespaces), b.serial}
		b.ensureNamespace(added[i].namespace)
		b.metrics.add(added[i], nil)
	}
	b.store(added, workloadResources...)
	return added
}

// addAutoscaled adds workloads with their HPAs.
func (b *testbed) addAutoscaled(k kind, count, namespaces int) []workload {
	added := b.addWorkloads(k, count, namespaces)
	b.store(added, hpaResource)
	return added
}

// store writes some resources of each workload.
func (b *testbed) store(workloads []workload, resources ...string) {
	for chunk := range slices.Chunk(workloads, 1000) {
		var puts []etcd.Op
		for _, w := range chunk {
			for _, r := range b.prototypes[w.kind] {
				if slices.Contains(resources, r.resource) {
					puts = append(puts, etcd.OpPut(w.copyOf(r)))
				}
			}
		}
		b.commit(puts)
	}
}

// copyOf returns the workload's copy of a record. Every replacement keeps its length, so the encoding stays valid.
func (w workload) copyOf(r record) (key, value string) {
	rename, copied := w.renamer(), bytes.Clone(r.value)
	for _, at := range r.uids {
		copy(copied[at[1]-12:], fmt.Sprintf("%012x", w.serial))
	}
	return rename.Replace(r.key), rename.Replace(string(copied))
}

// stored returns the first record of a kind's resource.
func (b *testbed) stored(k kind, resource string) record {
	return b.prototypes[k][slices.IndexFunc(b.prototypes[k], func(r record) bool { return r.resource == resource })]
}

func (b *testbed) remove(workloads []workload) {
	var deletes []etcd.Op
	for _, w := range workloads {
		for _, r := range b.prototypes[w.kind] {
			deletes = append(deletes, etcd.OpDelete(w.renamer().Replace(r.key)))
		}
	}
	b.commit(deletes)
}

// commit uses no transactions, since a watch can lose events that share a revision.
func (b *testbed) commit(operations []etcd.Op) {
	var group errgroup.Group
	group.SetLimit(32)
	for _, operation := range operations {
		group.Go(func() error {
			_, err := b.etcd.Do(b.ctx, operation)
			return err
		})
	}
	check(group.Wait())
}
