package decision

import (
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// Write says what became of a decision's count.
type Write uint8

const (
	// NotNeeded means that the target had the count already.
	NotNeeded Write = iota
	// Applied means that the target has the count now.
	Applied
	// Refused means that the write failed, and changed nothing.
	Refused
	// Unconfirmed means that the write failed, but may have been applied.
	Unconfirmed
	// Postponed means that the count was not written, and is to be decided again.
	Postponed
	// Paused means that the HPA writes no count at present: it is paused, or a dry run.
	Paused
)

// Outcome is what became of a decision.
type Outcome struct {
	Write Write
	// At is when the write ended.
	At time.Time
	// Error says why a write is Refused or Unconfirmed.
	Error string
}

// Result is a decision with its outcome. Status, events, logs and metrics are all rendered from it.
type Result struct {
	*Decision
	Outcome
}

// Reason names what had the last word, which may be the target.
func (r Result) Reason() hpav2.DecisionReason {
	switch {
	case r.Write == Paused && r.Spec.Pause == nil:
		return hpav2.ReasonDryRun
	case r.Write == Paused:
		return hpav2.ReasonPaused
	case r.Error != "":
		return hpav2.ReasonUpdateFailed
	default:
		return r.Decision.Reason()
	}
}

// Wanted is the count that the HPA wants its target to have: Desired, or Current while it is paused.
func (r Result) Wanted() int32 {
	if r.Write == Paused {
		return r.Current
	}
	return r.Desired
}

// Direction compares Wanted with Current.
func (r Result) Direction() hpav2.ScaleDirection {
	switch wanted := r.Wanted(); {
	case wanted > r.Current:
		return hpav2.ScaleUp
	case wanted < r.Current:
		return hpav2.ScaleDown
	default:
		return hpav2.ScaleNone
	}
}

// Assume returns the result that a decision has if its write succeeds at that time, unless the HPA is paused or needs none.
func Assume(d *Decision, at time.Time) Result {
	switch {
	case d.Spec.Invalid != "":
		return Result{Decision: d}
	case !d.Spec.WritesCounts():
		return Result{d, Outcome{Write: Paused}}
	case d.Desired == d.Current:
		return Result{Decision: d}
	default:
		return Result{d, Outcome{Write: Applied, At: at}}
	}
}

// Failed reports whether any part of the sync failed.
func (r Result) Failed() bool { return r.CannotRecommend() || r.Error != "" || len(r.Failing()) > 0 }

// Rescaled reports whether the target's count was changed.
func (r Result) Rescaled() bool { return r.Write == Applied }
