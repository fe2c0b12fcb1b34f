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
	if r.Error != "" {
		return hpav2.ReasonUpdateFailed
	}
	return r.Decision.Reason()
}

// Failed reports whether any part of the sync failed.
func (r Result) Failed() bool { return r.Blind() || r.Error != "" || len(r.Invalid()) > 0 }

// Rescaled reports whether the target's count was changed.
func (r Result) Rescaled() bool { return r.Write == Applied }
