package check

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// noReplicas matches the API server's answer for the scale of a custom object that has no count.
var noReplicas = regexp.MustCompile(`the spec replicas field "\.?([^"]+)" does not exist`)

func (e *exam) targetUnavailable(ctx context.Context) []Finding {
	if e.d.Obstacle != hpav2.ReasonTargetUnavailable {
		return nil
	}
	return e.one(TargetUnavailable, "the target's scale cannot be read: "+e.d.Detail, e.targetFix(ctx, e.d.Detail))
}

// targetFix takes the error of this user, or of the controller.
func (e *exam) targetFix(ctx context.Context, problem string) string {
	ref := e.Spec.ScaleTargetRef
	target := fmt.Sprintf("%s %q of %q", ref.Kind, ref.Name, ref.APIVersion)
	orCorrect := ", or correct spec.scaleTargetRef: " + e.kubectl("edit", e.hpa())
	switch field := noReplicas.FindStringSubmatch(problem); {
	case refusedByRBAC(problem):
		return "grant the HPA controller's account get and update on the scale subresource of " + ref.Kind
	case e.Target.Scale != nil:
		return "the target can be read now, so this should end with the controller's next sync; if not, see its events: " + e.kubectl("events", "--for", e.hpa())
	case field != nil:
		return fmt.Sprintf("%s exists, but has no count to scale from; set its %s, or give that field a default in the CRD", target, field[1])
	case strings.Contains(problem, "no matches for kind"):
		return fmt.Sprintf("install the CRD of %s of %q%s", ref.Kind, ref.APIVersion, orCorrect)
	case e.TargetExists(ctx):
		return target + " exists; give its kind a working scale subresource" + orCorrect
	case strings.Contains(problem, "not found"):
		return "create " + target + orCorrect
	default:
		return "make sure that " + target + " exists and has a scale subresource" + orCorrect
	}
}

const selectorFix = "set labelSelectorPath in the target's CRD and have its operator fill that field, or use an Object or External metric with an AverageValue target"

func (e *exam) invalidSelector() []Finding {
	if e.d.Obstacle != hpav2.ReasonInvalidSelector {
		return nil
	}
	return e.one(InvalidSelector, e.d.Detail, selectorFix)
}

func (e *exam) atZero(ctx context.Context) []Finding {
	if e.d.Obstacle != hpav2.ReasonScalingDisabled || e.OwnedByKEDA() || e.parkedByFlagger(ctx) {
		return nil
	}
	fix := "if it should run: " + e.kubectl("scale", e.target(), fmt.Sprint("--replicas=", max(1, e.d.Spec.Min)))
	if owners := e.Target.Scale.Owners; len(owners) > 0 && owners[0].Controller {
		fix = fmt.Sprintf("if it should run, start it through %s %q, which owns it and may have stopped it on purpose", owners[0].Kind().Kind, owners[0].Name)
	}
	return e.one(StuckAtZero, "the target has 0 replicas, and no load will make this HPA wake it, since the HPA did not put it there", fix)
}

// parkedByFlagger recognizes a canary between two releases. Flagger leaves no mark on it, but owns the copy that serves meanwhile.
func (e *exam) parkedByFlagger(ctx context.Context) bool {
	primary := e.Sibling(ctx, e.Target.Scale.Name+"-primary")
	return primary != nil && slices.ContainsFunc(primary.Owners, func(owner observe.Ref) bool { return owner.Kind().Group == "flagger.app" })
}
