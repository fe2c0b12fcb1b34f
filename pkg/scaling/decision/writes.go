package decision

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// longestPolicyPeriod is the limit that validation puts on a policy's periodSeconds.
const longestPolicyPeriod = 30 * time.Minute

// writes is what a history remembers of the counts that this controller, or an earlier one, has written.
type writes struct {
	// target is the UID at the last sync that read one, left the count that the sync left it, and wanted the one that it tried for.
	target       types.UID
	left, wanted int32

	changes []change
	// unconfirmed is a write that failed and may yet have been applied.
	unconfirmed, unrecorded *Unrecorded
	// handedOver is the count that the target had, as far as an earlier controller's status tells.
	handedOver int32
	// inherited is the latest time at which an earlier controller may have scaled the target.
	inherited time.Time
	// shared is set if another controller could scale the target at the last sync.
	shared bool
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

func (w *writes) begin(in *Input) {
	w.left, w.wanted = in.Replicas, in.Replicas
	if w.inherited.Sub(in.Began) >= time.Second {
		// The earlier controller's clock was wrong, so its time tells nothing.
		w.inherited = time.Time{}
	}
	if in.Replicas < w.handedOver {
		// The earlier controller may have stopped between a scale-down and its status write.
		w.inherited, w.unrecorded = in.Began, &Unrecorded{At: in.Began}
	}
}

func (w *writes) record(r Result, start time.Time) {
	if r.Obstacle != hpav2.ReasonTargetUnavailable {
		w.left, w.wanted = r.Current, r.Wanted()
	}
	switch r.Write {
	case Applied:
		w.changes = r.Spec.Algorithm.arithmetic.withChange(w.changes, change{at: r.At.Sub(start), delta: r.Desired - r.Current}, r.Spec)
		w.left, w.unrecorded = r.Desired, nil
	case Unconfirmed:
		d := *r.Decision
		// Without this, a run of such writes would keep every one of its decisions.
		d.Unrecorded = nil
		w.unconfirmed = &Unrecorded{At: r.At, Decision: &d}
	}
}

// confirmWrite finds that a write without an answer was applied after all.
func confirmWrite(h *History, in *Input) {
	w := &h.writes
	if write := w.unconfirmed; write != nil && w.target == in.TargetUID && write.Decision.Desired == in.Replicas {
		w.changes = append(slices.Clip(w.changes), change{at: write.At.Sub(h.start), delta: in.Replicas - write.Decision.Current})
		w.left, w.unrecorded = in.Replicas, write
	}
}
