package decision

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
)

// surging reports whether the target has more pods than it was asked for, as it does in a rollout.
func (in *Input) surging() bool { return in.Replicas > 0 && in.StatusReplicas > in.Replicas }

// awaited returns the pods that are not ready and will add capacity once they are. In a rollout, those beyond
// spec.replicas only replace others. The largest requests are the ones that count, since they damp most.
func (g *groups) awaited(in *Input) (t tally) {
	requests := g.starting
	if room := max(0, int(in.Replicas-g.measured.pods)); in.surging() && room < len(requests) {
		slices.SortFunc(requests, func(a, b exact.Int) int { return b.Cmp(a) })
		requests = requests[:room]
	}
	for _, request := range requests {
		t = t.plus(tally{pods: 1, requests: request})
	}
	return t
}

// revisions sums the measured pods of each controller.
type revisions map[types.UID]tally

// need returns the count at which the busiest revision would be on target, or 0 if none is above target beyond tolerance.
func (r revisions) need(in *Input, m *Metric) (replicas int32) {
	for _, t := range r {
		if !t.hasRatio(m) {
			continue
		}
		if ratio := t.ratio(m); ratio.CmpOne() > 0 && !in.Spec.tolerates(ratio) {
			replicas = max(replicas, ratio.Times(in.Replicas))
		}
	}
	return replicas
}
