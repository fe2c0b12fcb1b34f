package schedule

import "time"

// editInterval is the least time between two syncs that edits cause.
const editInterval = time.Second

// Timing says when one HPA is next due: by its period, after an edit, or for a check.
// A check looks whether someone else has scaled the target, and becomes a sync only if so.
type Timing struct {
	// periodic is never zero. edit and check are zero unless they are wanted.
	periodic, edit, check time.Time
	// These are when an edit last caused a sync, and last canceled one.
	lastEdit, lastCancel time.Time
	// canceled is set while the last sync was canceled.
	canceled bool
}

// NewTiming returns the timing of an HPA that is first due at that time.
func NewTiming(due time.Time) Timing { return Timing{periodic: due} }

// Next returns when the HPA is next due.
func (t *Timing) Next() time.Time { return earliest(earliest(t.periodic, t.edit), t.check) }

// Edited makes a sync due at once, or soon if edits are frequent.
func (t *Timing) Edited(now time.Time) {
	t.edit = earliest(t.edit, latest(now, t.lastEdit.Add(editInterval)))
}

// HasEdit reports whether an edit waits for a sync.
func (t *Timing) HasEdit() bool { return !t.edit.IsZero() }

// DueAt brings the periodic sync forward to that time.
func (t *Timing) DueAt(at time.Time) { t.periodic = earliest(t.periodic, at) }

// MayCancel reports whether an edit may cancel the running sync, and takes note if so. That is allowed once in the
// interval and never twice in a row, so an HPA that is edited more often than its adapter answers still scales.
func (t *Timing) MayCancel(now time.Time, interval time.Duration) bool {
	if t.canceled || now.Before(t.lastCancel.Add(interval)) {
		return false
	}
	t.lastCancel = now
	return true
}

// CheckAt makes a check due at the given time.
func (t *Timing) CheckAt(at time.Time) { t.check = at }

// Begin takes note that the HPA has fallen due, and reports whether that is only for a check.
func (t *Timing) Begin(now time.Time) (onlyCheck bool) {
	edited := t.HasEdit()
	if edited {
		t.lastEdit = now
	}
	t.edit, t.check = time.Time{}, time.Time{}
	return !edited && now.Before(t.periodic)
}

// End takes note of a sync, whose successor is due at next, or at once if that has passed.
// It is not called for a check that found nothing.
func (t *Timing) End(now, next time.Time, canceled bool) {
	t.periodic = latest(now, next)
	t.canceled = canceled
	if t.HasEdit() {
		t.edit = latest(now, t.edit)
	}
}

// earliest takes a zero time for none.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
