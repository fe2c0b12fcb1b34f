package report

import (
	"cmp"
	"sync"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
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
	stored *Stored
	// pending is noStatus unless a status is yet to be written. metrics are the specs of its current metrics.
	pending encodedStatus
	metrics []autoscalingv2.MetricSpec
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
func (w *Writer) NewRecord(hpa *Stored) *Record {
	return &Record{writer: w, stored: hpa, Ref: corev1.ObjectReference{
		APIVersion: hpav2.SchemeGroupVersion.String(), Kind: "HorizontalPodAutoscaler", Namespace: hpa.namespace, Name: hpa.name, UID: hpa.UID,
	}}
}

// Observe takes note of a version of the HPA, unless a newer one is known.
func (r *Record) Observe(hpa *Stored) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.observe(hpa)
}

func (r *Record) observe(hpa *Stored) {
	if r.stored != nil && !cache.Behind(hpa.resourceVersion, r.stored.resourceVersion) {
		r.stored = hpa
	}
}

// Close drops all that waits to be written for an HPA that is gone.
func (r *Record) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stored, r.pending = nil, noStatus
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
	return cmp.Or(r.pending, r.storedStatus()).decode()
}

// storedStatus is noStatus once the HPA is gone.
func (r *Record) storedStatus() encodedStatus {
	switch {
	case r.stored == nil:
		return noStatus
	case r.dropped == nil:
		return r.stored.status
	}
	s := r.stored.status.decode()
	if s.LastScaleDecision == nil {
		s.LastScaleDecision = r.dropped.LastScaleDecision
	}
	if s.RecentRescales == nil {
		s.RecentRescales = r.dropped.RecentRescales
	}
	return encodeStatus(s)
}

// next returns the object to write and the pending status in it, or nil if the stored status is the wanted one.
func (r *Record) next() (*hpav2.HorizontalPodAutoscaler, encodedStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending == noStatus || r.stored == nil || r.pending == r.storedStatus() {
		r.pending = noStatus
		return nil, noStatus
	}
	hpa := *r.stored
	hpa.status = r.pending
	return hpa.Decode(), r.pending
}

func (r *Record) wrote(encoded encodedStatus, result *hpav2.HorizontalPodAutoscaler) {
	sent, kept := encoded.decode(), &result.Status
	r.mu.Lock()
	defer r.mu.Unlock()
	r.observe(Encode(result))
	r.dropped, r.lastWarning = nil, time.Time{}
	if kept.LastScaleDecision == nil && sent.LastScaleDecision != nil || len(kept.RecentRescales) < len(sent.RecentRescales) {
		r.dropped = &explain.Status{LastScaleDecision: sent.LastScaleDecision, RecentRescales: sent.RecentRescales}
	}
	if r.pending == encoded {
		r.pending = noStatus
	}
}
