// Package rescale writes a replica count to a target, and says what became of it.
package rescale

import (
	"context"
	"errors"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/scale"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	// conflictAttempts outlasts the status updates of a rollout, each of which makes a write conflict.
	conflictAttempts = 5
	// A write that the API server is too busy for is sent busyAttempts times, busyDelay apart unless the server names a delay.
	busyAttempts = 10
	busyDelay    = time.Second
)

// ErrTargetChanged means that a count was not written because the target is no longer the one that it was decided for.
var ErrTargetChanged = errors.New("the target was replaced or scaled by someone else during the sync")

// Writer writes the counts of all HPAs.
type Writer struct {
	Scales scale.ScalesGetter
	// Each direction has a pool of its own, so that no scale-up ever waits behind a scale-down.
	Up, Down *throttle.Pool
}

// Count is a count to write.
type Count struct {
	// Target is the scale that Replicas was decided from.
	Target   *observe.Scale
	Replicas int32
	// Request expires when the count is stale.
	Request throttle.Request
	// InBounds is asked just before each request, since the HPA may have been edited.
	InBounds func() bool
	// Seen is told what the API server answers.
	Seen *cache.LastSeen
}

// Write returns Applied, or else Refused, Unconfirmed or Postponed with the cause.
func (w *Writer) Write(ctx context.Context, count Count) (decision.Write, error) {
	a := &attempts{Count: count, scales: w.Scales.Scales(count.Target.Namespace), pool: w.Up}
	if count.Replicas < count.Target.Replicas {
		a.pool = w.Down
	}
	switch err := a.sendWhileBusy(ctx); {
	case err == nil:
		return decision.Applied, nil
	case a.unanswered:
		count.Seen.MayHaveWritten()
		return decision.Unconfirmed, err
	case errors.Is(err, throttle.ErrNotSent):
		return decision.Postponed, err
	default:
		return decision.Refused, err
	}
}

// attempts are the requests for one count.
type attempts struct {
	Count
	scales scale.ScaleInterface
	pool   *throttle.Pool
	// unanswered is set once a request has ended in a way that does not rule out that it was applied.
	unanswered bool
}

// sendWhileBusy waits for a slot and writes. While the API server is busy it does so again, but never with a stale count.
func (a *attempts) sendWhileBusy(ctx context.Context) error {
	for attempt := 1; ; attempt++ {
		err := a.pool.Do(ctx, a.Request, a.update)
		delay, busy := retryDelay(err)
		if !busy || attempt == busyAttempts || time.Until(a.Request.Expires) <= delay {
			return err
		}
		select {
		case <-time.After(delay):
		case <-a.Request.Cancel:
			return err
		}
	}
}

func retryDelay(err error) (delay time.Duration, busy bool) {
	seconds, named := apierrors.SuggestsClientDelay(err)
	busy = named || apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err)
	return max(busyDelay, time.Duration(seconds)*time.Second), busy
}

// update sets the count, provided that the target still has the UID and the count that it was decided from.
func (a *attempts) update(ctx context.Context) error {
	t := a.Target
	sent := &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, Name: t.Name, UID: t.UID, ResourceVersion: t.ResourceVersion},
		Spec:       autoscalingv1.ScaleSpec{Replicas: a.Replicas},
	}
	for attempt := 1; !a.Request.GivenUp() && a.InBounds(); attempt++ {
		written, err := a.scales.Update(ctx, t.Kind.Resource, sent, metav1.UpdateOptions{})
		if err == nil {
			a.Seen.Saw(t.ResourceVersion, written.ResourceVersion)
			return nil
		}
		a.unanswered = a.unanswered || !refused(err)
		if !apierrors.IsConflict(err) || attempt == conflictAttempts {
			return err
		}

		a.pool.Charge()
		found, err := observe.ReadScale(ctx, a.scales, t.Kind, t.Name)
		if err != nil {
			return err
		}
		a.Seen.Saw(t.ResourceVersion, found.ResourceVersion)
		switch {
		case found.UID != t.UID:
			return ErrTargetChanged
		case found.Replicas == a.Replicas:
			// An earlier attempt, or a proxy's, may have been applied.
			return nil
		case found.Replicas != t.Replicas:
			return ErrTargetChanged
		}
		sent.ResourceVersion = found.ResourceVersion
		a.pool.Charge()
	}
	return throttle.ErrNotSent
}

// refused reports whether an error means for certain that nothing was written.
func refused(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && status.Status().Code/100 == 4
}
