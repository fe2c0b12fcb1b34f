package calendar

import (
	"testing"
	"time"
)

func TestZonesHaveTheRulesOf2026(t *testing.T) {
	t.Setenv("ZONEINFO", "")
	// Vancouver has kept its summer time since March 2026.
	for name, hours := range map[string]int{"America/Vancouver": -7, "America/Los_Angeles": -8, "US/Pacific": -8} {
		zone, found := Zone(name)
		if !found {
			t.Fatalf("%s is not found", name)
		}
		if _, offset := time.Date(2027, 1, 15, 12, 0, 0, 0, zone).Zone(); offset != hours*3600 {
			t.Errorf("%s is %d s from UTC, want %d hours", name, offset, hours)
		}
	}
}
