package node

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	coreinformers "k8s.io/client-go/informers/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
)

const retryDelay = 500 * time.Millisecond

func (n *Node) runPods(ctx context.Context) {
	queue := workqueue.NewTypedDelayingQueue[cache.ObjectName]()
	context.AfterFunc(ctx, queue.ShutDown)
	enqueue := func(pod any) { queue.Add(cache.MetaObjectToName(pod.(*corev1.Pod))) }
	informer := coreinformers.NewPodInformer(n.client, metav1.NamespaceAll, 0, cache.Indexers{})
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, pod any) { enqueue(pod) }})
	utilruntime.Must(err) // only a stopped informer refuses a handler
	go informer.RunWithContext(ctx)

	pods := corelisters.NewPodLister(informer.GetIndexer())
	for {
		key, shutdown := queue.Get()
		if shutdown {
			return
		}
		if pod, err := pods.Pods(key.Namespace).Get(key.Name); err == nil && n.advance(ctx, pod) != nil {
			queue.AddAfter(key, retryDelay)
		}
		queue.Done(key)
	}
}

// advance takes a pod one step through its life. A status that someone else set is left alone,
// and so is a pod that is bound to another node.
func (n *Node) advance(ctx context.Context, pod *corev1.Pod) error {
	client := n.client.CoreV1().Pods(pod.Namespace)
	switch {
	case pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && len(pod.Spec.SchedulingGates) == 0:
		return client.Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: Name},
		}, metav1.CreateOptions{})
	case pod.Spec.NodeName != Name:
		return nil
	case pod.DeletionTimestamp != nil:
		return client.Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: ptr.To[int64](0),
			Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
		})
	case pod.Status.Phase == corev1.PodPending:
		_, err := client.UpdateStatus(ctx, started(pod), metav1.UpdateOptions{})
		return err
	}
	return nil
}

func started(pod *corev1.Pod) *corev1.Pod {
	now := metav1.Now()
	pod = pod.DeepCopy()
	pod.Status.Phase, pod.Status.StartTime = corev1.PodRunning, &now
	pod.Status.Conditions = nil
	for _, condition := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	pod.Status.ContainerStatuses = runningStatuses(pod.Spec.Containers, now)
	pod.Status.InitContainerStatuses = runningStatuses(pod.Spec.InitContainers, now)
	for i, container := range pod.Spec.InitContainers {
		if !isSidecar(container) {
			pod.Status.InitContainerStatuses[i].State = corev1.ContainerState{
				Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now, FinishedAt: now},
			}
		}
	}
	return pod
}

func runningStatuses(containers []corev1.Container, now metav1.Time) []corev1.ContainerStatus {
	var statuses []corev1.ContainerStatus
	for _, container := range containers {
		statuses = append(statuses, corev1.ContainerStatus{
			Name:    container.Name,
			Image:   container.Image,
			Ready:   true,
			Started: ptr.To(true),
			State:   corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
	return statuses
}

func isSidecar(container corev1.Container) bool {
	return ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}
