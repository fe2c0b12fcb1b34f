package decision

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
)

// revisions sums the measured pods of each controller.
type revisions map[types.UID]tally

// followBusiestRevision keeps an idle canary from hiding an overload.
func followBusiestRevision(e *estimate) {
	if len(e.groups.revisions) == 0 || !e.Valid() {
		return
	}
	needed := e.groups.revisionsNeed(e.in.Spec, e.metric)
	if needed <= max(e.Replicas, e.in.Replicas) {
		return
	}
	e.ask(needed)
	e.byRevision, e.inDoubt = true, 0
	e.Because = "asks for " + plaintext.Count(needed, "replica") + " for the busiest revision of a rollout"
	if !e.Above {
		e.Because = "is below target on average, but above it in one revision of a rollout, and asks for " + plaintext.Count(needed, "replica")
	}
}

// revisionsNeed returns the count at which the busiest revision would be on target, or 0 if none is above target beyond tolerance.
// It is never more than the load of all the revisions together needs.
func (g *groups) revisionsNeed(spec *Spec, m *Metric) int32 {
	var busiest int32
	for _, revision := range g.revisions {
		if revision.exceeds(spec, m) {
			busiest = max(busiest, sharedWith(revision.ratio(m), g.serving(), g.awaitedCount()).Times(g.size.spec))
		}
	}
	return min(busiest, g.measured.ratio(m).Times(g.measured.pods))
}
