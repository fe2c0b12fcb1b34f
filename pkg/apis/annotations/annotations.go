// Package annotations reads the kube-hpa.io/ annotations of a HorizontalPodAutoscaler,
// so that the controller, the API server and kubectl agree on what they mean.
package annotations

import (
	"slices"
	"strings"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/calendar"
)

// Prefix starts every key.
const Prefix = "kube-hpa.io/"

const (
	// SelectionStrategy stands in for spec.selectionStrategy.
	SelectionStrategy = Prefix + "selection-strategy"
	// SyncPeriodSeconds stands in for spec.behavior.syncPeriodSeconds.
	SyncPeriodSeconds = Prefix + "sync-period-seconds"
	// Paused is true, false, or the time at which the pause ends.
	Paused = Prefix + "paused"
	// FallbackReplicas is the count to scale up to while a metric stays invalid.
	FallbackReplicas = Prefix + "fallback-replicas"
	// FallbackAfterSeconds is how long a metric must be invalid before the fallback applies.
	FallbackAfterSeconds = Prefix + "fallback-after-seconds"
	// Schedules is a YAML or JSON list of times at which the HPA has other bounds.
	Schedules = Prefix + "schedules"
	// TimeZone is the IANA name of the zone in which Schedules and LookAheadSeconds read the clock.
	TimeZone = Prefix + "time-zone"
	// WarmUpSeconds is how long after the start of a container its samples say nothing about the load.
	WarmUpSeconds = Prefix + "warm-up-seconds"
	// LookAheadSeconds is how far ahead of the load's usual rise the count is raised.
	LookAheadSeconds = Prefix + "look-ahead-seconds"
)

// The default and the upper bound of FallbackAfterSeconds.
const (
	DefaultFallbackAfterSeconds = 180
	MaxFallbackAfterSeconds     = 3600
)

// The upper bounds of WarmUpSeconds and LookAheadSeconds.
const (
	MaxWarmUpSeconds    = 3600
	MaxLookAheadSeconds = 3600
)

// Keys returns the known keys.
func Keys() (keys []string) {
	for i := range All {
		keys = append(keys, All[i].Key)
	}
	return keys
}

// UnknownKeys returns, in order, the keys that have the prefix but no meaning.
func UnknownKeys(annotations map[string]string) []string {
	var unknown []string
	for key := range annotations {
		if strings.HasPrefix(strings.ToLower(key), Prefix) && Find(key) == nil {
			unknown = append(unknown, key)
		}
	}
	slices.Sort(unknown)
	return unknown
}

// Values are the annotations of one HPA. Each is zero when unset.
type Values struct {
	SelectionStrategy hpav2.SelectionStrategy
	SyncPeriodSeconds int32
	Pause             Pause
	Fallback          Fallback
	// Calendar is nil unless there is an entry, and both the schedules and their zone can be read.
	Calendar          *calendar.Calendar
	TimeZone          *time.Location
	WarmUp, LookAhead time.Duration
}

// Pause is a request to write no count.
type Pause struct {
	// Requested stays true once Until has passed. Values.PausedAt says whether the pause is in force.
	Requested bool
	// Until is in UTC. It is zero for a pause without an end.
	Until time.Time
}

// Fallback is the count to scale up to once a metric has been invalid for some time.
type Fallback struct {
	Replicas int32
	// After holds the default if only Replicas was given.
	After time.Duration
}

// PausedAt reports whether a pause is in force at the given time.
func (v Values) PausedAt(now time.Time) bool {
	return v.Pause.Requested && (v.Pause.Until.IsZero() || now.Before(v.Pause.Until))
}
