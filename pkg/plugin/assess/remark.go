package assess

import (
	"strings"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// Remark explains the row of a healthy HPA whose load, count and bounds do not seem to fit. It does not foretell the controller's next step.
func (e *Assessment) Remark() string {
	d, stored := e.d, e.Status.LastScaleDecision
	differs := d.FromMetrics() && d.Desired != d.Current
	calls := "the load calls for " + cli.Count(d.Desired, "replica")
	switch {
	case !e.isSure():
		return ""
	case d.Obstacle == hpav2.ReasonScalingDisabled:
		return "at zero until another tool wakes it"
	case d.Current < d.Spec.Min || d.Current > d.Spec.Max:
		return "not yet within its bounds"
	case d.Obstacle == hpav2.ReasonParked:
		return "parked by schedule " + cli.Line(d.Spec.MaxSchedule())
	case d.Obstacle == hpav2.ReasonInvalidMetrics:
		return "waiting for a metric's first value"
	case d.Spec.LookAhead > 0 && stored != nil && stored.Reason == hpav2.ReasonLookAhead:
		return "look-ahead expects a rise"
	case d.Spec.LookAhead > 0 && differs && d.Desired < d.Current:
		return calls + " now; look-ahead may keep more"
	case differs:
		return calls
	case d.FromMetrics() && d.Selected.Warming > 0:
		return cli.Count(d.Selected.Warming, "pod") + " warming up"
	case d.Spec.Scheduled != nil:
		return "bounds by schedule " + cli.Line(strings.Join(d.Spec.Scheduled.Names(), " and "))
	default:
		return ""
	}
}
