package cache

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/scale"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Targets finds the scales of targets. It reads the scale subresource of each in turn, as often as Kubernetes' own
// controller gets to. In between it uses the cache, unless those reads have shown that to be wrong.
type Targets struct {
	watches *watches
	mapper  Mapper
	scales  scale.ScalesGetter
	Reads
}

// Reads are the limits on reading targets and owners.
type Reads struct {
	// Uncached is for the targets that the cache cannot answer for, and Cached for the others.
	Uncached, Cached, Owners *throttle.Pool
	// Turns hands out the times at which cached targets are read. No HPA's come sooner than a Period apart.
	Turns  *rate.Limiter
	Period time.Duration
}

// LastSeen is what one HPA has learned of its target from the API server itself, by a read or a write.
// It keeps the HPA from deciding on a cache that is known to be wrong. The zero value knows nothing.
type LastSeen struct {
	resourceVersion string
	// mustRead is set while no version of the cache can be taken for current.
	mustRead bool
	// turn is the time by which the target is to be read, whatever the cache has.
	turn time.Time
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

// Read returns the claim's target, for an HPA that will ask again within the period.
func (t *Targets) Read(ctx context.Context, claim *observe.Claim, seen *LastSeen, priority throttle.Priority, period time.Duration) (*observe.Scale, error) {
	if seen.turn.IsZero() {
		seen.turn = time.Now().Add(t.Turns.Reserve().Delay())
	}
	hasTurn := time.Until(seen.turn) < period
	for {
		// A read that has to wait looks in the cache again now and then, and keeps its place.
		pool, request := t.Uncached, throttle.Request{Namespace: claim.Target.Namespace, Priority: priority, Expires: time.Now().Add(period / 3)}
		cached, _ := t.watches.get(claim.Target)
		if cached != nil && cached.Kind.Spelled(claim.Ref.Kind) && seen.allows(cached) {
			if !hasTurn {
				return cached, nil
			}
			pool, request.Priority = t.Cached, throttle.Regular.Since(seen.turn)
		}
		var live *observe.Scale
		err := pool.Do(ctx, request, func(ctx context.Context) (err error) {
			live, err = claim.FindScale(t.mapper, func(kind *observe.Kind) (*observe.Scale, error) {
				return observe.ReadScale(ctx, t.scales.Scales(claim.Target.Namespace), kind, claim.Target.Name)
			})
			return err
		})
		if errors.Is(err, throttle.ErrNotSent) && ctx.Err() == nil {
			hasTurn = false
			continue
		}
		if hasTurn {
			seen.turn = time.Now().Add(max(t.Turns.Reserve().Delay(), t.Period))
		}
		seen.mustRead = err != nil
		if err != nil {
			return nil, err
		}
		return t.compare(claim.Target, seen, cached, live), nil
	}
}

// compare checks a read against what was cached before it, which may be nil. It returns the better of the two.
func (t *Targets) compare(key observe.Key, seen *LastSeen, cached, live *observe.Scale) *observe.Scale {
	t.watches.of(key).await(live.ResourceVersion)
	if cached == nil {
		seen.Saw("", live.ResourceVersion)
		return live
	}
	seen.Saw(cached.ResourceVersion, live.ResourceVersion)
	if cached.ResourceVersion == live.ResourceVersion && cached.Replicas == live.Replicas {
		// Only the cache has the whole workload, which says why pods cannot be created.
		return cached
	}
	return live
}
