//go:build kubeadm

package kubeadm

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

const getHPA = "kubectl get hpa workload -o json"

// applyExample starts the shared selector example under load.
func applyExample(t *testing.T) {
	t.Helper()
	onNode(t, "mkdir /load; touch /load/on; kubectl kustomize --load-restrictor LoadRestrictionsNone /node/example | kubectl apply -f -")
}

// scaleUp makes each pod burn 20m, which is 200% of its request, so the HPA goes to its maximum.
func scaleUp(t *testing.T) {
	t.Helper()
	onNode(t, "touch /load/on")
	awaitCount(t, 4, 120, 400)
}

func scaleDown(t *testing.T) {
	t.Helper()
	onNode(t, "rm /load/on")
	awaitCount(t, 1, 0, 50)
}

// awaitCount waits until the workload runs that many pods, and the HPA reports a utilization in the range.
func awaitCount(t *testing.T, pods, least, most int32) {
	t.Helper()
	eventually(t, func() error {
		hpa, err := decode[hpav2.HorizontalPodAutoscaler](getHPA)
		if err != nil {
			return err
		}
		status := hpa.Status
		if status.CurrentReplicas != pods || status.DesiredReplicas != pods || len(status.CurrentMetrics) != 1 || status.CurrentMetrics[0].Resource == nil {
			return fmt.Errorf("want %d pods and a metric, got %+v", pods, status)
		}
		utilization := ptr.Deref(status.CurrentMetrics[0].Resource.Current.AverageUtilization, -1)
		if utilization < least || utilization > most {
			return fmt.Errorf("the utilization is %d%%, want %d%% to %d%%", utilization, least, most)
		}
		running, err := containers(workloadPods)
		if err != nil {
			return err
		}
		// One pod is the other Deployment's.
		if len(running) != int(pods)+1 {
			return fmt.Errorf("want %d pods of the workload, got %v", pods, running)
		}
		t.Logf("Pods: %d, at %d%% of their request.", pods, utilization)
		return nil
	})
}

// Arguments of kubectl get pods.
const (
	workloadPods = "-n default"
	etcdPod      = "-n kube-system -l component=etcd"
)

// containers returns the ID of each pod's container. It is an error if one is not running, or has ever restarted.
func containers(selection string) (map[string]string, error) {
	pods, err := decode[corev1.PodList]("kubectl get pods -o json " + selection)
	if err != nil {
		return nil, err
	}
	ids := map[string]string{}
	for _, pod := range pods.Items {
		statuses := pod.Status.ContainerStatuses
		if len(statuses) != 1 || statuses[0].State.Running == nil || statuses[0].RestartCount > 0 {
			return nil, fmt.Errorf("the containers of %s are %+v", pod.Name, statuses)
		}
		ids[pod.Name] = statuses[0].ContainerID
	}
	return ids, nil
}

// survivors is what no change of the control plane may touch.
type survivors struct {
	Workload, Etcd map[string]string
	HPAs           string
}

func readSurvivors(t *testing.T) survivors {
	t.Helper()
	var s survivors
	eventually(t, func() (err error) {
		if s.Workload, err = containers(workloadPods); err != nil {
			return err
		}
		if s.Etcd, err = containers(etcdPod); err != nil {
			return err
		}
		s.HPAs, err = tryOnNode("kubectl get hpa -A -o jsonpath='{range .items[*]}{.metadata.uid} {.spec.metrics} {.metadata.annotations}{end}'")
		return err
	})
	return s
}

func (s survivors) check(t *testing.T) {
	t.Helper()
	if diff := cmp.Diff(s, readSurvivors(t)); diff != "" {
		t.Fatalf("the step changed more than the control plane (-before +after):\n%s", diff)
	}
}
