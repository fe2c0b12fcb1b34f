package fetch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
)

const (
	// queryTimeout ends a query that has been sent.
	queryTimeout = time.Minute
	// silenceLimit is longer than queryTimeout, so that one round of hung queries does not make an API silent.
	silenceLimit = 90 * time.Second
)

var errSilent = fmt.Errorf("no answer to any query like this one within %.0fs", silenceLimit.Seconds())

// lastTry is how a query went when it was last sent. The zero value expects it to work.
type lastTry struct {
	took   time.Duration
	failed bool
}

func (t lastTry) hung() bool { return t.failed && t.took >= minPatience }

// backend is one of the three metrics APIs, or Prometheus. Its pool has the size of its limit.
type backend struct {
	*throttle.Pool
	rate *rate.Limiter
	// hung is the small lane that a query which is known to hang passes first.
	hung *throttle.Pool

	mu       sync.Mutex
	limit    limit
	inFlight map[*flight]struct{}
	stalls   stalls
	// lastAnswer is when a query last ended without hanging, and lastRecovery when one did so that had hung before.
	lastAnswer, lastRecovery time.Time
}

// send runs a query that has a slot, and learns from it. It returns how the query went, which is as before if wanted has ended.
func (b *backend) send(slot, wanted context.Context, namespace string, before lastTry, query func(context.Context) error) (lastTry, error) {
	ctx, giveUp := context.WithCancelCause(slot)
	defer giveUp(nil)
	f := &flight{namespace: namespace, before: before, sent: time.Now(), giveUp: giveUp}
	e := evidence{sent: f.sent, inFlight: b.takeOff(f)}
	err := throttle.Send(ctx, wanted, query)
	e.ended, e.failed = time.Now(), err != nil

	b.mu.Lock()
	defer b.mu.Unlock()
	try := lastTry{took: e.ended.Sub(e.sent), failed: e.failed}
	b.land(f, try)
	if wanted.Err() != nil {
		return before, err
	}
	if !try.hung() {
		b.lastAnswer = e.ended
	}
	if !try.hung() && before.hung() {
		b.lastRecovery = e.ended
	}
	// No load explains these failures.
	if e.failed && (before.failed || apierrors.IsNotFound(err) || errors.Is(err, errGivenUp)) {
		return try, err
	}
	if b.Waiting() > 0 {
		e.rateIsShort = b.rate.Tokens() < 1
		e.slotsAreShort, e.oldestInFlight = !e.rateIsShort, f.sent
		for other := range b.inFlight {
			if other.retakeSlot == nil && other.sent.Before(e.oldestInFlight) {
				e.oldestInFlight = other.sent
			}
		}
	}
	b.limit.learn(e)
	b.rate.SetLimit(rate.Limit(b.limit.QPS))
	b.Resize(b.limit.Slots)
	return try, err
}

// silent is meaningful to a query that has waited for silenceLimit. Such a query is only late, unless none like it is answered.
// It then fails unsent, or the HPAs of an API that hangs would learn of that one slot at a time, and so would their fallbacks.
func (b *backend) silent(last lastTry) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Since(b.lastAnswer) >= silenceLimit || last.hung() && time.Since(b.lastRecovery) >= silenceLimit
}
