package decision

import (
	"slices"
	"time"
)

// scheduleHold is long enough for samples that are all from after the pods of a schedule have gone.
const scheduleHold = time.Minute

// stepDownFromSchedule makes the count come down from a schedule's minimum in two steps, with a stop at the recommendation from before it.
// The samples of many idle pods round to too little, and the next sync may still see them.
func stepDownFromSchedule(h *History, in *Input) {
	w := &h.windows
	switch scheduled := in.Spec.MinSchedule() != ""; {
	case scheduled && w.beforeSchedule == 0:
		w.beforeSchedule = w.lastRecommended
	case !scheduled && w.beforeSchedule > 0:
		// The start is dated so that the window holds it for scheduleHold, whatever its length.
		at := in.Now.Sub(h.start) + scheduleHold - in.Spec.Down.Window
		if slices.ContainsFunc(in.Spec.Metrics, Metric.PerPod) {
			w.restart(freshStart{at: at, replicas: min(w.beforeSchedule, in.Replicas), origin: FromSchedule}, in.Spec)
		}
		if in.Replicas <= w.beforeSchedule {
			w.beforeSchedule = 0
		}
	}
}

// MinSchedule names the schedule that gives Min, or returns "" if the HPA's spec does.
func (s *Spec) MinSchedule() string {
	if s.Scheduled == nil {
		return ""
	}
	return s.Scheduled.MinBy
}

// MaxSchedule is MinSchedule for Max.
func (s *Spec) MaxSchedule() string {
	if s.Scheduled == nil {
		return ""
	}
	return s.Scheduled.MaxBy
}
