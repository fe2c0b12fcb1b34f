package annotations

import (
	"fmt"
	"math"
	"time"
)

// The default and the upper bound of FallbackAfterSeconds.
const (
	DefaultFallbackAfterSeconds = 180
	MaxFallbackAfterSeconds     = 3600
)

// FallbackReplicas is the count to scale up to while a metric stays invalid.
const FallbackReplicas = Prefix + "fallback-replicas"

var fallbackReplicas = Annotation{
	Key: FallbackReplicas, Meaning: "The count to scale up to while a metric stays invalid",
	UnderStock: "ignores the fallback", inForce: func(v *Values, _ time.Time) bool { return v.Fallback.Replicas > 0 },
	Lowest: 1, Highest: math.MaxInt32, setNumber: func(v *Values, n int32) { v.Fallback = Fallback{n, seconds(DefaultFallbackAfterSeconds)} },
}

// FallbackAfterSeconds is how long a metric must be invalid before the fallback applies.
const FallbackAfterSeconds = Prefix + "fallback-after-seconds"

var fallbackAfterSeconds = Annotation{
	Key: FallbackAfterSeconds, Meaning: "How long a metric must be invalid before the fallback applies",
	Unreadable: fmt.Sprintf("the default of %d applies", DefaultFallbackAfterSeconds),
	Lowest:     0, Highest: MaxFallbackAfterSeconds, setNumber: setFallbackAfter,
}

// Fallback is the count to scale up to once a metric has been invalid for some time.
type Fallback struct {
	Replicas int32
	// After holds the default if only Replicas was given.
	After time.Duration
}

func setFallbackAfter(v *Values, n int32) {
	if v.Fallback.Replicas > 0 {
		v.Fallback.After = seconds(n)
	}
}
