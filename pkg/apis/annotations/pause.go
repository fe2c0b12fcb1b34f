package annotations

import (
	"strings"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/calendar"
)

// Paused is true, false, or the time at which the pause ends.
const Paused = Prefix + "paused"

var paused = Annotation{
	Key: Paused, Meaning: "Write no count, for good or until that time", Unreadable: "the HPA is paused",
	Allowed: "true, false, or an RFC 3339 time with a zone, such as 2030-01-31T18:00:00Z", read: readPause,
	UnderStock: "ignores the pause, and will scale", inForce: (*Values).PausedAt,
}

// Pause is a request to write no count.
type Pause struct {
	// Requested stays true once Until has passed. Values.PausedAt says whether the pause is in force.
	Requested bool
	// Until is in UTC. It is zero for a pause without an end.
	Until time.Time
}

// PausedAt reports whether a pause is in force at the given time.
func (v Values) PausedAt(now time.Time) bool {
	return v.Pause.Requested && (v.Pause.Until.IsZero() || now.Before(v.Pause.Until))
}

func readPause(v *Values, text string) error {
	text = strings.ToUpper(strings.TrimSpace(text))
	v.Pause.Requested = text != "FALSE"
	if text == "TRUE" || text == "FALSE" {
		return nil
	}
	until, err := calendar.ParseTime(text)
	if err != nil {
		return errNotAllowed
	}
	// The zero time is long past, and must not read as a pause without an end.
	v.Pause = Pause{Requested: !until.IsZero(), Until: until}
	return nil
}
