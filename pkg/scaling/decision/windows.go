package decision

import (
	"slices"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/sliding"
)

// longestWindow is the limit that validation puts on stabilizationWindowSeconds.
const longestWindow = time.Hour

// windows is what a history remembers for stabilization.
type windows struct {
	// highest and lowest are of the recommendations, counts of what the target had, and confirmed is for stopAfterSpike.
	// They reach back as far as any window can, so that one which is lengthened sees all of it.
	highest, counts, confirmed sliding.Max
	lowest                     sliding.Min
	// first is the count at the start. The scale-down window also starts again after an outage, a pause or a schedule.
	first           freshStart
	downStarts      []freshStart
	lastRecommended int32
	// unconfirmed is the recommendation that may join confirmed next.
	unconfirmed freshStart
	// beforeSchedule is lastRecommended from before a schedule gave the minimum, until the count is back there.
	beforeSchedule int32
	// loweredByNative is when the count last fell beside another controller, and raisedByNative a rise since. Each is zero for none.
	loweredByNative time.Duration
	raisedByNative  freshStart
	// paused is set if the HPA was paused at the last sync.
	paused bool
}

func (s *Spec) memory() time.Duration { return max(longestWindow, s.Defaults.DownscaleWindow) }

func (w *windows) record(r Result, now, written time.Duration) {
	keep := r.Spec.memory()
	if r.Obstacle != hpav2.ReasonTargetUnavailable {
		w.counts.Add(now, r.Current, keep)
	}
	if r.Rescaled() {
		w.counts.Add(written, r.Desired, keep)
	}
	if r.FallsBack {
		// The window holds a fallback as it does a recommendation, or a metric that comes and goes would take the count with it.
		w.highest.Add(now, r.Spec.Fallback.Replicas, keep)
	}
	if r.LookAhead != nil && r.LookAhead.reliable {
		// The pods are then still there for a rise that comes a little late. For a false alarm that would cost too much.
		w.highest.Add(now, r.LookAhead.Replicas, keep)
	}
	if r.windowRestart != nil {
		w.restart(*r.windowRestart, r.Spec)
	}
	if r.FromMetrics() {
		w.lastRecommended = r.beyondDoubt()
		w.highest.Add(now, w.lastRecommended, keep)
		// Beside an invalid metric, only the doubt has let the sync recommend anything. Stock would remember nothing.
		if w.lastRecommended >= r.Current || len(r.Invalid()) == 0 {
			w.lowest.Add(now, r.Selected.Replicas, keep)
		}
	}
	w.confirm(r, now)
}

// beyondDoubt returns the recommendation without the replicas that are only kept in doubt.
func (d *Decision) beyondDoubt() (replicas int32) {
	for i := range d.Proposals {
		replicas = max(replicas, d.Proposals[i].Replicas-d.Proposals[i].inDoubt)
	}
	return replicas
}

// restart adds a fresh start to the scale-down window, and drops those that can no longer hold more.
func (w *windows) restart(s freshStart, spec *Spec) {
	superseded := func(old freshStart) bool {
		return old.replicas <= s.replicas && old.at <= s.at || old.at <= s.at-spec.memory()
	}
	w.downStarts = append(slices.DeleteFunc(slices.Clone(w.downStarts), superseded), s)
}

// restartWindowAfterPause holds a count that may have been set by hand, far above all that was recommended meanwhile.
func restartWindowAfterPause(h *History, in *Input) {
	if h.windows.paused && in.Spec.Pause == nil {
		h.windows.restart(freshStart{at: in.Now.Sub(h.start), replicas: in.Replicas, origin: FromPause}, in.Spec)
	}
	h.windows.paused = in.Spec.Pause != nil
}
