package decision

import "time"

// awaitNewSamples lets a short period scale down no further than it has just asked to, until the global period has passed.
// A sample from before the pods went would otherwise take the same share of the rest, at each sync.
func awaitNewSamples(e *estimate) {
	if e.past == nil || !e.metric.NeedsPods() || !e.scalesDown() || len(e.past.writes.changes) == 0 {
		return
	}
	last := e.past.writes.changes[len(e.past.writes.changes)-1]
	if last.delta >= 0 || e.in.Now.Sub(e.past.start)-last.at >= e.in.Spec.DoublingPeriod {
		return
	}
	if asked, _ := e.past.windows.highest.After(last.at - time.Second); asked > e.Replicas {
		e.keepInDoubt(asked)
		e.explainStay("to wait for samples from after the last scale-down")
	}
}
