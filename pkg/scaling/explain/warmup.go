package explain

import (
	"fmt"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// heldByWarmUp explains a proposal that is Damped while some pods are warming up.
func heldByWarmUp(metric string, p *decision.Proposal) string {
	if p.AllWarming {
		return fmt.Sprintf("%s has samples only from pods that are warming up, so the count stays at %d", metric, p.Replicas)
	}
	side := "below"
	if p.Above {
		side = "above"
	}
	return fmt.Sprintf("%s is %s target in the pods that have warmed up, but the count stays at %d to wait for the others", metric, side, p.Replicas)
}

func warmingPods(d *decision.Decision) string {
	var most int32
	for i := range d.Proposals {
		most = max(most, d.Proposals[i].Warming)
	}
	if most == 0 {
		return ""
	}
	return fmt.Sprintf("the warm-up of %.0fs covers %s", d.Spec.WarmUp.Seconds(), plaintext.Count(most, "pod"))
}
