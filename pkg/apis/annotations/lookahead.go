package annotations

import "time"

// MaxLookAheadSeconds is the upper bound of LookAheadSeconds.
const MaxLookAheadSeconds = 3600

// LookAheadSeconds is how far ahead of the load's usual rise the count is raised.
const LookAheadSeconds = Prefix + "look-ahead-seconds"

var lookAheadSeconds = Annotation{
	Key: LookAheadSeconds, Meaning: "How far ahead of the load's usual rise the count is raised",
	UnderStock: "does not look ahead", inForce: func(v *Values, _ time.Time) bool { return v.LookAhead > 0 },
	Lowest: 1, Highest: MaxLookAheadSeconds, setNumber: func(v *Values, n int32) { v.LookAhead = seconds(n) },
}
