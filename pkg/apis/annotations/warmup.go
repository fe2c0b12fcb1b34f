package annotations

import "time"

// MaxWarmUpSeconds is the upper bound of WarmUpSeconds.
const MaxWarmUpSeconds = 3600

// WarmUpSeconds is how long after the start of a container its samples say nothing about the load.
const WarmUpSeconds = Prefix + "warm-up-seconds"

var warmUpSeconds = Annotation{
	Key: WarmUpSeconds, Meaning: "How long after a container's start its samples say nothing about the load",
	UnderStock: "ignores the warm-up", inForce: func(v *Values, _ time.Time) bool { return v.WarmUp > 0 },
	Lowest: 0, Highest: MaxWarmUpSeconds, setNumber: func(v *Values, n int32) { v.WarmUp = seconds(n) },
}
