package podautoscaler

import (
	"context"
	"errors"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/plaintext"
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

// errTargetChanged means that a count was not written because the target is no longer the one that it was decided for.
var errTargetChanged = errors.New("the target was replaced or scaled by someone else during the sync")

// turn is an HPA's place in a pool of scale writes. It outlasts a sync whose count became stale while it waited.
type turn struct {
	pool     *throttle.Pool
	priority throttle.Priority
	release  func()
}

// giveUp does nothing on a nil turn.
func (t *turn) giveUp() {
	if t != nil {
		t.release()
	}
}

// keepTurn makes the HPA's turn one in that pool, or none if the pool is nil.
func (s *syncer) keepTurn(pool *throttle.Pool) {
	m := s.memory
	if m.turn != nil && m.turn.pool == pool {
		return
	}
	m.turn.giveUp()
	if m.turn = nil; pool != nil {
		m.turn = &turn{pool: pool, priority: throttle.By(time.Now()), release: pool.KeepTurn(s.hpa.record.Ref.Namespace)}
	}
}

// apply writes the count that was just decided, for that generation of the HPA, and says what became of it.
func (s *syncer) apply(ctx context.Context, scale *observe.Scale, d *decision.Decision, generation int64) (decision.Outcome, error) {
	if r := decision.Assume(d, s.clock()); !r.Rescaled() {
		s.keepTurn(nil)
		return r.Outcome, nil
	}
	pool := s.c.scaleUps
	if d.Desired < d.Current {
		pool = s.c.scaleDowns
	}
	s.keepTurn(pool)
	w := &scaleWrite{sync: s, pool: pool, scale: scale, replicas: d.Desired, request: throttle.Request{
		Namespace: scale.Namespace, Priority: s.memory.turn.priority, Cancel: s.observing.Done(), Expires: time.Now().Add(s.shortPeriod()),
	}}
	var err error
	if d.Desired == 0 && s.c.options.Features.ScaleToZero {
		err = w.toZero(ctx, generation)
	} else {
		err = w.send(ctx)
	}

	outcome := w.outcome(err)
	if outcome.Write != decision.Postponed {
		s.keepTurn(nil)
	}
	s.memory.cursor.Unconfirmed = outcome.Write == decision.Unconfirmed
	return outcome, err
}

// scaleWrite is the attempts to write one count.
type scaleWrite struct {
	sync     *syncer
	pool     *throttle.Pool
	request  throttle.Request
	scale    *observe.Scale
	replicas int32
	// unanswered is set once an attempt has ended in a way that does not rule out that it was applied.
	unanswered bool
}

func (w *scaleWrite) outcome(err error) decision.Outcome {
	switch at := w.sync.clock(); {
	case err == nil:
		return decision.Outcome{Write: decision.Applied, At: at}
	case w.unanswered:
		return decision.Outcome{Write: decision.Unconfirmed, At: at, Error: plaintext.Error(err)}
	case errors.Is(err, throttle.ErrNotSent), errors.Is(err, report.ErrOutdated):
		return decision.Outcome{Write: decision.Postponed, At: at}
	default:
		return decision.Outcome{Write: decision.Refused, At: at, Error: plaintext.Error(err)}
	}
}

// send waits for a turn and writes. While the API server is busy it does so again, but never with a stale count.
func (w *scaleWrite) send(ctx context.Context) error {
	err := w.pool.Do(ctx, w.request, w.update)
	for attempt := 1; attempt < busyAttempts; attempt++ {
		seconds, named := apierrors.SuggestsClientDelay(err)
		delay := max(busyDelay, time.Duration(seconds)*time.Second)
		if busy := named || apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err); !busy || time.Until(w.request.Expires) <= delay {
			break
		}
		select {
		case <-time.After(delay):
		case <-w.request.Cancel:
			return err
		}
		err = w.pool.Do(ctx, w.request, w.update)
	}
	return err
}

// update sets the count, provided that the target still has the UID and the count that it was decided from.
func (w *scaleWrite) update(ctx context.Context) error {
	t := w.scale
	scales, cursor := w.sync.c.clients.Scales.Scales(t.Namespace), &w.sync.memory.cursor
	sent := &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, Name: t.Name, UID: t.UID, ResourceVersion: t.ResourceVersion},
		Spec:       autoscalingv1.ScaleSpec{Replicas: w.replicas},
	}
	for attempt := 1; w.stillWanted(); attempt++ {
		written, err := scales.Update(ctx, t.Kind.Resource, sent, metav1.UpdateOptions{})
		if err == nil {
			cursor.ResourceVersion = written.ResourceVersion
			return nil
		}
		if w.unanswered = w.unanswered || !refused(err); !apierrors.IsConflict(err) || attempt == conflictAttempts {
			return err
		}
		w.pool.Charge()
		found, err := scales.Get(ctx, t.Kind.Resource, t.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		cursor.ResourceVersion, sent.ResourceVersion = found.ResourceVersion, found.ResourceVersion
		switch {
		case found.UID == t.UID && found.Spec.Replicas == w.replicas:
			// An earlier attempt, or a proxy's, may have been applied.
			return nil
		case found.UID != t.UID || found.Spec.Replicas != t.Replicas:
			return errTargetChanged
		}
		w.pool.Charge()
	}
	return throttle.ErrNotSent
}

// stillWanted is asked just before each request: the count must be fresh, and within the HPA's latest bounds.
func (w *scaleWrite) stillWanted() bool {
	latest := w.sync.hpa.settings()
	return !w.request.GivenUp() && latest != nil && latest.Spec.Min <= w.replicas && w.replicas <= latest.Spec.Max
}

// refused reports whether an error means for certain that nothing was written.
func refused(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && status.Status().Code/100 == 4
}
