package observe

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// creationGrace is how long a workload that reports no failures may leave a pod uncreated while it has none to wait for.
const creationGrace = time.Minute

// MissingPods tells why the target of an HPA with that status has fewer pods than it was asked for. It returns nil if all
// are running or starting, even if others are stuck, as the surplus pods of a rollout may be. It uses only Pods and Owners.
func (o Observer) MissingPods(ctx context.Context, target Target, status *hpav2.HorizontalPodAutoscalerStatus, now time.Time) *decision.MissingPods {
	scale := target.Scale
	if scale == nil || target.Selector == nil {
		return nil
	}
	pods := o.Pods.Select(scale.Namespace, target.Selector)
	if !scale.MayLackPods() && !slices.ContainsFunc(pods, isStuck) {
		return nil
	}
	pods = o.replicasAmong(ctx, scale, pods)
	// Pods come in any order, and the message should not change from sync to sync.
	slices.SortFunc(pods, func(a, b *Pod) int { return strings.Compare(a.Name, b.Name) })

	var existing int32
	var stuck tally
	for _, pod := range pods {
		if !pod.Finished {
			existing++
		}
		if isStuck(pod) {
			stuck = stuck.with(pod.Obstacle, 1)
		}
	}
	uncreated := scale.Replicas - max(existing, scale.StatusReplicas)
	count := uncreated + stuck.total()
	switch {
	case count <= 0:
		return nil
	case uncreated <= 0:
	case scale.Creation == nil && hasStalled(scale, pods, status, now):
		stuck = stuck.with(&Obstacle{Cause: decision.NotCreated}, uncreated)
	case scale.Creation != nil && scale.Creation != noObstacle:
		stuck = stuck.with(scale.Creation, uncreated)
	}
	if len(stuck) == 0 {
		return nil
	}
	missing := slices.MaxFunc(stuck, func(a, b decision.MissingPods) int { return int(a.Count - b.Count) })
	// The pods that a StatefulSet has not created wait for the one that is stuck.
	missing.Count = min(count, scale.Replicas)
	return &missing
}

// MayLackPods reports whether pods can be missing although none of those that exist is stuck.
func (s *Scale) MayLackPods() bool { return s.StatusReplicas < s.Replicas && s.Creation != noObstacle }

func isStuck(pod *Pod) bool { return pod.Obstacle != nil }

func (o Observer) replicasAmong(ctx context.Context, scale *Scale, pods []*Pod) []*Pod {
	if o.Owners == nil {
		return pods
	}
	w := Walker{Owners: o.Owners, Namespace: scale.Namespace, Deadline: time.Now().Add(reportOwnerTimeout)}
	return w.ReplicasAmong(ctx, scale, pods)
}

// ReplicasAmong leaves out the pods that are known to be another's. A custom target that owns none may run them without a reference.
func (w Walker) ReplicasAmong(ctx context.Context, scale *Scale, pods []*Pod) []*Pod {
	owned := slices.DeleteFunc(slices.Clone(pods), func(pod *Pod) bool { return w.Owns(ctx, scale, pod.Owners) == decision.NotOwned })
	if len(owned) == 0 && scale.Kind.Shape == AnyChain {
		return pods
	}
	return owned
}

// hasStalled reports whether the workload has had its count, and no pod to wait for, throughout creationGrace.
func hasStalled(scale *Scale, pods []*Pod, status *hpav2.HorizontalPodAutoscalerStatus, now time.Time) bool {
	recent := func(t time.Time) bool { return now.Sub(t) < creationGrace }
	countIsKnown := scale.Replicas == status.CurrentReplicas || scale.Replicas == status.DesiredReplicas
	if !countIsKnown || status.LastScaleTime != nil && recent(status.LastScaleTime.Time) {
		return false
	}
	return !slices.ContainsFunc(pods, func(pod *Pod) bool {
		ended := pod.Phase == corev1.PodSucceeded || pod.Phase == corev1.PodFailed
		return !ended && (pod.Finished || pod.Ready != corev1.ConditionTrue || recent(pod.ReadyChanged))
	})
}

// tally counts pods by cause, and keeps the first message of each.
type tally []decision.MissingPods

func (t tally) with(obstacle *Obstacle, pods int32) tally {
	i := slices.IndexFunc(t, func(m decision.MissingPods) bool { return m.Cause == obstacle.Cause })
	if i < 0 {
		return append(t, decision.MissingPods{Count: pods, Cause: obstacle.Cause, Message: obstacle.Message})
	}
	t[i].Count += pods
	return t
}

func (t tally) total() (pods int32) {
	for _, m := range t {
		pods += m.Count
	}
	return pods
}
