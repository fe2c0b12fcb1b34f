package decision

import "slices"

// Incumbent is another controller's HPA that has the same target. The zero value is none.
type Incumbent struct {
	// Name is empty once it is gone. Until then this HPA is a dry run: it decides and remembers, but writes no count.
	Name string
	// ScaledToZero is set if it took the target to zero, from where this HPA may then wake it.
	ScaledToZero bool
}

// dryRun is what a history keeps of the last sync, if that had an incumbent.
type dryRun struct {
	ongoing  bool
	replicas int32
}

// followIncumbent counts the incumbent's rescales as this HPA's own, so that no policy starts afresh at the takeover.
// It changes no memory that a copy of h shares.
func (h *History) followIncumbent(in *Input) {
	if h.dryRun.ongoing && in.Replicas != h.dryRun.replicas {
		h.changes = withChange(slices.Clone(h.changes), change{at: in.Now.Sub(h.start), delta: in.Replicas - h.dryRun.replicas})
	}
	h.dryRun = dryRun{ongoing: in.Spec.Incumbent.Name != "", replicas: in.Replicas}
}
