package report

import (
	"cmp"
	"sync"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// versions holds one HPA as it is stored, and the status that it is to get.
type versions struct {
	client hpaclient.HorizontalPodAutoscalersGetter
	mu     sync.Mutex
	// stored is the newest version that the informer or the API server has shown.
	stored *Stored
	// pending is noStatus unless a status is yet to be written.
	pending encodedStatus
	// dropped is the last status that was sent to a server which did not keep all of it. What it dropped counts as stored.
	dropped *explain.Status
}

// informed takes an informer's event, unless a write has already shown a newer version.
// If the informer itself goes back, etcd was restored, and what was known is void.
func (v *versions) informed(before, after *Stored) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if after.behind(before) || !after.behind(v.stored) {
		v.stored = after
	}
}

// answered takes the API server's answer to a request that was made from base.
// That is the truth whatever its version, unless something newer has arrived meanwhile.
func (v *versions) answered(base *Stored, hpa *hpav2.HorizontalPodAutoscaler) {
	answer := Encode(hpa)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.stored == base || !answer.behind(v.stored) {
		v.stored = answer
	}
}

func (s *Stored) behind(other *Stored) bool {
	return cache.Behind(s.resourceVersion, other.resourceVersion)
}

// latest returns the latest status, written or not.
func (v *versions) latest() *explain.Status {
	v.mu.Lock()
	defer v.mu.Unlock()
	return cmp.Or(v.pending, v.storedStatus()).decode()
}

func (v *versions) storedStatus() encodedStatus {
	if v.dropped == nil {
		return v.stored.status
	}
	s := v.stored.status.decode()
	if s.LastScaleDecision == nil {
		s.LastScaleDecision = v.dropped.LastScaleDecision
	}
	if s.RecentRescales == nil {
		s.RecentRescales = v.dropped.RecentRescales
	}
	if s.RecentInterventions == nil {
		s.RecentInterventions = v.dropped.RecentInterventions
	}
	return encodeStatus(s)
}

// propose makes s the pending status. It returns the stored one, or noStatus if there is nothing to write.
func (v *versions) propose(s *explain.Status) encodedStatus {
	encoded := encodeStatus(s)
	v.mu.Lock()
	defer v.mu.Unlock()
	stored := v.storedStatus()
	// A pending status may be on its way, and must then be overwritten, even with the stored one.
	if v.pending == noStatus && encoded == stored {
		return noStatus
	}
	v.pending = encoded.sharingWith(v.stored.status)
	return stored
}

// next returns the version to write on and the status to write. That is noStatus if the stored status is the wanted one.
func (v *versions) next() (base *Stored, status encodedStatus) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.pending == v.storedStatus() {
		v.pending = noStatus
	}
	return v.stored, v.pending
}

// wrote takes note of a write that succeeded.
func (v *versions) wrote(base *Stored, status encodedStatus, result *hpav2.HorizontalPodAutoscaler) {
	v.answered(base, result)
	dropped := droppedFrom(status.decode(), &result.Status)
	v.mu.Lock()
	defer v.mu.Unlock()
	v.dropped = dropped
	if v.pending == status {
		v.pending = noStatus
	}
}

// droppedFrom returns the added fields of a status of which the server lost one, and otherwise nil.
// A server that loses only a part of a list's entry needs no care, since the next status copies the entries that it stored.
func droppedFrom(sent, kept *explain.Status) *explain.Status {
	lostDecision := kept.LastScaleDecision == nil && sent.LastScaleDecision != nil
	if !lostDecision && len(kept.RecentRescales) >= len(sent.RecentRescales) && len(kept.RecentInterventions) >= len(sent.RecentInterventions) {
		return nil
	}
	return &explain.Status{LastScaleDecision: sent.LastScaleDecision, RecentRescales: sent.RecentRescales, RecentInterventions: sent.RecentInterventions}
}
