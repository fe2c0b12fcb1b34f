package decision

import (
	"fmt"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// keepDirection keeps the count where too few pods would shrink an overloaded target, or the surplus pods of a rollout
// would grow one that has room to spare. Replicas that someone else has just added are not kept.
func keepDirection(e *estimate) {
	raisedByOther := e.past != nil && e.in.Replicas > e.past.writes.wanted
	switch {
	case e.isAbove() && e.scalesDown() && !raisedByOther:
		e.keepInDoubt(e.in.Replicas)
	case e.isBelow() && e.Replicas > e.in.Replicas && e.size.inRollout():
		e.keep(hpav2.MetricDamped)
		e.Because = fmt.Sprintf("is below target only with the surplus pods of a rollout, so the count stays at %d", e.Replicas)
	}
}
