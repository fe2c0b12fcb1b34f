package takeover

import (
	"hash/crc32"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/natives"
)

// Report says that the leader is at work, and lists the labelled HPAs for which it wants stock's help.
type Report struct {
	// For Unsure ones, the last decision lacked something, so stock may scale up.
	Unsure hashes `json:"unsure,omitempty"`
	// For Late ones, stock may write the status too.
	Late hashes `json:"late,omitempty"`
	// Blind ones could not be decided, so stock may have them if it can decide.
	Blind hashes `json:"blind,omitempty"`
	// Released ones have had no decision for their whole hold, or have nothing to hold, so stock may scale down.
	Released hashes `json:"released,omitempty"`
	// Crowded ones may leave out pods that stock counts.
	Crowded hashes `json:"crowded,omitempty"`
}

// hashes are those of UIDs, in order. They keep a report small enough for an annotation when thousands of HPAs are in it.
type hashes []uint32

func hashOf(uid types.UID) uint32 { return crc32.ChecksumIEEE([]byte(uid)) }

func (h hashes) has(uid types.UID) bool {
	_, found := slices.BinarySearch(h, hashOf(uid))
	return found
}

func (h *hashes) addIf(in bool, uid types.UID) {
	if in {
		*h = append(*h, hashOf(uid))
	}
}

// leave is what stock may do with one HPA.
type leave struct{ unsure, late, blind, released, crowded bool }

// isPlain reports whether stock's own window has all that there is to hold.
func (l leave) isPlain(hpa *natives.HPA) bool { return !hpa.AddsReplicas && !l.crowded }

func (r *Report) add(uid types.UID, l leave) {
	r.Unsure.addIf(l.unsure, uid)
	r.Late.addIf(l.late, uid)
	r.Blind.addIf(l.blind, uid)
	r.Released.addIf(l.released, uid)
	r.Crowded.addIf(l.crowded, uid)
}

func (r *Report) sort() {
	for _, list := range []hashes{r.Unsure, r.Late, r.Blind, r.Released, r.Crowded} {
		slices.Sort(list)
	}
}

func (r *Report) leaveFor(uid types.UID) leave {
	return leave{unsure: r.Unsure.has(uid), late: r.Late.has(uid), blind: r.Blind.has(uid), released: r.Released.has(uid), crowded: r.Crowded.has(uid)}
}
