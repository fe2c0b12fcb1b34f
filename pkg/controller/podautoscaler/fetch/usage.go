package fetch

import (
	"context"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	// maxSharedPods is the most pods that a shared list is meant to cover.
	maxSharedPods = 1000
	// regrowthInterval is how often a limit that was lowered doubles again.
	regrowthInterval = 2 * time.Minute
)

// sharing is what an HPA remembers of shared lists that failed it. The zero value shares fully.
type sharing struct {
	// alone is set while the HPA's own query fails or is empty, since its pods may be what fails a list.
	alone bool
	// maxPods is the limit that was set when lowered.
	maxPods int
	lowered time.Time
}

// limit returns the most pods of a list that the HPA will share, or 0 if it shares none.
func (s *sharing) limit(now time.Time) int {
	switch {
	case s.alone:
		return 0
	case s.lowered.IsZero():
		return maxSharedPods
	default:
		return min(s.maxPods<<min(now.Sub(s.lowered)/regrowthInterval, 10), maxSharedPods)
	}
}

// usageRequest is one sync's request for pod usage.
type usageRequest struct {
	selector *observe.Selector
	pods     int
	// limit is the most pods of a list that may serve this request along with other selectors.
	limit int
	asked time.Time
	// answered has room for the one answer.
	answered chan usageAnswer
	// list is set once the request has been sent. The batch's lock guards it.
	list *list
}

type usageAnswer struct {
	usage metricsapi.Usage
	err   error
	// shared is set if the query was not the request's own selector.
	shared bool
	// held is how long the request waited to be sent.
	held time.Duration
}

// askForUsage never blocks. The request must be withdrawn in the end.
func (s *Sync) askForUsage(q *observe.Query, limit int) *usageRequest {
	r := &usageRequest{selector: q.Selector, pods: len(q.Pods), limit: limit, asked: time.Now(), answered: make(chan usageAnswer, 1)}
	s.fetcher.changeBatch(s.namespace, func(b *batch) { b.waiting = append(b.waiting, r) })
	return r
}

// awaitUsage returns an answer that is as good as that of the HPA's own query. It sends that too if a shared list fails,
// has nothing on the HPA's pods, or takes a third of the period, and then takes whichever is of use first.
func (s *Sync) awaitUsage(ctx context.Context, q *observe.Query, first *usageRequest) usageAnswer {
	defer s.fetcher.withdraw(s.namespace, first)
	var own *usageRequest
	var ownAnswered <-chan usageAnswer
	askAlone := func() {
		if own == nil {
			own = s.askForUsage(q, 0)
			ownAnswered = own.answered
		}
	}
	defer func() { s.fetcher.withdraw(s.namespace, own) }()

	overdue, noSlot := time.After(s.period/3), time.After(timeout)
	for {
		select {
		case answer := <-first.answered:
			if useful := answer.covers(q); useful || !answer.shared {
				s.memory.sharing.alone = !useful
				return answer
			}
			askAlone()
		case answer := <-ownAnswered:
			s.learn(first, own, answer.covers(q))
			return answer
		case <-overdue:
			if l := s.fetcher.listOf(s.namespace, first); first.limit > 0 && (l == nil || l.shared) {
				askAlone()
			}
		case <-noSlot:
			if s.fetcher.listOf(s.namespace, first) == nil && s.fetcher.listOf(s.namespace, own) == nil {
				return usageAnswer{err: errNoSlot, held: timeout}
			}
		case <-ctx.Done():
			return usageAnswer{err: ctx.Err()}
		}
	}
}

// learn lowers the HPA's limit if its own query worked where a shared list, sent before it, did not.
func (s *Sync) learn(first, own *usageRequest, ownWorked bool) {
	s.memory.sharing.alone = !ownWorked
	if l := s.fetcher.listOf(s.namespace, first); ownWorked && l != nil && l.shared && !l.sent.After(own.asked) {
		s.memory.sharing = sharing{maxPods: max(1, l.pods/2), lowered: time.Now()}
	}
}

func (a usageAnswer) covers(q *observe.Query) bool { return a.err == nil && a.usage.Covers(q.Pods) }
