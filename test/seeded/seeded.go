// Package seeded makes property tests repeatable.
package seeded

import (
	"flag"
	"strconv"
	"testing"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	_ "pgregory.net/rapid" // It declares the flags.
)

const checksFlag = "rapid.checks"

// Checks gives a package's property tests a fixed seed, and that many checks each.
// Call it from TestMain, so that -rapid.seed and -rapid.checks still override it.
func Checks(checks int) {
	utilruntime.Must(flag.Set("rapid.seed", "1"))
	utilruntime.Must(flag.Set("rapid.nofailfile", "true"))
	utilruntime.Must(flag.Set(checksFlag, strconv.Itoa(checks)))
}

// ChecksFor sets the number of checks for one test, which must not be parallel.
func ChecksFor(t *testing.T, checks int) {
	before := flag.Lookup(checksFlag).Value.String()
	t.Cleanup(func() { utilruntime.Must(flag.Set(checksFlag, before)) })
	utilruntime.Must(flag.Set(checksFlag, strconv.Itoa(checks)))
}
