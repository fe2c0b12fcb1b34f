package decision

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/sliding"
)

// The limits that validation puts on a policy's periodSeconds and on stabilizationWindowSeconds.
const (
	longestPolicyPeriod = 30 * time.Minute
	longestWindow       = time.Hour
)

// History is what one HPA remembers of one target. It starts with the first input that has a target,
// and outlives a target that is recreated under its name. Times in it are offsets from its start.
type History struct {
	// origin is why the history starts.
	origin Origin
	// paused is set if the HPA was paused at the last sync.
	paused bool
	dryRun dryRun
	// handedOver is the count that the target had, as far as an earlier controller's status tells.
	handedOver int32

	start time.Time
	// target is the UID at the last sync that read one.
	target types.UID

	// highest and lowest are of the recommendations, and counts of what the target had.
	// They reach back as far as any window can, so that one which is lengthened sees all of it.
	highest, counts sliding.Max
	lowest          sliding.Min
	// unrefuted is of the recommendations after which overload was not ruled out, and the counts that could not be written.
	unrefuted sliding.Max
	// toRefute is the recommendation that may join those next.
	toRefute freshStart
	// first is the count at the start. The scale-down window also starts again after an outage or a pause.
	first           freshStart
	downStarts      []freshStart
	lastRecommended int32
	// beforeSchedule is lastRecommended from before a schedule gave the minimum, until the count is back there.
	beforeSchedule int32
	// doubted is set if lastRecommended leaves out replicas that were kept in doubt.
	doubted bool
	// lastLowest is the latest value that was added to lowest.
	lastLowest int32
	outage     outage

	// warmLevels is empty unless every pod is warming up.
	warmLevels []warmLevel

	failures []failure
	// storedFailure is nil once a sync has checked the metrics.
	storedFailure *storedFailure

	changes []change
	// unconfirmed is a write that failed and may yet have been applied.
	unconfirmed, unrecorded *Unrecorded
	// inherited is the latest time at which an earlier controller may have scaled the target.
	inherited time.Time

	// loads is empty unless the HPA looks ahead.
	loads []Load
}

type change struct {
	at    time.Duration
	delta int32
}

// Unrecorded is a rescale that came to light only at a later sync.
type Unrecorded struct {
	// At is when the count was written, or else when it was found.
	At time.Time
	// Decision is nil for a scale-down that an earlier controller may have made.
	Decision *Decision
}

// NewHistory returns a history that inherits nothing. The origin is not FromMetric.
func NewHistory(origin Origin) *History { return &History{origin: origin} }

// Advance remembers one sync: its input, the decision that was made from it, and what became of that.
func (h *History) Advance(in *Input, r Result) {
	if in.TargetError == "" {
		*h = h.asOf(in)
		h.counts.Add(in.Now.Sub(h.start), in.Replicas, in.Spec.memory())
	} else if !h.started() {
		return
	}
	h.record(in, r.Decision)
	h.learn(in, r.Decision)
	if r.Error != "" {
		h.unrefuted.Add(in.Now.Sub(h.start), r.Desired, in.Spec.memory())
	}
	switch r.Write {
	case Applied:
		c := h.changeOf(r.Decision, r.At)
		if in.Spec.Defaults.Stock {
			h.changes = withChangeForgetting(h.changes, c, in.Spec)
		} else {
			h.changes = withChange(h.changes, c)
		}
		h.unrecorded = nil
		h.counts.Add(c.at, r.Desired, in.Spec.memory())
	case Unconfirmed:
		d := *r.Decision
		// Without this, a run of such writes would keep every one of its decisions.
		d.Unrecorded = nil
		h.unconfirmed = &Unrecorded{At: r.At, Decision: &d}
	}
}

// withChange adds a change, and drops those that no policy reaches any more.
func withChange(changes []change, c change) []change {
	return append(slices.DeleteFunc(changes, func(old change) bool { return old.at <= c.at-longestPolicyPeriod }), c)
}

func (s *Spec) memory() time.Duration { return max(longestWindow, s.Defaults.DownscaleWindow) }

func (h *History) changeOf(d *Decision, at time.Time) change {
	return change{at: at.Sub(h.start), delta: d.Desired - d.Current}
}

func (h *History) started() bool { return h.first.origin != FromMetric }

// asOf returns the history with what the input's target shows, and leaves h as it is.
func (h History) asOf(in *Input) History {
	if !h.started() {
		return h.startedFrom(in)
	}
	write := h.unconfirmed
	if write != nil && h.target == in.TargetUID && write.Decision.Desired == in.Replicas {
		// The write was applied after all.
		h.changes = append(slices.Clip(h.changes), h.changeOf(write.Decision, write.At))
		h.unrecorded = write
	}
	if h.paused && in.Spec.Pause == nil {
		// The count may have been set by hand, far above all that was recommended meanwhile.
		h.restartDownWindow(freshStart{at: in.Now.Sub(h.start), replicas: in.Replicas, origin: FromPause}, in.Spec)
	}
	h.followSchedule(in)
	h.followIncumbent(in)
	h.unconfirmed = nil
	h.target, h.paused = in.TargetUID, in.Spec.Pause != nil
	return h
}

// startedFrom makes the stabilization windows hold the current count.
func (h History) startedFrom(in *Input) History {
	h.start, h.target, h.paused = in.Began, in.TargetUID, in.Spec.Pause != nil
	h.first = freshStart{replicas: in.Replicas, origin: h.origin}
	h.downStarts = []freshStart{h.first}
	h.lastRecommended = in.Replicas
	h.toRefute = h.first
	if h.inherited.Sub(in.Began) >= time.Second {
		// The earlier controller's clock was wrong, so its time tells nothing.
		h.inherited = time.Time{}
	}
	h.followIncumbent(in)
	if in.Replicas < h.handedOver {
		// The earlier controller may have stopped between a scale-down and its status write.
		h.inherited = in.Began
		h.unrecorded = &Unrecorded{At: in.Began}
	}
	return h
}

// restartDownWindow adds a fresh start, and drops those that can no longer hold more. It changes no memory that a copy of h shares.
func (h *History) restartDownWindow(s freshStart, spec *Spec) {
	superseded := func(old freshStart) bool {
		return old.replicas <= s.replicas && old.at <= s.at || old.at <= s.at-spec.memory()
	}
	h.downStarts = append(slices.DeleteFunc(slices.Clone(h.downStarts), superseded), s)
}
