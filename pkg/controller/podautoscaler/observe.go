package podautoscaler

import (
	"context"
	"fmt"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/metrics"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/pods"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/status"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/target"
	"github.com/kube-hpa/kube-hpa/pkg/plaintext"
)

// How long a sync waits for owners to be read, when its count depends on them and when only its report does.
const (
	ownerPatience       = 5 * time.Second
	reportOwnerPatience = 500 * time.Millisecond
)

// observe gathers the input of a decision, and stops as soon as the rest cannot matter.
func (s *syncer) observe(ctx context.Context, previous *status.Status) (*decision.Input, *target.Target) {
	in := &decision.Input{Spec: s.spec, Began: s.due, ScaledToZero: s.c.Features.ScaledToZero(previous)}
	defer func() {
		s.seat.Release()
		in.Now = s.clock()
	}()

	t, err := s.readTarget(ctx, previous)
	if err != nil {
		in.Replicas, in.TargetError = s.replicas, plaintext.Error(err)
		return in, nil
	}
	in.Replicas, in.StatusReplicas = t.Replicas, t.StatusReplicas

	selector, err := s.c.claims.Selector(t)
	if err != nil {
		in.SelectorError = plaintext.Error(err)
	}
	if rival := s.c.claims.SameTarget(&s.claim); rival != "" {
		in.Ambiguity = fmt.Sprintf("the target is controlled by more than one HPA: %s has it too", rival)
	}
	if in.NeedsMetrics() && selector != nil && s.claim.CountsPods {
		s.observePods(ctx, in, t, selector)
	}
	if in.NeedsMetrics() {
		s.fetch(ctx, in, selector)
	}
	return in, t
}

// readTarget also starts a history when it meets a target for the first time.
func (s *syncer) readTarget(ctx context.Context, previous *status.Status) (*target.Target, error) {
	key := s.claim.Target
	moved := s.targetKey != key && s.targetKey != target.Key{}
	if s.targetKey = key; moved {
		s.cursor, s.history, s.targetUID, s.origin = target.Cursor{}, nil, "", decision.FromNewTarget
	}
	t, err := s.c.targets.Read(ctx, key, s.hpaSpec.ScaleTargetRef, &s.cursor)
	if err != nil {
		s.c.claims.Unreadable(key, err)
		return nil, err
	}
	if s.history != nil && s.targetUID == t.UID {
		s.history.Saw(t.Replicas)
	} else {
		s.startHistory(previous, t.Replicas)
	}
	s.targetUID, s.replicas = t.UID, t.Replicas
	return t, nil
}

// startHistory leaves FromNewTarget as the origin, since nothing else can end a history.
func (s *syncer) startHistory(previous *status.Status, replicas int32) {
	now, inherited := s.clock(), time.Time{}
	if s.origin == decision.FromRestart {
		inherited = lastScale(previous, replicas, now)
	}
	s.history, s.origin = decision.NewHistory(now, replicas, s.origin, inherited), decision.FromNewTarget
}

// lastScale returns the latest time at which the controller that left this status can have scaled the target.
func lastScale(left *status.Status, replicas int32, now time.Time) time.Time {
	switch {
	case replicas < left.DesiredReplicas:
		// It may have stopped between a scale-down and its status write.
		return now
	case left.LastScaleTime != nil:
		// The stored time has lost its fraction of a second.
		return left.LastScaleTime.Add(time.Second - 1)
	default:
		return time.Time{}
	}
}

func (s *syncer) observePods(ctx context.Context, in *decision.Input, t *target.Target, selector *pods.Selector) {
	patience := reportOwnerPatience
	if s.spec.Strategy == hpav2.OwnerReferences {
		patience = ownerPatience
	}
	walker := s.c.owners.Walker(t.Namespace, patience)
	askOwners := s.c.Features.SelectionStrategy || s.c.Features.DecisionTrace

	matched := s.c.pods.Select(t.Namespace, selector)
	in.Pods = make([]decision.Pod, len(matched))
	counted := matched[:0]
	for i, pod := range matched {
		in.Pods[i].PodState = &pod.PodState
		if askOwners && !pod.Finished {
			in.Pods[i].Ownership = walker.Owns(ctx, t.Owner(), pod.Owners)
		}
		if in.Pods[i].Counts(s.spec.Strategy) {
			counted = append(counted, pod)
		}
	}
	if rival := s.c.claims.SamePods(ctx, &s.claim, counted, s.c.owners.Walker(t.Namespace, ownerPatience)); rival != "" {
		in.Ambiguity = fmt.Sprintf("pods by selector %s are controlled by more than one HPA: %s counts some of them too",
			plaintext.Clean(t.Selector, plaintext.ForeignLimit), rival)
	}
}

func (s *syncer) fetch(ctx context.Context, in *decision.Input, selector *pods.Selector) {
	if len(s.paces) != len(s.spec.Metrics) {
		s.paces = make([]metrics.Pace, len(s.spec.Metrics))
	}
	result := s.c.fetcher.Fetch(ctx, &metrics.Request{
		Namespace: s.record.Ref.Namespace, Metrics: s.spec.Metrics, Selector: selector, Pods: in.Pods, Seat: s.seat, Paces: s.paces,
	})
	in.Readings, s.timing.Queries, s.timing.Late = result.Readings, result.Took, result.Held
}
