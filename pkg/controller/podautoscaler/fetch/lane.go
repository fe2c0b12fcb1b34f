package fetch

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
)

const (
	// queryTimeout ends a query that has been sent.
	queryTimeout = time.Minute
	// slowAfter divides quick queries from slow ones.
	slowAfter = 2 * time.Second
	// silenceLimit is longer than queryTimeout, so that one round of hung queries does not make a lane silent.
	silenceLimit = 90 * time.Second
)

var errSilent = fmt.Errorf("no answer to any query like this one within %.0fs", silenceLimit.Seconds())

// speed is how a query went.
type speed uint8

const (
	quick speed = iota
	slow
	// hung is slow, and then failed.
	hung
)

func speedOf(took time.Duration, err error) speed {
	switch {
	case took < slowAfter:
		return quick
	case err == nil:
		return slow
	default:
		return hung
	}
}

// lane is a pool of queries that knows whether its API still answers. A query that waits for a slot is only late,
// however long that takes. It fails unsent only if the lane is silent, since the HPAs of an API that hangs would
// otherwise learn of that one slot at a time, and so would their fallbacks.
type lane struct {
	*throttle.Pool
	lastAnswer atomic.Pointer[time.Time]
}

func (l *lane) note(s speed) {
	if s != hung {
		l.lastAnswer.Store(new(time.Now()))
	}
}

// silent is meaningful to a query that has waited for silenceLimit, since the lane was busy all that time.
func (l *lane) silent() bool {
	last := l.lastAnswer.Load()
	return last == nil || time.Since(*last) >= silenceLimit
}
