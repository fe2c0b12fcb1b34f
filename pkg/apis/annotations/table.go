package annotations

import (
	"fmt"
	"math"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// Annotation describes one key. The parser, the messages, the plugin and the reference all come from All.
type Annotation struct {
	Key string
	// Meaning is for the reference, and Allowed completes the sentence "It must be ...".
	Meaning, Allowed string
	// Gate is the controller's feature gate that the annotation needs, if any.
	Gate string
	// Unreadable says what is made of a value that cannot be read. It is empty if that is ignored.
	Unreadable string
	// UnderStock completes the sentence "Kubernetes' own controller ...", for an HPA for which inForce is true.
	UnderStock string

	// An annotation has either read and Allowed, or setNumber and its bounds.
	Lowest, Highest int32
	setNumber       func(v *Values, n int32)
	read            func(v *Values, text string) error
	inForce         func(v *Values, now time.Time) bool
}

const keptSchedules = "only the schedules that the running controller has read before apply"

// All has every annotation, in the order in which they are read. A new one is a field of Values, and an entry here.
var All = []Annotation{{
	Key: SelectionStrategy, Meaning: "Which pods count, in place of spec.selectionStrategy", Gate: "HPASelectionStrategy",
	Allowed: "LabelSelector or OwnerReferences", read: readStrategy,
	UnderStock: "counts every pod that the selector matches, not only the target's own",
	inForce:    func(v *Values, _ time.Time) bool { return v.SelectionStrategy == hpav2.OwnerReferences },
}, {
	Key: SyncPeriodSeconds, Meaning: "The time between two syncs, in place of spec.behavior.syncPeriodSeconds", Gate: "HPAConfigurableSyncPeriod",
	UnderStock: "ignores the period", inForce: func(v *Values, _ time.Time) bool { return v.SyncPeriodSeconds > 0 },
	Lowest: hpav2.MinSyncPeriodSeconds, Highest: hpav2.MaxSyncPeriodSeconds, setNumber: func(v *Values, n int32) { v.SyncPeriodSeconds = n },
}, {
	Key: Paused, Meaning: "Write no count, for good or until that time", Unreadable: "the HPA is paused",
	Allowed: "true, false, or an RFC 3339 time with a zone, such as 2030-01-31T18:00:00Z", read: readPause,
	UnderStock: "ignores the pause, and will scale", inForce: (*Values).PausedAt,
}, {
	Key: FallbackReplicas, Meaning: "The count to scale up to while a metric stays invalid",
	UnderStock: "ignores the fallback", inForce: func(v *Values, _ time.Time) bool { return v.Fallback.Replicas > 0 },
	Lowest: 1, Highest: math.MaxInt32, setNumber: func(v *Values, n int32) { v.Fallback = Fallback{n, seconds(DefaultFallbackAfterSeconds)} },
}, {
	Key: FallbackAfterSeconds, Meaning: "How long a metric must be invalid before the fallback applies",
	Unreadable: fmt.Sprintf("the default of %d applies", DefaultFallbackAfterSeconds),
	Lowest:     0, Highest: MaxFallbackAfterSeconds, setNumber: setFallbackAfter,
}, {
	Key: Schedules, Meaning: "Times at which the HPA has other bounds", Unreadable: keptSchedules,
	Allowed: "a YAML or JSON list of schedules", read: readSchedules,
	UnderStock: "ignores the schedules, and keeps to the bounds of the spec", inForce: func(v *Values, _ time.Time) bool { return v.Calendar != nil },
}, {
	Key: TimeZone, Meaning: "The zone in which schedules and look-ahead read the clock, in place of UTC", Unreadable: keptSchedules,
	Allowed: "the IANA name of a time zone with its capitals, such as Europe/Berlin or UTC", read: readZone,
}, {
	Key: WarmUpSeconds, Meaning: "How long after a container's start its samples say nothing about the load",
	UnderStock: "ignores the warm-up", inForce: func(v *Values, _ time.Time) bool { return v.WarmUp > 0 },
	Lowest: 0, Highest: MaxWarmUpSeconds, setNumber: func(v *Values, n int32) { v.WarmUp = seconds(n) },
}, {
	Key: LookAheadSeconds, Meaning: "How far ahead of the load's usual rise the count is raised",
	UnderStock: "does not look ahead", inForce: func(v *Values, _ time.Time) bool { return v.LookAhead > 0 },
	Lowest: 1, Highest: MaxLookAheadSeconds, setNumber: func(v *Values, n int32) { v.LookAhead = seconds(n) },
}}

// Find returns the annotation that has the key, or nil.
func Find(key string) *Annotation {
	if i := slices.IndexFunc(All, func(a Annotation) bool { return a.Key == key }); i >= 0 {
		return &All[i]
	}
	return nil
}

// IgnoredReport returns what a controller says of an annotation that it ignores. The plugin looks for these words in events.
func IgnoredReport(key, because string) string {
	return fmt.Sprintf("annotation %s is ignored, because %s", key, because)
}

// GateReport returns what a controller says of the annotation while its gate is off, or "" if it needs none.
func (a *Annotation) GateReport() string {
	if a.Gate == "" {
		return ""
	}
	return IgnoredReport(a.Key, "the "+a.Gate+" feature gate is off on the controller manager")
}

// IgnoredByStock returns the settings of an HPA that make a difference at that time, and only under kube-hpa. A field goes by its annotation.
func IgnoredByStock(hpa *hpav2.HorizontalPodAutoscaler, now time.Time) (ignored []Annotation) {
	values, _ := Parse(hpa.Annotations)
	values.SelectionStrategy = ptr.Deref(hpa.Spec.SelectionStrategy, values.SelectionStrategy)
	if behavior := hpa.Spec.Behavior; behavior != nil {
		values.SyncPeriodSeconds = ptr.Deref(behavior.SyncPeriodSeconds, values.SyncPeriodSeconds)
	}
	for _, a := range All {
		if a.inForce != nil && a.inForce(&values, now) {
			ignored = append(ignored, a)
		}
	}
	return ignored
}
