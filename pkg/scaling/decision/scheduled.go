package decision

import (
	"slices"
	"time"
)

// scheduleHold is long enough for samples that are all from after the pods of a schedule have gone.
const scheduleHold = time.Minute

// followSchedule makes the count come down from a schedule's minimum in two steps, with a stop at the recommendation from before it.
// The samples of many idle pods round to too little, and the next sync may still see them.
func (h *History) followSchedule(in *Input) {
	switch scheduled := in.Spec.MinSchedule() != ""; {
	case scheduled && h.beforeSchedule == 0:
		h.beforeSchedule = h.lastRecommended
	case !scheduled && h.beforeSchedule > 0:
		// The start is dated so that the window holds it for scheduleHold, whatever its length.
		at := in.Now.Sub(h.start) + scheduleHold - in.Spec.Down.Window
		if slices.ContainsFunc(in.Spec.Metrics, Metric.PerPod) {
			h.restartDownWindow(freshStart{at: at, replicas: min(h.beforeSchedule, in.Replicas), origin: FromSchedule}, in.Spec)
		}
		if in.Replicas <= h.beforeSchedule {
			h.beforeSchedule = 0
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
