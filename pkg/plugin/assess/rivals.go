package assess

import (
	"context"
	"fmt"
	"slices"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
)

const oneHPAEach = "keep one HPA for each workload, and give each workload a selector of its own"

// rivals returns the neighbors that stop the HPA under its controller. Stock knows no pause.
func (e *Assessment) rivals() []live.Neighbor {
	return slices.DeleteFunc(slices.Clone(e.Neighbors), func(n live.Neighbor) bool {
		return n.Target.Scale == nil || n.Settings.Claim.Paused && e.Runner != live.Stock
	})
}

// stoppedByStock reports whether stock runs the HPA, and sees another that selects one of its pods, whatever their metrics and settings.
func (e *Assessment) stoppedByStock() bool {
	return e.Runner == live.Stock && len(e.Pods) > 0 && len(e.rivals()) > 0
}

func (e *Assessment) ambiguous(context.Context) []Finding {
	// A decision of kube-hpa's says so itself.
	if e.assessor.View == Why && e.Runner != live.Stock || e.d.Obstacle != hpav2.ReasonAmbiguousSelector && !e.stoppedByStock() {
		return nil
	}
	rivals, message := e.rivals(), e.d.Detail
	if e.d.Obstacle != hpav2.ReasonAmbiguousSelector {
		message = fmt.Sprintf("the HPA %s selects some of its pods too, and stock's controller then stops both, even if one is paused", rivals[0].Name)
	}
	i := slices.IndexFunc(rivals, func(n live.Neighbor) bool { return n.Settings.Claim.Target == e.Settings.Claim.Target })
	if i < 0 {
		return e.one(AmbiguousSelector, message, "give each workload a selector of its own"+e.orCountOwnedOnly(e.Neighbors...))
	}
	rival := rivals[i]
	fix := "move all the metrics into one HPA, and delete the other: " + e.kubectl("edit", e.hpa(), e.sibling(rival.Name))
	if e.Settings.Claim.Paused != rival.Settings.Claim.Paused {
		paused := e.hpa()
		if rival.Settings.Claim.Paused {
			paused = e.sibling(rival.Name)
		}
		fix = "keep one of the two, and try a new spec with kubectl hpa simulate; if the paused one is a trial: " + e.kubectl("delete", paused)
	}
	return []Finding{e.finding(AmbiguousSelector, message, fix).because("the HPA " + rival.Name + " has its target too")}
}

func (e *fileExam) ambiguous() {
	if e.in != nil && e.in.Ambiguity != "" {
		e.add(AmbiguousSelector, e.File, e.in.Ambiguity, oneHPAEach+e.orOwnedOnly())
	}
}
