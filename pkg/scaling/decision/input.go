package decision

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/internal/exact"
)

// NoSelector is the SelectorError of a target whose selector is empty.
const NoSelector = "the HPA target's scale is missing a selector"

// Input is everything that one sync observed.
type Input struct {
	Spec *Spec
	// Began is when the sync fell due, and Now when its observations were complete.
	Began, Now time.Time

	TargetUID types.UID
	// Replicas and StatusReplicas are the target's. With a TargetError, Replicas is the last known count.
	Replicas, StatusReplicas int32
	TargetError              string
	// ScaledToZero is set if the HPA itself took the target to zero.
	ScaledToZero bool

	// SelectorError says why the target has no usable selector.
	SelectorError string
	// Ambiguity names another HPA that has the same target or counts one of this HPA's pods.
	Ambiguity string
	// Pods match the target's selector.
	Pods []Pod
	// ForbiddenOwner is a resource of the pods' owners that the observer has no permission to list.
	ForbiddenOwner string
	// Missing is nil unless pods that were asked for do not come.
	Missing *MissingPods
	// Readings has one entry for each of Spec.Metrics.
	Readings []Reading
	// Loads are what a decision without a history looks ahead from.
	Loads []Load
}

// Reading is what a metrics API said about one metric. Values are in thousandths.
type Reading struct {
	// Error says why the query failed.
	Error string
	// Absent says what an answer lacked that it needed to be of use.
	Absent string
	// Value belongs to an Object or External metric.
	Value exact.Int
	// Partial is set if Value or Samples leave out a series that has no number.
	Partial bool
	// MarginPercent is how far off it may be by chance, up to 100. It is 0 unless that is much.
	MarginPercent int32
	// Note says what else went wrong with a reading that is of use.
	Note string
	// Samples belong to a per-pod metric, by pod name. Some may be of pods that the input lacks.
	Samples map[string]Sample
}

// Sample is one pod's value, in thousandths.
type Sample struct {
	Value exact.Int
	// Since is the start of the interval that a resource sample covers.
	Since time.Time
	// Partial is set if Value leaves out a container that has no usable amount.
	Partial bool
	// ByContainer has the parts of a resource sample, by name, if the spec has a warm-up.
	ByContainer map[string]exact.Int
}

// Excludes reports whether a count is outside the bounds. Zero has rules of its own.
func (s *Spec) Excludes(replicas int32) bool {
	return replicas > s.Max || replicas != 0 && replicas < s.Min
}

// boundsDecide is false for a paused HPA or a dry run, which stays out of range and should still show what its metrics ask for.
func (in *Input) boundsDecide() bool { return in.Spec.Excludes(in.Replicas) && in.Spec.WritesCounts() }

func (in *Input) selectorUnusable() bool {
	return in.SelectorError != "" && !in.Spec.worksWithoutPods()
}

// NeedsMetrics reports whether what has been observed so far leaves the count to the metrics.
// A sync stops observing as soon as it does not.
func (in *Input) NeedsMetrics() bool {
	return in.Spec.Invalid == "" && in.TargetError == "" && !in.staysAtZero() && !in.Spec.Parks() &&
		!in.boundsDecide() && !in.selectorUnusable() && in.Ambiguity == ""
}
