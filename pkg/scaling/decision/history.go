package decision

import (
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/sliding"
)

// The limits that validation puts on a policy's periodSeconds and on stabilizationWindowSeconds.
const (
	longestPolicyPeriod = 30 * time.Minute
	longestWindow       = time.Hour
)

// History is what one HPA remembers of one target. It starts with the first input that has a target,
// and starts again when the target's UID changes. Times in it are offsets from its start.
type History struct {
	// origin is why the history starts.
	origin Origin
	// paused is set if the HPA was paused at the last sync.
	paused bool
	// handedOver is the count that the target had, as far as an earlier controller's status tells.
	handedOver int32

	start  time.Time
	target types.UID

	// highest and lowest are of the recommendations, and counts of what the target had.
	// They reach back as far as any window can, so that one which is lengthened sees all of it.
	highest, counts sliding.Max
	lowest          sliding.Min
	// first is the count at the start. up and down are each direction's fresh start after an outage or a pause.
	first, up, down freshStart
	outages         outages
	failures        []failure

	changes []change
	// unconfirmed is a write that failed and may yet have been applied.
	unconfirmed, unrecorded *Unrecorded
	// inherited is the latest time at which an earlier controller may have scaled the target.
	inherited time.Time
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

// HistoryAfter returns the history of an HPA that is found with this status: a new one, or one that an earlier controller has synced.
func HistoryAfter(status *hpav2.HorizontalPodAutoscalerStatus) *History {
	if len(status.Conditions) == 0 && status.LastScaleTime == nil {
		return NewHistory(FromCreation)
	}
	h := &History{origin: FromRestart, handedOver: status.DesiredReplicas}
	if slices.ContainsFunc(status.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool { return c.Reason == "FailedUpdateScale" }) {
		h.handedOver = status.CurrentReplicas
	}
	if status.LastScaleTime != nil {
		// The stored time has lost its fraction of a second.
		h.inherited = status.LastScaleTime.Add(time.Second - 1)
	}
	return h
}

// Advance remembers one sync: its input, the decision that was made from it, and what became of that.
func (h *History) Advance(in *Input, r Result) {
	if in.TargetError == "" {
		*h = h.asOf(in)
		h.counts.Add(in.Now.Sub(h.start), in.Replicas, in.Spec.memory())
	} else if !h.started() {
		return
	}
	h.record(in, r.Decision)
	switch r.Write {
	case Applied:
		c := h.changeOf(r.Decision, r.At)
		h.changes = slices.DeleteFunc(h.changes, func(old change) bool { return old.at <= c.at-longestPolicyPeriod })
		h.changes, h.unrecorded = append(h.changes, c), nil
		h.counts.Add(c.at, r.Desired, in.Spec.memory())
	case Unconfirmed:
		d := *r.Decision
		// Without this, a run of such writes would keep every one of its decisions.
		d.Unrecorded = nil
		h.unconfirmed = &Unrecorded{At: r.At, Decision: &d}
	}
}

func (s *Spec) memory() time.Duration { return max(longestWindow, s.Defaults.DownscaleWindow) }

func (h *History) changeOf(d *Decision, at time.Time) change {
	return change{at: at.Sub(h.start), delta: d.Desired - d.Current}
}

func (h *History) started() bool { return h.first.origin != FromMetric }

// asOf returns the history with what the input's target shows, and leaves h as it is.
func (h History) asOf(in *Input) History {
	switch {
	case !h.started():
		return h.startedFrom(in)
	case h.target != in.TargetUID:
		return NewHistory(FromNewTarget).startedFrom(in)
	case h.unconfirmed != nil && h.unconfirmed.Decision.Desired == in.Replicas:
		// The write was applied after all.
		h.changes, h.unrecorded = append(slices.Clip(h.changes), h.changeOf(h.unconfirmed.Decision, h.unconfirmed.At)), h.unconfirmed
	}
	if h.paused && in.Spec.Pause == nil {
		// The count may have been set by hand, far above all that was recommended meanwhile.
		h.down = freshStart{at: in.Now.Sub(h.start), replicas: in.Replicas, origin: FromPause}
	}
	h.unconfirmed, h.paused = nil, in.Spec.Pause != nil
	return h
}

// startedFrom makes the stabilization windows hold the current count.
func (h History) startedFrom(in *Input) History {
	h.start, h.target, h.paused = in.Began, in.TargetUID, in.Spec.Pause != nil
	h.first = freshStart{replicas: in.Replicas, origin: h.origin}
	if in.Replicas < h.handedOver {
		// The earlier controller may have stopped between a scale-down and its status write.
		h.inherited, h.unrecorded = in.Began, &Unrecorded{At: in.Began}
	}
	return h
}

func (h *History) record(in *Input, d *Decision) {
	now, keep := in.Now.Sub(h.start), d.Spec.memory()
	h.failures = h.failuresAfter(d, in.Now)
	if d.FallsBack {
		// The window holds a fallback as it does a recommendation, or a metric that comes and goes would take the count with it.
		h.highest.Add(now, d.Spec.Fallback.Replicas, keep)
	}
	if d.Blind() {
		h.outages.open(in.Began.Sub(h.start))
		return
	}
	h.up = h.outages.restart(h.up, d.Spec.Up.Window, d.Current, now)
	h.down = h.outages.restart(h.down, d.Spec.Down.Window, d.Current, now)
	h.outages.close(now, now-max(d.Spec.Up.Window, d.Spec.Down.Window))
	if d.FromMetrics() {
		h.highest.Add(now, d.Selected.Replicas, keep)
		h.lowest.Add(now, d.Selected.Replicas, keep)
	}
}
