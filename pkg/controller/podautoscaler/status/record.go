package status

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/informer"
)

// Record is one HPA's status: what is stored, and what is yet to be.
type Record struct {
	// Ref is the object that the HPA's events are about.
	Ref corev1.ObjectReference
	// urgent is set from a change that cannot wait until its write begins.
	urgent atomic.Bool

	mu sync.Mutex
	// stored is the newest version that the informer or a write has shown, or nil once the HPA is gone.
	stored  *hpav2.HorizontalPodAutoscaler
	pending *Status
	// dropped is the decision that was last sent to a server that did not keep it. It counts as stored.
	dropped *hpav2.ScaleDecision
	// lastRoutine is when a change that could have waited was last queued, and lastWarning when a failure was last told.
	lastRoutine, lastWarning time.Time
}

// NewRecord returns the record of an HPA as the informer shows it.
func NewRecord(hpa *hpav2.HorizontalPodAutoscaler) *Record {
	return &Record{stored: hpa, Ref: corev1.ObjectReference{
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
	if r.stored != nil && !informer.Behind(hpa.ResourceVersion, r.stored.ResourceVersion) {
		r.stored = hpa
	}
}

// Close ends all writing for an HPA that is gone.
func (r *Record) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stored, r.pending = nil, nil
}

// Current returns the latest status, written or not, so that no sync builds on one that is behind its own.
func (r *Record) Current() *Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current()
}

func (r *Record) current() *Status {
	if r.pending != nil {
		return r.pending
	}
	return r.storedStatus()
}

func (r *Record) storedStatus() *Status {
	switch {
	case r.stored == nil:
		return &Status{}
	case r.dropped == nil || r.stored.Status.LastScaleDecision != nil:
		return &r.stored.Status
	default:
		s := r.stored.Status
		s.LastScaleDecision = r.dropped
		return &s
	}
}

// next returns the object to write and the pending status in it, or nil if the stored status is the wanted one.
func (r *Record) next() (*hpav2.HorizontalPodAutoscaler, *Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending == nil || r.stored == nil || same(r.pending, r.storedStatus()) {
		r.pending = nil
		return nil, nil
	}
	hpa := *r.stored
	hpa.Status = *r.pending
	// Encoding caches text inside quantities, so it must not be given shared ones.
	return hpa.DeepCopy(), r.pending
}

func (r *Record) wrote(sent *Status, result *hpav2.HorizontalPodAutoscaler) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.observe(result)
	r.dropped, r.lastWarning = nil, time.Time{}
	if result.Status.LastScaleDecision == nil {
		r.dropped = sent.LastScaleDecision
	}
	if r.pending == sent {
		r.pending = nil
	}
}

func (r *Record) shouldWarn() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.lastWarning) < reminderInterval {
		return false
	}
	r.lastWarning = time.Now()
	return true
}

// significant reports whether the change from a to b has to be written at once.
func significant(a, b *Status) bool {
	return a.CurrentReplicas != b.CurrentReplicas || a.DesiredReplicas != b.DesiredReplicas ||
		!ptr.Equal(a.ObservedGeneration, b.ObservedGeneration) || headlineOf(a.LastScaleDecision) != headlineOf(b.LastScaleDecision) ||
		!a.LastScaleTime.Equal(b.LastScaleTime) ||
		!slices.EqualFunc(a.Conditions, b.Conditions, func(x, y condition) bool {
			return x.Type == y.Type && x.Status == y.Status && x.Reason == y.Reason
		})
}

type headline struct {
	reason     hpav2.DecisionReason
	generation int64
}

func headlineOf(d *hpav2.ScaleDecision) headline {
	if d == nil {
		return headline{}
	}
	return headline{d.Reason, d.ObservedGeneration}
}
