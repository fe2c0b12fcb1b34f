package podautoscaler

import (
	"context"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// foundTarget is a target that has been read, with the claims of all HPAs. It implements observe.Targets.
type foundTarget struct {
	*cache.Claims
	target observe.Target
	err    error
}

func (f foundTarget) Target(context.Context, *observe.Claim) (observe.Target, error) {
	return f.target, f.err
}

// readTarget finds the HPA's target, and tells its rivals what it found.
func (s *syncer) readTarget() foundTarget {
	claim, claims, began := &s.settings.Claim, s.cache.Claims, time.Now()
	scale, err := s.cache.Targets.Read(s.observing, claim, &s.memory.seen, s.priority, s.shortPeriod())
	s.late += time.Since(began)
	if err == nil {
		return foundTarget{Claims: claims, target: claims.TargetRead(claim, scale)}
	}
	if s.observing.Err() == nil {
		claims.TargetUnreadable(claim, err)
	}
	return foundTarget{Claims: claims, err: err}
}

// observe returns the input of a decision, and the target's scale unless that could not be read.
func (s *syncer) observe() (*decision.Input, *observe.Scale) {
	defer s.queries.End()
	features := s.options.Features
	found := s.readTarget()
	observer := observe.Observer{Targets: found, Pods: s.cache.Pods, Metrics: s.queries}
	if features.SelectionStrategy || features.DecisionTrace || s.settings.Spec.ReadsPages() {
		observer.Owners = s.cache.Owners
	}
	in := &decision.Input{Spec: s.settings.Spec, Began: s.due, Replicas: s.memory.replicas, ScaledToZero: features.ScaledToZero(s.previous)}
	scale := observer.Observe(s.observing, &s.settings.Claim, in)
	in.Missing = s.missingPods(observer, found.target)
	in.Now = s.clock()
	return in, scale
}
