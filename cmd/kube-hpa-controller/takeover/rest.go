package takeover

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/natives"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// Stock goes on asking for the metrics of an HPA that kube-hpa serves, and a backend may bear one of them but not both.
// That looks like any other failure, until one stops asking. So kube-hpa does, for the plain HPAs, which stock can serve alone.

// A metrics API is strained if the queries of that many plain HPAs have begun to fail within a period, and of one in strainedShare.
const strainedHPAs, strainedShare = 10, 20

// rest is the last of one metrics API. failuresSince is zero unless failures caused it.
type rest struct {
	absence
	failuresSince time.Time
}

// strain is what one HPA's queries say of their backend.
type strain struct {
	// failing is set while they fail, and began is when that started, unless they hang.
	failing bool
	began   time.Time
	// resting is set while kube-hpa does not decide for the HPA.
	resting bool
}

func (s *strain) record(r *decision.Result, slow bool) {
	failing := hasFailedQuery(r)
	if failing && !s.failing && !slow {
		s.began = time.Now()
	}
	s.failing = failing
}

func hasFailedQuery(r *decision.Result) bool {
	return slices.ContainsFunc(r.Proposals, func(p decision.Proposal) bool { return p.Reason == hpav2.MetricFetchFailed })
}

// Rests reports whether kube-hpa is to send no query for the HPA. Only Changed changes the answer.
func (l *Ledger) Rests(uid types.UID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entries[uid] != nil && l.entries[uid].resting
}

// followRests needs the lock. What failed under stock alone is no news after a rest.
func (l *Ledger) followRests(e *entry) {
	resting := e.isPlain() && e.hpa.APIs&l.resting != 0
	if e.resting && !resting {
		e.strain = strain{failing: e.failing && e.hpa.IsOurs() || e.hpa.Inactive}
		e.nextSync, e.due = time.Now(), time.Now()
	}
	e.resting = resting
}

// reviseRests reports whether a rest has begun or ended.
func (l *Ledger) reviseRests(now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.resting
	for i := range l.rests {
		api, r := natives.APIs(1<<i), &l.rests[i]
		switch {
		case now.Before(r.outUntil):
		case l.resting&api != 0:
			l.resting &^= api
			if l.restWasInVain(api, r) {
				r.count = 0
			}
		default:
			fails, waits := l.strainOn(api, now)
			if !fails && !waits {
				continue
			}
			l.resting, r.failuresSince = l.resting|api, time.Time{}
			if fails {
				r.failuresSince = now.Add(-l.Period)
			}
			r.extend(now, 2*l.Period, 2*l.Period)
			klog.InfoS("Leaving plain HPAs to Kubernetes' own controller, since their metrics API may not bear both", "api", api, "until", r.outUntil)
		}
	}
	return l.resting != before
}

// restWasInVain reports whether stock alone could decide none of the HPAs whose failures caused it.
func (l *Ledger) restWasInVain(api natives.APIs, r *rest) bool {
	for _, e := range l.entries {
		if e.hpa.APIs&api != 0 && e.began.After(r.failuresSince) && !e.hpa.IsOurs() && e.hpa.Active {
			return false
		}
	}
	return !r.failuresSince.IsZero()
}

// strainOn reports whether many HPAs have begun to fail, and whether most wait for longer than stock could take for all of them.
// The two controllers then share the backend's time.
func (l *Ledger) strainOn(api natives.APIs, now time.Time) (fails, waits bool) {
	round := max(l.Period, time.Duration(len(l.entries))*time.Second/podautoscaler.StockQPS)
	var all, failed, waiting int
	for _, e := range l.entries {
		if e.hpa.APIs&api == 0 || !e.isPlain() || e.resting {
			continue
		}
		all++
		if now.Sub(e.began) < l.Period {
			failed++
		}
		if !e.failing && now.Sub(e.nextSync) > round {
			waiting++
		}
	}
	return failed >= max(strainedHPAs, all/strainedShare), waiting >= max(strainedHPAs, all/2)
}
