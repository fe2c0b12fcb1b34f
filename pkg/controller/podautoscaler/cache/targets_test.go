package cache

import (
	"testing"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

func TestCacheIsUsedOnlyIfNothingContradictsIt(t *testing.T) {
	for name, c := range map[string]struct {
		learn   func(*LastSeen)
		allowed bool
	}{
		"nothing is known":             {func(*LastSeen) {}, true},
		"the cache has the last write": {func(s *LastSeen) { s.Saw("9", "20") }, true},
		"the cache lacks it":           {func(s *LastSeen) { s.Saw("20", "100") }, false},
		"a write got no answer":        {(*LastSeen).MayHaveWritten, false},
		"versions went back":           {func(s *LastSeen) { s.Saw("20", "3") }, false},
		"and a write followed":         {func(s *LastSeen) { s.Saw("20", "3"); s.Saw("3", "4") }, false},
	} {
		var seen LastSeen
		c.learn(&seen)
		if got := seen.allows(&observe.Scale{ResourceVersion: "20"}); got != c.allowed {
			t.Errorf("%s: allowed is %t", name, got)
		}
	}
}
