package decision

import "time"

// History is what one HPA remembers of one target. It starts with the first input that has a target,
// and outlives a target that is recreated under its name. Times in it are offsets from its start.
type History struct {
	// origin is why the history starts.
	origin Origin
	start  time.Time

	windows windows
	writes  writes
	outage  outage
	// failures has the metrics that are invalid. storedFailure is nil once a sync has checked the metrics.
	failures      []failure
	storedFailure *storedFailure
	// warmLevels is empty unless every pod is warming up, and loads unless the HPA looks ahead.
	warmLevels []warmLevel
	loads      []Load
}

// NewHistory returns a history that inherits nothing. The origin is not FromMetric.
func NewHistory(origin Origin) *History { return &History{origin: origin} }

// Advance remembers one sync: its input, the decision that was made from it, and what became of that.
func (h *History) Advance(in *Input, r Result) {
	if in.TargetError == "" {
		h.catchUp(in)
	} else if !h.started() {
		return
	}
	if r.checkedMetrics() {
		h.failures, h.storedFailure = h.failuresAfter(r.Decision, in.Now), nil
		h.warmLevels = h.warmLevelsAfter(r.Decision)
	}
	h.outage.record(r.Decision, in.Began.Sub(h.start))
	h.windows.record(r, in.Now.Sub(h.start), r.At.Sub(h.start))
	h.writes.record(r, h.start)
	h.learn(in, r.Decision)
}

func (h *History) started() bool { return h.windows.first.origin != FromMetric }

// catchUp adds what the input's target shows. It changes no memory that a copy of h shares.
func (h *History) catchUp(in *Input) {
	if !h.started() {
		h.begin(in)
	}
	rules := in.Spec.Algorithm.changes
	for i := range rules {
		rules[i].apply(h, in)
	}
	h.writes.target, h.writes.unconfirmed = in.TargetUID, nil
}

// begin makes the windows hold the current count.
func (h *History) begin(in *Input) {
	h.start = in.Began
	first := freshStart{replicas: in.Replicas, origin: h.origin}
	h.windows = windows{first: first, unconfirmed: first, downStarts: []freshStart{first}, lastRecommended: in.Replicas}
	h.writes.begin(in)
}
