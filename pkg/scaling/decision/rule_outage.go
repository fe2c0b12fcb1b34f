package decision

import (
	"slices"
	"time"
)

// outage is an unbroken run of syncs that could not recommend a count.
type outage struct {
	ongoing bool
	since   time.Duration
}

func (o *outage) record(d *Decision, began time.Duration) {
	switch {
	case !d.CannotRecommend():
		*o = outage{}
	case !o.ongoing:
		*o = outage{ongoing: true, since: began}
	}
}

// restartWindowAfterOutage is for a sync that ends an outage of more than half the scale-down window.
// An adapter that has just come back often reports too little, and the window has little left to weigh that against.
//
// The count is no higher than the last recommendation before the outage, so a metric that keeps failing cannot keep
// the count up. The scale-up window never starts again, since overload also makes metrics fail.
func restartWindowAfterOutage(d *draft, down *window) {
	if o := d.past.outage; o.ongoing && 2*(down.now-o.since) > down.length {
		d.windowRestart = &freshStart{at: down.now, replicas: min(d.Current, d.past.windows.lastRecommended), origin: FromOutage}
		down.starts = append(slices.Clip(down.starts), *d.windowRestart)
	}
}
