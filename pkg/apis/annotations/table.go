package annotations

import (
	"fmt"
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

// All has every annotation, in the order in which they are read. A new one is a file of its own, a field of Values, and a line here.
var All = []Annotation{
	selectionStrategy,
	syncPeriodSeconds,
	paused,
	fallbackReplicas,
	fallbackAfterSeconds,
	schedules,
	timeZone,
	warmUpSeconds,
	lookAheadSeconds,
	sources,
}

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
