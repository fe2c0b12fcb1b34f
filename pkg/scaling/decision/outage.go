package decision

import (
	"slices"
	"time"
)

// outages are the times from a sync that failed to recommend a count to the next one that did not fail.
type outages struct {
	spans []span
	// ongoing is set while the last span has no end yet.
	ongoing bool
}

type span struct{ from, to time.Duration }

func (o *outages) open(at time.Duration) {
	if !o.ongoing {
		o.spans, o.ongoing = append(o.spans, span{from: at}), true
	}
}

func (o *outages) close(at, horizon time.Duration) {
	if o.ongoing {
		o.spans[len(o.spans)-1].to, o.ongoing = at, false
	}
	o.spans = slices.DeleteFunc(o.spans, func(s span) bool { return s.to <= horizon })
}

// restart returns a fresh start from the current count if an outage ends now, and outages have covered
// more than half of the window since the previous start. Otherwise it returns the previous start.
func (o *outages) restart(previous freshStart, window time.Duration, current int32, now time.Duration) freshStart {
	if !o.ongoing {
		return previous
	}
	var covered time.Duration
	for i, s := range o.spans {
		if i == len(o.spans)-1 {
			s.to = now
		}
		covered += max(0, s.to-max(s.from, now-window, previous.at))
	}
	if 2*covered <= window {
		return previous
	}
	return freshStart{at: now, replicas: current, origin: FromOutage}
}
