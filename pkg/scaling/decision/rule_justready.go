package decision

import "github.com/kube-hpa/kube-hpa/internal/plaintext"

// countJustReadyPods takes a ready pod whose CPU sample is from before to be as busy as the measured ones.
// Those are below target because it has taken its share, so without it a scale-down would remove most of a scale-up.
func countJustReadyPods(e *estimate) {
	g := &e.groups
	if g.justReady == 0 || !e.isBelow() || !e.scalesDown() {
		return
	}
	if needed := e.ratio.Times(g.measured.pods + g.justReady); needed > e.Replicas {
		e.keepInDoubt(needed)
		e.explainStay("to wait for a sample of " + plaintext.Count(g.justReady, "ready pod"))
	}
}
