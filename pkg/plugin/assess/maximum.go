package assess

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// One sample is all the evidence. It justifies a maximum of mostGrowth times the present one, and none if it asks for over implausibleGrowth times.
const (
	mostGrowth        = 2
	implausibleGrowth = 10
)

func (e *Assessment) atMax(context.Context) []Finding {
	if !e.isSure() {
		return e.reportedAtMax()
	}
	d := e.d
	if d.Selected == nil || d.Current < d.Spec.Max || d.Selected.Replicas <= d.Spec.Max {
		return nil
	}
	at, name := "it is at its maximum of "+cli.Count(d.Spec.Max, "replica"), explain.MetricName(&d.Spec.Metrics[d.Selected.Index])
	asked, limit := int64(d.Selected.Replicas), int64(d.Spec.Max)
	if asked > implausibleGrowth*limit {
		value, target := explain.SelectedValue(d)
		return e.one(AtMaxReplicas, fmt.Sprintf("%s, and %s asks for over %d times as many: it is %s, for a target of %s", at, name, implausibleGrowth, value, target),
			"before you raise the maximum, make sure that the value is real and has the target's unit: "+e.plugin("why"))
	}
	patch := e.patch(fmt.Sprintf(`{"spec":{"maxReplicas":%d}}`, min(asked, mostGrowth*limit)), e.hpa())
	f := e.finding(AtMaxReplicas, at+", and "+explain.Recommendation(d), e.maxFix(patch))
	return []Finding{f.because(fmt.Sprintf("at its maximum, and asks for %d", asked))}
}

func (e *Assessment) reportedAtMax() []Finding {
	if e.Reported.AtMaximum == "" {
		return nil
	}
	return e.one(AtMaxReplicas, statusSays+e.Reported.AtMaximum, e.maxFix(e.kubectl("edit", e.hpa())))
}

// maxFix gives the command only where it would help, and would last.
func (e *Assessment) maxFix(command string) string {
	const allow = "if the metric is right, allow more"
	owner := metav1.GetControllerOf(e.HorizontalPodAutoscaler)
	switch {
	case e.has(PodsMissing):
		return "mend PodsMissing first, since a higher maximum would only add pods that do not come"
	case e.Settings.Spec.MaxSchedule() != "":
		return fmt.Sprintf("%s in the schedule %q of the annotation %s: %s", allow, e.Settings.Spec.MaxSchedule(), annotations.Schedules, e.kubectl("edit", e.hpa()))
	case owner != nil:
		return fmt.Sprintf("%s through %s %q, which writes this HPA and would undo an edit", allow, owner.Kind, owner.Name)
	default:
		return allow + ": " + command
	}
}
