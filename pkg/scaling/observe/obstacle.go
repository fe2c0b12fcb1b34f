package observe

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// obstacleLimit has room for the scheduler's list of reasons, and for a quota's three amounts.
const obstacleLimit = 2 * plaintext.ForeignLimit

// Obstacle is what keeps a pod from being created or from starting. It is immutable.
type Obstacle struct {
	Cause   decision.MissingCause
	Message string
}

// noObstacle is shared by all the workloads that report no failure.
var noObstacle = &Obstacle{}

func newObstacle(cause decision.MissingCause, message string) *Obstacle {
	return &Obstacle{Cause: cause, Message: Intern(plaintext.Clean(message, obstacleLimit))}
}

// pullFailures are the kubelet's reasons for a container that waits for an image which it did not get.
var pullFailures = []string{
	"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed",
}

// startObstacle returns nil for a pod that has started or is on its way.
func startObstacle(status *corev1.PodStatus) *Obstacle {
	if status.Phase != corev1.PodPending {
		return nil
	}
	for _, c := range status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable {
			return newObstacle(decision.Unschedulable, c.Message)
		}
	}
	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && slices.Contains(pullFailures, waiting.Reason) {
			return newObstacle(decision.ImagePull, cmp.Or(waiting.Message, waiting.Reason))
		}
	}
	return nil
}

// failedCreate is the reason of a ReplicaFailure condition about a pod that was refused.
const failedCreate = "FailedCreate"

// creationObstacle returns what a workload says of the pods that it could not create, or nil if its kind never says.
func creationObstacle(workload runtime.Object) *Obstacle {
	switch w := workload.(type) {
	case *appsv1.Deployment:
		for _, c := range w.Status.Conditions {
			podRefused := c.Type == appsv1.DeploymentReplicaFailure && c.Reason == failedCreate
			if podRefused || c.Reason == "ReplicaSetCreateError" {
				return newObstacle(decision.NotCreated, c.Message)
			}
		}
	case *appsv1.ReplicaSet:
		for _, c := range w.Status.Conditions {
			if c.Reason == failedCreate {
				return newObstacle(decision.NotCreated, c.Message)
			}
		}
	case *corev1.ReplicationController:
		for _, c := range w.Status.Conditions {
			if c.Reason == failedCreate {
				return newObstacle(decision.NotCreated, c.Message)
			}
		}
	default:
		return nil
	}
	return noObstacle
}
