package why

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/kubectl/describe"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// shownPods is the most pods that are named in one row.
const shownPods = 5

// text starts with what the cluster's controller did. Only a stored decision is that.
func (e *explanation) text() string {
	heading := []string{"HPA:", e.identity()}
	if !e.stored && (len(e.Status.Conditions) > 0 || e.Runner == live.Stock) {
		return e.status(heading) + e.findingsText() + e.reasoning() + e.background() + e.pods()
	}
	text := cli.Table("", heading, []string{"Source:", e.source()}) + e.findingsText()
	if e.shown.Status.LastScaleDecision != nil {
		text += cli.Figures.Explain(e.shown, time.Now(), e.values(e.shown.Status.CurrentMetrics))
	}
	return text + e.pods()
}

func (e *explanation) identity() string {
	label, ref := assess.HPAOf(e.HorizontalPodAutoscaler).Label(), e.Spec.ScaleTargetRef
	return fmt.Sprintf("%s, for %s/%s, with %d to %d replicas", label, ref.Kind, ref.Name, e.Settings.Spec.Min, e.Settings.Spec.Max)
}

const undecided = "the plugin could not read enough to decide for itself"

// source is for a stored decision, and for an HPA without a status.
func (e *explanation) source() string {
	const unsynced = "; no controller has acted on this HPA yet"
	switch {
	case e.stored:
		return "the decision that the controller stored"
	case e.shown.Status.LastScaleDecision == nil:
		return undecided + unsynced
	default:
		return e.method() + unsynced
	}
}

func (e *explanation) method() string {
	switch {
	case e.Incomplete:
		return "decided now by kube-hpa's rules, from what you may read"
	case e.held:
		return "decided now by kube-hpa's rules, with the hold that the HPA's conditions report"
	default:
		return "decided now by kube-hpa's rules"
	}
}

// findingsText stands apart, between blank lines.
func (e *explanation) findingsText() string {
	if len(e.findings) == 0 {
		return ""
	}
	text := "\n"
	for _, f := range e.findings {
		text += f.Text() + "\n"
	}
	return text
}

// reasoning gives the arithmetic that a status lacks. It has a count of its own only if that is not the controller's.
func (e *explanation) reasoning() string {
	d := e.shown.Status.LastScaleDecision
	if d == nil {
		return "No arithmetic: " + undecided + ".\n"
	}
	heading := "The same count, " + e.method()
	if !e.agrees(d) {
		heading = fmt.Sprintf("For comparison, and not applied: %s, %s; %s", d.Reason, describe.Move(d.CurrentReplicas, d.DesiredReplicas), e.method())
	}
	return heading + ":\n" + cli.Figures.Reasoning(e.shown, time.Now(), e.values(e.shown.Status.CurrentMetrics))
}

// background has what a stored decision comes with: the schedules in force, and what happened earlier.
func (e *explanation) background() string {
	if e.Runner != live.KubeHPA {
		return ""
	}
	return cli.Figures.Background(e.AsRun(), time.Now())
}

// agrees reports whether the controller came to the decision's count, and as far as can be told, in the same way.
func (e *explanation) agrees(d *hpav2.ScaleDecision) bool {
	differs := func(f assess.Finding) bool {
		return f.Severity == assess.Error && f.Code != assess.PodsMissing || f.Code == assess.CountDiffers
	}
	if slices.ContainsFunc(e.findings, differs) {
		return false
	}
	if failure := e.Reported.Stopped(); failure != nil {
		return d.DesiredReplicas == d.CurrentReplicas && d.Reason == failure.Reason
	}
	return d.RecommendedReplicas != nil && d.DesiredReplicas == e.Status.DesiredReplicas
}

// values pairs each metric's target with its value in a status.
func (e *explanation) values(statuses []autoscalingv2.MetricStatus) []hpav2.RescaleMetric {
	values := make([]hpav2.RescaleMetric, len(e.Settings.Spec.Metrics))
	for i := range values {
		values[i].Target = explain.Target(&e.Settings.Spec.Metrics[i])
		if i < len(statuses) {
			values[i].Current = ptr.Deref(live.ReportedValue(&statuses[i]), autoscalingv2.MetricValueStatus{})
		}
	}
	return values
}

// pods lists the pods as they are now, by how they count.
func (e *explanation) pods() string {
	strategy := e.Input.Spec.Strategy
	if d := e.shown.Status.LastScaleDecision; d != nil && d.Pods != nil {
		strategy = d.Pods.Strategy
	}
	if slices.ContainsFunc(e.findings, func(f assess.Finding) bool { return slices.Contains(f.Ignored, annotations.SelectionStrategy) }) {
		strategy = hpav2.LabelSelector
	}
	groups := map[string][]string{}
	for _, pod := range e.Input.Pods {
		role := e.roleOf(pod, strategy)
		groups[role] = append(groups[role], pod.Name)
	}
	if len(groups) == 0 {
		return ""
	}
	var rows [][]string
	for _, role := range slices.Sorted(maps.Keys(groups)) {
		names := slices.Sorted(slices.Values(groups[role]))
		list := strings.Join(names[:min(len(names), shownPods)], ", ")
		if len(names) > shownPods {
			list += fmt.Sprintf(" and %d more", len(names)-shownPods)
		}
		rows = append(rows, []string{role + ":", list})
	}
	return cli.Line("Pods that match "+e.Target.Scale.Selector+":") + "\n" + cli.Table("  ", rows...)
}

func (e *explanation) roleOf(pod decision.Pod, strategy hpav2.SelectionStrategy) string {
	lacksPod := func(r decision.Reading) bool {
		_, found := r.Samples[pod.Name]
		return r.Samples != nil && !found
	}
	warmsUp := func(m decision.Metric) bool {
		return m.PerPod() && pod.InWarmUp(e.Input.Spec, &m, decision.Sample{}, e.Input.Now)
	}
	switch counts := pod.Counts(strategy); {
	case pod.Finished:
		return "Left out, finished or terminating"
	case !counts && pod.Ownership == decision.Unknown:
		return "Owner unknown"
	case !counts:
		return "Left out, not owned"
	case pod.Ownership == decision.NotOwned:
		return "Counted, though not owned"
	case pod.Ready != corev1.ConditionTrue:
		return "Counted, not ready"
	case slices.ContainsFunc(e.Input.Spec.Metrics, warmsUp):
		return "Counted, warming up"
	case slices.ContainsFunc(e.Input.Readings, lacksPod):
		return "Counted, without a sample"
	default:
		return "Counted"
	}
}
