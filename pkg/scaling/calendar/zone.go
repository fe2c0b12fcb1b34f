package calendar

import (
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Images and laptops may have no zone database.
)

// zoneName leaves out what only some machines would load, such as localtime, right/UTC or a path.
var zoneName = regexp.MustCompile(`^[A-Z][\w+-]{0,31}(/[A-Z][\w+-]{0,31}){0,2}$`)

// zones has each zone that was loaded, by name, so that HPAs share its kilobytes.
var zones sync.Map

// Zone returns the time zone with that IANA name.
func Zone(name string) (zone *time.Location, found bool) {
	if strings.EqualFold(name, "UTC") {
		return time.UTC, true
	}
	if loaded, found := zones.Load(name); found {
		return loaded.(*time.Location), true
	}
	if name == "Local" || !zoneName.MatchString(name) {
		return nil, false
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, false
	}
	zones.Store(name, zone)
	return zone, true
}

// ParseTime reads an RFC 3339 time, in either case. The RFC allows a space in place of the T, and date --rfc-3339 prints one.
func ParseTime(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(text), " ", "T", 1))
	return t.UTC(), err
}
