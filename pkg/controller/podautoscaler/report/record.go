package report

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// Record is one HPA's status and events: what is stored, and what is yet to be.
type Record struct {
	// Ref is the object that the HPA's events are about.
	Ref    corev1.ObjectReference
	writer *Writer

	mu sync.Mutex
	// stored is the newest version that the informer or a write has shown, or nil once the HPA is gone.
	stored  *hpav2.HorizontalPodAutoscaler
	pending *explain.Status
	// dropped is the last status that was sent to a server which did not keep all of it. What it dropped counts as stored.
	dropped *explain.Status

	// job is set from when a write is queued until it has ended, and small says which pool it is in.
	job   *throttle.Job
	small bool
	// again is set if a status is to be written after the write that is under way, or after the delay of a retry.
	again    bool
	failures uint8
	retry    *time.Timer
	// lastRoutine is when a change that was not urgent was last queued, and lastWarning when a failure was last told.
	lastRoutine, lastWarning time.Time

	// outbox is nil until the first event.
	outbox *outbox
}

// NewRecord returns the record of an HPA as the informer shows it.
func (w *Writer) NewRecord(hpa *hpav2.HorizontalPodAutoscaler) *Record {
	return &Record{writer: w, stored: hpa, Ref: corev1.ObjectReference{
		APIVersion: hpav2.SchemeGroupVersion.String(), Kind: "HorizontalPodAutoscaler", Namespace: hpa.Namespace, Name: hpa.Name, UID: hpa.UID,
	}}
}

// Observe takes note of a version of the HPA, unless a newer one is known.
func (r *Record) Observe(hpa *hpav2.HorizontalPodAutoscaler) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.observe(hpa)
}

func (r *Record) observe(hpa *hpav2.HorizontalPodAutoscaler) {
	if r.stored != nil && !cache.Behind(hpa.ResourceVersion, r.stored.ResourceVersion) {
		r.stored = hpa
	}
}

// Close drops all that waits to be written for an HPA that is gone.
func (r *Record) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stored, r.pending = nil, nil
	if r.job != nil {
		r.job.Cancel()
	}
	if r.retry != nil {
		r.retry.Stop()
	}
	if r.outbox != nil {
		r.outbox.close()
	}
}

// Status returns the latest status, written or not, so that no sync builds on one that is older than its own.
func (r *Record) Status() *explain.Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending != nil {
		return r.pending
	}
	return r.storedStatus()
}

func (r *Record) storedStatus() *explain.Status {
	switch {
	case r.stored == nil:
		return &explain.Status{}
	case r.dropped == nil:
		return &r.stored.Status
	}
	s := r.stored.Status
	if s.LastScaleDecision == nil {
		s.LastScaleDecision = r.dropped.LastScaleDecision
	}
	if s.RecentRescales == nil {
		s.RecentRescales = r.dropped.RecentRescales
	}
	return &s
}

// next returns the object to write and the pending status in it, or nil if the stored status is the wanted one.
func (r *Record) next() (*hpav2.HorizontalPodAutoscaler, *explain.Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending == nil || r.stored == nil || explain.Same(r.pending, r.storedStatus()) {
		r.pending = nil
		return nil, nil
	}
	hpa := *r.stored
	hpa.Status = *r.pending
	// Encoding caches text inside quantities, so it must not be given shared ones.
	return hpa.DeepCopy(), r.pending
}

func (r *Record) wrote(sent *explain.Status, result *hpav2.HorizontalPodAutoscaler) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.observe(result)
	r.dropped, r.lastWarning = nil, time.Time{}
	if kept := &result.Status; kept.LastScaleDecision == nil && sent.LastScaleDecision != nil || len(kept.RecentRescales) < len(sent.RecentRescales) {
		r.dropped = &explain.Status{LastScaleDecision: sent.LastScaleDecision, RecentRescales: sent.RecentRescales}
	}
	if r.pending == sent {
		r.pending = nil
	}
}
