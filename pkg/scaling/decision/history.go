package decision

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// longestPolicyPeriod is the limit that validation puts on a policy's periodSeconds.
const longestPolicyPeriod = 30 * time.Minute

// History is what one HPA remembers of one target. It starts with the first input that has a target,
// and starts again when the target's UID changes. Times in it are offsets from its start.
type History struct {
	// origin is why the history starts, and handover what an earlier controller left.
	origin   Origin
	handover handover

	start  time.Time
	target types.UID

	recommendations recommendations
	// up and down are each direction's fresh start after an outage or a pause.
	up, down recommendation
	outages  outages
	failures []failure
	// paused is set if the HPA was paused at the last sync.
	paused bool

	changes []change
	// unconfirmed is a write that failed and may yet have been applied.
	unconfirmed *attempt
	// inherited is the latest time at which an earlier controller may have scaled the target.
	inherited time.Time
}

type change struct {
	at    time.Duration
	delta int32
}

type attempt struct {
	change
	to int32
}

// handover is the part of a stored status that tells when the target was last scaled.
type handover struct {
	lastScale time.Time
	desired   int32
}

// NewHistory returns a history that inherits nothing.
func NewHistory(origin Origin) *History { return &History{origin: origin} }

// HistoryAfter returns the history of an HPA that is found with this status: a new one, or one that an earlier controller has synced.
func HistoryAfter(status *hpav2.HorizontalPodAutoscalerStatus) *History {
	if len(status.Conditions) == 0 && status.LastScaleTime == nil {
		return NewHistory(FromCreation)
	}
	h := &History{origin: FromRestart, handover: handover{desired: status.DesiredReplicas}}
	if status.LastScaleTime != nil {
		// The stored time has lost its fraction of a second.
		h.handover.lastScale = status.LastScaleTime.Add(time.Second - 1)
	}
	return h
}

// Advance remembers one sync: its input, the decision that was made from it, and what became of that.
func (h *History) Advance(in *Input, r Result) {
	if in.TargetError == "" {
		*h = h.asOf(in)
	} else if !h.started() {
		return
	}
	h.record(in, r.Decision)
	switch c := (change{at: r.At.Sub(h.start), delta: r.Desired - r.Current}); r.Write {
	case Applied:
		h.changes = slices.DeleteFunc(h.changes, func(old change) bool { return old.at <= c.at-longestPolicyPeriod })
		h.changes = append(h.changes, c)
	case Unconfirmed:
		h.unconfirmed = &attempt{change: c, to: r.Desired}
	}
}

func (h *History) started() bool { return h.recommendations != nil }

// asOf returns the history with what the input's target shows, and leaves h as it is.
func (h History) asOf(in *Input) History {
	switch {
	case !h.started():
		return h.startedFrom(in)
	case h.target != in.TargetUID:
		return NewHistory(FromNewTarget).startedFrom(in)
	case h.unconfirmed != nil && h.unconfirmed.to == in.Replicas:
		// The write was applied after all.
		h.changes = append(slices.Clip(h.changes), h.unconfirmed.change)
	}
	if h.paused && in.Spec.Pause == nil {
		// The count may have been set by hand, far above all that was recommended meanwhile.
		h.down = recommendation{at: in.Now.Sub(h.start), replicas: in.Replicas, origin: FromPause}
	}
	h.unconfirmed, h.paused = nil, in.Spec.Pause != nil
	return h
}

// startedFrom makes the stabilization windows hold the current count.
func (h History) startedFrom(in *Input) History {
	h.start, h.target, h.inherited = in.Began, in.TargetUID, h.handover.lastScale
	h.recommendations, h.paused = recommendations{{replicas: in.Replicas, origin: h.origin}}, in.Spec.Pause != nil
	if in.Replicas < h.handover.desired {
		// The earlier controller may have stopped between a scale-down and its status write.
		h.inherited = in.Began
	}
	return h
}

func (h *History) record(in *Input, d *Decision) {
	now := in.Now.Sub(h.start)
	h.failures = h.failuresAfter(d, in.Now)
	if d.Blind() {
		h.outages.open(in.Began.Sub(h.start))
		return
	}
	h.up = h.outages.restart(h.up, d.Spec.Up.Window, d.Current, now)
	h.down = h.outages.restart(h.down, d.Spec.Down.Window, d.Current, now)
	horizon := now - max(d.Spec.Up.Window, d.Spec.Down.Window)
	h.outages.close(now, horizon)
	if d.FromMetrics() {
		h.recommendations.add(recommendation{at: now, replicas: d.Selected.Replicas}, horizon)
	}
}
