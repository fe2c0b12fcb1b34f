package faults

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEachRuleCatchesItsViolation(t *testing.T) {
	at := func(seconds int, kind eventKind, manager string, from, to int32) event {
		e := event{kind: kind, at: time.Unix(int64(seconds), 0), manager: manager, from: from, to: to}
		if kind == sampled || kind == attempted || kind == scaled {
			e.namespace = "test"
		}
		return e
	}
	safe := history{at(0, leased, "a", 0, 0), at(10, sampled, "a", 0, 12), at(11, sampled, "a", 0, 1)}
	unconditional := at(20, attempted, "a", 9, 5)
	unconditional.unconditional = true

	for _, tc := range []struct {
		broken string
		then   history
	}{
		{"", history{at(15, attempted, "a", 9, 5), at(15, scaled, "a", 9, 5), at(18, scaled, "a", 5, 2)}},
		{"only the lease holder", history{at(20, attempted, "b", 9, 5)}},
		{"only the lease holder", history{at(12, leased, "b", 0, 0), at(20, attempted, "a", 9, 5)}},
		{"only the lease holder", history{at(12, started, "a", 0, 0), at(20, attempted, "a", 9, 5)}},
		{"a write names the version", history{unconditional}},
		{"a count is within", history{at(20, attempted, "a", 9, 10)}},
		{"a write moves towards", history{at(20, scaled, "a", 5, 6)}},
		{"a scale-down waits", history{at(12, scaled, "a", 9, 5)}},
		{"a new leader or an outage", history{at(18, leased, "b", 0, 0), at(20, scaled, "b", 9, 5)}},
		{"a new leader or an outage", history{at(18, recovered, "", 0, 0), at(20, scaled, "a", 9, 5)}},
		{"a scale-down keeps", history{at(20, scaled, "a", 9, 4)}},
		{"a scale-down keeps", history{at(20, sampled, "a", 0, 1), at(20, scaled, "a", 9, 5), at(21, scaled, "a", 5, 2)}},
	} {
		got := slices.Concat(safe, tc.then).violations(0)
		if tc.broken == "" && len(got) > 0 || tc.broken != "" && (len(got) != 1 || !strings.HasPrefix(got[0], tc.broken)) {
			t.Errorf("after %v: got %q, want %q", tc.then, got, tc.broken)
		}
	}
}
