package fetch

import (
	"context"
	"slices"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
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

// halve lowers the limit after the HPA's own query worked where a list of that many pods did not.
func (s *sharing) halve(pods int, now time.Time) {
	s.maxPods = max(1, pods/2)
	s.lowered = now
}

// usageRequest is one sync's request for pod usage.
type usageRequest struct {
	selector *observe.Selector
	pods     int
	// limit is the most pods of a list that may serve this request along with other selectors.
	limit    int
	priority throttle.Priority
	asked    time.Time
	// answered has room for the one answer.
	answered chan usageAnswer
	// list is set once the request has been sent. The batch's lock guards it.
	list *list
}

type usageAnswer struct {
	metricsapi.UsageAnswer
	// waited is the time before the request was sent.
	waited time.Duration
}

func failedUsage(err error, r *usageRequest) usageAnswer {
	return usageAnswer{UsageAnswer: metricsapi.UsageAnswer{Err: err}, waited: time.Since(r.asked)}
}

// askForUsage never blocks. The request must be withdrawn in the end.
func (s *Sync) askForUsage(q *observe.Query, limit int, priority throttle.Priority) *usageRequest {
	r := &usageRequest{
		selector: q.Selector, pods: len(q.Pods), limit: limit, priority: priority, asked: time.Now(), answered: make(chan usageAnswer, 1),
	}
	s.fetcher.changeBatch(s.namespace, func(b *batch) {
		i := len(b.waiting)
		for i > 0 && r.priority.Compare(b.waiting[i-1].priority) < 0 {
			i--
		}
		b.waiting = slices.Insert(b.waiting, i, r)
	})
	return r
}

// awaitUsage returns an answer that is as good as that of the HPA's own query. It sends that too if a shared list fails,
// has nothing on the HPA's pods, or takes a third of the period, and then takes whichever is of use first.
func (s *Sync) awaitUsage(ctx context.Context, q *observe.Query, first *usageRequest) usageAnswer {
	f := s.fetcher
	defer f.withdraw(s.namespace, first)
	var own *usageRequest
	var ownAnswered <-chan usageAnswer
	askAlone := func() {
		if own == nil {
			// When lists are only late, own queries ahead of other namespaces' lists would make them later still.
			own = s.askForUsage(q, 0, s.priority.NoOlderThan(time.Now()))
			ownAnswered = own.answered
		}
	}
	defer func() { f.withdraw(s.namespace, own) }()

	sharedFailed := false
	overdue, checkSilence := time.After(s.period/3), time.Tick(silenceLimit)
	for {
		select {
		case answer := <-first.answered:
			if !answer.NeedsOwnQuery(q.Pods) {
				s.memory.sharing.alone = !answer.Useful(q.Pods)
				return answer
			}
			sharedFailed = true
			askAlone()
		case answer := <-ownAnswered:
			sentIn := f.listOf(s.namespace, first)
			sharedWasSlower := sentIn != nil && sentIn.shared && sentIn.sent.Before(own.asked)
			s.memory.sharing.alone = !answer.Useful(q.Pods)
			if !s.memory.sharing.alone && (sharedFailed || sharedWasSlower) {
				s.memory.sharing.halve(sentIn.pods, time.Now())
			}
			return answer
		case <-overdue:
			sentIn := f.listOf(s.namespace, first)
			if first.limit > 0 && (sentIn == nil || sentIn.shared) {
				askAlone()
			}
		case <-checkSilence:
			if f.resource.silent(lastTry{}) {
				return failedUsage(errSilent, first)
			}
		case <-ctx.Done():
			return failedUsage(ctx.Err(), first)
		}
	}
}
