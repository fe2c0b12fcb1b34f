package annotations

import (
	"strings"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/calendar"
)

const keptSchedules = "only the schedules that the running controller has read before apply"

// Schedules is a YAML or JSON list of times at which the HPA has other bounds.
const Schedules = Prefix + "schedules"

var schedules = Annotation{
	Key: Schedules, Meaning: "Times at which the HPA has other bounds", Unreadable: keptSchedules,
	Allowed: "a YAML or JSON list of schedules", read: readSchedules,
	UnderStock: "ignores the schedules, and keeps to the bounds of the spec", inForce: func(v *Values, _ time.Time) bool { return v.Calendar != nil },
}

// TimeZone is the IANA name of the zone in which Schedules and LookAheadSeconds read the clock.
const TimeZone = Prefix + "time-zone"

var timeZone = Annotation{
	Key: TimeZone, Meaning: "The zone in which schedules and look-ahead read the clock, in place of UTC", Unreadable: keptSchedules,
	Allowed: "the IANA name of a time zone with its capitals, such as Europe/Berlin or UTC", read: readZone,
}

// readSchedules trims nothing, since the spaces before the first line are its indentation.
func readSchedules(v *Values, text string) error {
	entries, err := calendar.Parse(text)
	if err == nil && len(entries) > 0 {
		v.Calendar = &calendar.Calendar{Entries: entries, Zone: time.UTC}
	}
	return err
}

// readZone leaves no calendar under a zone that is unknown. UTC in its place would apply the bounds at the wrong hours.
func readZone(v *Values, text string) error {
	zone, found := calendar.Zone(strings.TrimSpace(text))
	if !found {
		v.Calendar = nil
		return errNotAllowed
	}
	v.TimeZone = zone
	if v.Calendar != nil {
		v.Calendar.Zone = zone
	}
	return nil
}
