package decision

import "slices"

// NativeHPA is another controller's HPA that has the same target. The zero value is none.
type NativeHPA struct {
	// Name is empty once it is gone. Until then this HPA is a dry run: it decides and remembers, but writes no count.
	Name string
	// ScaledToZero is set if it took the target to zero, from where this HPA may then wake it.
	ScaledToZero bool
	// ScalesToo is set while the other controller may change the count, although this one writes it.
	ScalesToo bool
}

// followNativeHPA counts the native HPA's rescales as this one's own, so that no policy starts afresh at the takeover.
func followNativeHPA(h *History, in *Input) {
	w, now := &h.writes, in.Now.Sub(h.start)
	wasShared := w.shared
	w.shared = in.Spec.NativeHPA.Name != "" || in.Spec.NativeHPA.ScalesToo
	if !wasShared && !w.shared || in.Replicas == w.left || in.TargetUID != w.target {
		return
	}
	w.changes = in.Spec.Algorithm.arithmetic.withChange(slices.Clone(w.changes), change{at: now, delta: in.Replicas - w.left}, in.Spec)
	if in.Replicas < w.left {
		h.windows.loweredByNative, h.windows.raisedByNative = now, freshStart{}
	} else {
		h.windows.raisedByNative = freshStart{at: now, replicas: in.Replicas, origin: FromNativeHPA}
	}
}

// keepNativeRescale does not undo what the other controller has done, on samples that this one may not have seen.
func keepNativeRescale(d *draft, down *window) {
	if raised := d.past.windows.raisedByNative; raised.replicas > 0 && d.Spec.NativeHPA.Name == "" {
		down.starts = append(slices.Clip(down.starts), raised)
	}
	if lowered := d.past.windows.loweredByNative; lowered > 0 {
		since, _ := d.past.windows.highest.After(lowered)
		down.limit = min(down.limit, max(since, d.Current, d.Desired))
	}
}
