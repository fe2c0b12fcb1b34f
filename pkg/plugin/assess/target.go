package assess

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// noReplicas matches the API server's answer for the scale of a custom object that has no count.
var noReplicas = regexp.MustCompile(`the spec replicas field "\.?([^"]+)" does not exist`)

func (e *Assessment) targetUnavailable(ctx context.Context) []Finding {
	if e.d.Obstacle != hpav2.ReasonTargetUnavailable || e.Incomplete {
		return nil
	}
	return e.one(TargetUnavailable, "the target's scale cannot be read: "+e.d.Detail, e.targetFix(ctx, e.d.Detail))
}

// targetFix takes the error of this user, or of the controller.
func (e *Assessment) targetFix(ctx context.Context, problem string) string {
	ref := e.Spec.ScaleTargetRef
	target := fmt.Sprintf("%s %q of %q", ref.Kind, ref.Name, ref.APIVersion)
	orCorrect := ", or correct spec.scaleTargetRef: " + e.kubectl("edit", e.hpa())
	switch field := noReplicas.FindStringSubmatch(problem); {
	case live.CauseOf(problem) == live.RefusedByRBAC:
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

func (e *Assessment) invalidSelector(context.Context) []Finding {
	if e.d.Obstacle != hpav2.ReasonInvalidSelector || e.Incomplete {
		return nil
	}
	return e.one(InvalidSelector, e.d.Detail, selectorFix)
}

func (e *Assessment) atZero(ctx context.Context) []Finding {
	cause := "the HPA did not put it there"
	if e.Runner == live.Stock && !e.d.Spec.MeasuresAtZero() && e.d.Current == 0 && e.d.Desired > 0 {
		cause = "stock has the HPA, and its metrics need pods"
	} else if e.d.Obstacle != hpav2.ReasonScalingDisabled {
		return nil
	}
	if e.OwnedByKEDA() || e.parkedByFlagger(ctx) {
		return nil
	}
	fix := "if it should run: " + e.kubectl("scale", e.target(), fmt.Sprint("--replicas=", max(1, e.d.Spec.Min)))
	if owners := e.Target.Scale.Owners; len(owners) > 0 && owners[0].Controller {
		fix = fmt.Sprintf("if it should run, start it through %s %q, which owns it and may have stopped it on purpose", owners[0].Kind().Kind, owners[0].Name)
	}
	return e.one(StuckAtZero, "the target has 0 replicas, and no load will make this HPA wake it, since "+cause, fix)
}

// parkedByFlagger recognizes a canary between two releases. Flagger leaves no mark on it, but owns the copy that serves meanwhile.
func (e *Assessment) parkedByFlagger(ctx context.Context) bool {
	primary := e.Sibling(ctx, e.Target.Scale.Name+"-primary")
	return primary != nil && slices.ContainsFunc(primary.Owners, func(owner observe.Ref) bool { return owner.Kind().Group == "flagger.app" })
}

// targetUnavailable takes a workload beside the HPA that has none for its target, misnamed. Otherwise that may well be deployed apart.
func (e *fileExam) targetUnavailable() {
	if e.in == nil {
		return
	}
	ref, target := e.Stored.Spec.ScaleTargetRef, e.settings.Claim.Target
	named := fmt.Sprintf("%s %q of %q", ref.Kind, ref.Name, ref.APIVersion)
	if target.Kind.Kind == "daemonset" {
		e.add(TargetUnavailable, e.File, "its target is the "+named+", which has a pod on each node and no count", "remove the HPA, or make the workload a Deployment")
		return
	}
	if e.workload != nil {
		return
	}
	isMeant := func(w *manifest.Workload) bool {
		if w.File != e.File || w.Namespace != e.Namespace || w.Selector == nil || !e.applied.HasOwnPods(w) {
			return false
		}
		bothBuiltin := observe.BuiltinKinds[target.Kind] != nil && observe.BuiltinKinds[w.Key().Kind] != nil
		return (w.Name == ref.Name || bothBuiltin) && e.native.hpaOf(w.Key()) == "" && e.custom.hpaOf(w.Key()) == ""
	}
	if i := slices.IndexFunc(e.applied.Workloads, isMeant); i >= 0 {
		e.add(TargetUnavailable, e.File, fmt.Sprintf("its target is the %s, but the workload beside it is %s, which has no HPA", named, e.applied.Workloads[i]),
			"correct spec.scaleTargetRef or, if the target is deployed apart, check its manifest too")
		return
	}
	e.notes = append(e.notes, fmt.Sprintf("%s/%s: the input has no pod template for %s in that namespace, so only the HPA is checked", e.Namespace, e.Name, named))
}
