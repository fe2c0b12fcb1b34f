package decision

// distrustNaN handles a reading that leaves out values without a number. A partial total would look like a fall in load,
// so it never lowers the count. Pods without a number are missing, but what is kept for them is not remembered.
func distrustNaN(e *estimate) {
	switch {
	case !e.reading.Partial || !e.Valid():
	case !e.metric.PerPod():
		e.incomplete = true
		if e.scalesDown() {
			e.keepInDoubt(e.in.Replicas)
			e.explainStay("because some of its series have no number")
			e.Partial = true
		}
	case e.isBelow() && !e.in.Spec.tolerates(e.ratio):
		e.inDoubt = max(e.inDoubt, e.Replicas-e.ratio.Times(e.census.Counted))
	}
}
