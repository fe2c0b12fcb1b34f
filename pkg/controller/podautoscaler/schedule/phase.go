// Package schedule says when each HPA is due.
package schedule

import (
	"hash/fnv"
	"time"
)

// Phase returns a group's offset, which a scaling.Grid reduces to the period.
func Phase(group string) time.Duration {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(group))
	return time.Duration(hash.Sum64() >> 1)
}
