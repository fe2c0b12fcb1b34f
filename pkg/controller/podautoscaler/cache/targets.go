package cache

import (
	"context"
	"errors"

	"k8s.io/client-go/scale"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Targets finds the scales of targets: in a healthy cache if there is one, and otherwise by reading the scale subresource.
type Targets struct {
	watches *watches
	mapper  Mapper
	scales  scale.ScalesGetter
	reads   *throttle.Pool
}

// LastSeen is what one HPA has learned of its target from the API server itself, by a read or a write.
// It keeps the HPA from deciding on a cache that is known to be wrong. The zero value knows nothing.
type LastSeen struct {
	resourceVersion string
	// mustRead is set while no version of the cache can be taken for current.
	mustRead bool
}

// Saw takes note of the version with which the API server answered, where the HPA knew of the version before.
func (s *LastSeen) Saw(before, answered string) {
	s.resourceVersion = answered
	if Behind(answered, before) {
		// Versions go back when etcd is restored, and a cache that has missed that looks newer than it is.
		s.mustRead = true
	}
}

// MayHaveWritten takes note of a write that got no answer.
func (s *LastSeen) MayHaveWritten() { s.mustRead = true }

func (s *LastSeen) allows(cached *observe.Scale) bool {
	return !s.mustRead && !Behind(cached.ResourceVersion, s.resourceVersion)
}

// Read returns the claim's target.
func (t *Targets) Read(ctx context.Context, claim *observe.Claim, seen *LastSeen, priority throttle.Priority) (*observe.Scale, error) {
	for {
		// When a watch has listed its kind, the reads that still wait look in the cache again.
		request := throttle.Request{Namespace: claim.Target.Namespace, Priority: priority, Cancel: t.watches.nextList()}
		cached, _ := t.watches.get(claim.Target)
		if cached != nil && cached.Kind.Spelled(claim.Ref.Kind) && seen.allows(cached) {
			return cached, nil
		}
		live, err := t.readLive(ctx, claim, request)
		if errors.Is(err, throttle.ErrNotSent) && ctx.Err() == nil {
			continue
		}
		if err != nil {
			return nil, err
		}
		*seen = LastSeen{resourceVersion: live.ResourceVersion}
		if cached != nil {
			seen.Saw(cached.ResourceVersion, live.ResourceVersion)
		}
		return live, nil
	}
}

func (t *Targets) readLive(ctx context.Context, claim *observe.Claim, request throttle.Request) (live *observe.Scale, err error) {
	err = t.reads.Do(ctx, request, func(ctx context.Context) (err error) {
		live, err = claim.FindScale(t.mapper, func(kind *observe.Kind) (*observe.Scale, error) {
			return observe.ReadScale(ctx, t.scales.Scales(claim.Target.Namespace), kind, claim.Target.Name)
		})
		return err
	})
	return live, err
}
