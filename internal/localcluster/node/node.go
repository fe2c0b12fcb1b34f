// Package node simulates a scheduler and one kubelet. No container runs: pods are reported as
// Running and Ready, and their usage comes from package load.
package node

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
)

const (
	// Name is the name of the Node object.
	Name = "simulated"

	heartbeatPeriod = 10 * time.Second
)

// Node is a registered node.
type Node struct {
	client kubernetes.Interface
}

// Register creates the Node object, whose kubelet endpoint is a port on 127.0.0.1.
func Register(ctx context.Context, client kubernetes.Interface, port int) (*Node, error) {
	_, err := client.CoreV1().Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: Name},
		Status: corev1.NodeStatus{
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(port)}},
			Capacity: corev1.ResourceList{
				corev1.ResourceCPU:    resource.MustParse("64"),
				corev1.ResourceMemory: resource.MustParse("256Gi"),
				corev1.ResourcePods:   resource.MustParse("1000"),
			},
		},
	}, metav1.CreateOptions{})
	return &Node{client: client}, err
}

// Run sends heartbeats and runs pods until the context ends.
func (n *Node) Run(ctx context.Context) {
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := n.heartbeat(ctx); err != nil {
			klog.FromContext(ctx).V(2).Info("Missed a heartbeat", "err", err)
		}
	}, heartbeatPeriod)
	n.runPods(ctx)
}

func (n *Node) heartbeat(ctx context.Context) error {
	node, err := n.client.CoreV1().Nodes().Get(ctx, Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	node.Status.Conditions = []corev1.NodeCondition{{
		Type:               corev1.NodeReady,
		Status:             corev1.ConditionTrue,
		Reason:             "Simulated",
		LastHeartbeatTime:  metav1.Now(),
		LastTransitionTime: node.CreationTimestamp,
	}}
	_, err = n.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
	return err
}
