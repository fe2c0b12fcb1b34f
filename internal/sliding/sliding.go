// Package sliding answers for the maximum or minimum of a series over any window that ends now.
//
// It uses a monotonic queue: a value is dropped once a later one matches or beats it, since it can never be the
// answer again. A steady series takes one entry, and none takes more than it has distinct values.
package sliding

import (
	"slices"
	"sort"
	"time"
)

// Max is a sliding maximum. Times are offsets from any fixed start. The zero value is empty.
type Max struct {
	// queue has rising times and strictly falling values.
	queue []entry
}

type entry struct {
	at    time.Duration
	value int32
}

// Add appends a value and forgets those that are keep or more older. A time before the latest counts as the latest.
func (m *Max) Add(at time.Duration, value int32, keep time.Duration) {
	if n := len(m.queue); n > 0 {
		at = max(at, m.queue[n-1].at)
	}
	end := sort.Search(len(m.queue), func(i int) bool { return m.queue[i].value <= value })
	m.queue = append(m.queue[min(m.firstAfter(at-keep), end):end], entry{at, value})
	if cap(m.queue) > 4*len(m.queue) {
		m.queue = slices.Clone(m.queue)
	}
}

func (m *Max) firstAfter(t time.Duration) int {
	return sort.Search(len(m.queue), func(i int) bool { return m.queue[i].at > t })
}

// After returns the highest value that was added after t, if there is one.
func (m *Max) After(t time.Duration) (value int32, found bool) {
	if i := m.firstAfter(t); i < len(m.queue) {
		return m.queue[i].value, true
	}
	return 0, false
}

// LastReached returns when a value of at least level was last added, if one is remembered.
func (m *Max) LastReached(level int32) (at time.Duration, found bool) {
	if i := sort.Search(len(m.queue), func(i int) bool { return m.queue[i].value < level }); i > 0 {
		return m.queue[i-1].at, true
	}
	return 0, false
}

// Min is a sliding minimum: a Max of the values' complements.
type Min struct{ complements Max }

// Add is as Max.Add.
func (m *Min) Add(at time.Duration, value int32, keep time.Duration) {
	m.complements.Add(at, ^value, keep)
}

// After returns the lowest value that was added after t, if there is one.
func (m *Min) After(t time.Duration) (value int32, found bool) {
	value, found = m.complements.After(t)
	return ^value, found
}

// LastReached returns when a value of at most level was last added, if one is remembered.
func (m *Min) LastReached(level int32) (at time.Duration, found bool) {
	return m.complements.LastReached(^level)
}
