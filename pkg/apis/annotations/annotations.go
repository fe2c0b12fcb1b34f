// Package annotations reads the kube-hpa.io/ annotations of a HorizontalPodAutoscaler,
// so that the controller, the API server and kubectl agree on what they mean.
package annotations

import (
	"slices"
	"strings"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/calendar"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/source"
)

// Prefix starts every key.
const Prefix = "kube-hpa.io/"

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
	Sources           source.List
}
