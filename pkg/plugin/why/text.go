package why

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/describe"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// shownPods is the most pods that are named in one row.
const shownPods = 5

var figures = describe.Figures(func(q *resource.Quantity) string {
	clamped := exact.Clamp(*q)
	return cli.Figure(clamped.AsApproximateFloat64(), q.Format == resource.BinarySI)
})

func (e *explanation) text() string {
	ref, spec := e.Spec.ScaleTargetRef, e.Settings.Spec
	name := e.Name
	if customkind.Is(e.HorizontalPodAutoscaler) {
		name += " (" + customkind.ShortName + ")"
	}
	text := cli.Table("",
		[]string{"HPA:", fmt.Sprintf("%s/%s, for %s/%s, with %d to %d replicas", e.Namespace, name, ref.Kind, ref.Name, spec.Min, spec.Max)},
		[]string{"Source:", e.source()},
	) + figures.Explain(e.shown, time.Now(), e.values(e.shown.Status.CurrentMetrics)) + e.pods()
	if !e.stored && e.Incomplete {
		text += e.status()
	}
	return text
}

func (e *explanation) source() string {
	switch {
	case e.stored:
		return "the decision that the controller stored"
	case e.Incomplete:
		return "decided now from what you may read, so the manager may decide otherwise"
	case e.held:
		return "decided now by kube-hpa's rules, with the hold that the HPA's conditions report"
	default:
		return "decided now by kube-hpa's rules"
	}
}

// values pairs each metric's target with its value in a status.
func (e *explanation) values(statuses []autoscalingv2.MetricStatus) []hpav2.RescaleMetric {
	values := make([]hpav2.RescaleMetric, len(e.Settings.Spec.Metrics))
	for i := range values {
		values[i].Target = explain.Target(&e.Settings.Spec.Metrics[i])
		if i < len(statuses) {
			values[i].Current = ptr.Deref(explain.CurrentValue(&statuses[i]), autoscalingv2.MetricValueStatus{})
		}
	}
	return values
}

// pods lists the pods as they are now, by how they count.
func (e *explanation) pods() string {
	strategy := e.Input.Spec.Strategy
	if selection := e.shown.Status.LastScaleDecision.Pods; selection != nil {
		strategy = selection.Strategy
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
	case slices.ContainsFunc(e.Input.Readings, lacksPod):
		return "Counted, without a sample"
	default:
		return "Counted"
	}
}

// status shows what the manager last reported, for a user who cannot observe all that it does.
func (e *explanation) status() string {
	rows := [][]string{{"Replicas:", fmt.Sprintf("%d current, %d desired", e.Status.CurrentReplicas, e.Status.DesiredReplicas)}}
	for i, m := range e.values(e.Status.CurrentMetrics) {
		value, target := figures.ValueAndTarget(&m)
		rows = append(rows, []string{explain.MetricName(&e.Settings.Spec.Metrics[i]) + ":", value + " of " + target})
	}
	for _, c := range e.Status.Conditions {
		rows = append(rows, []string{string(c.Type) + ":", fmt.Sprintf("%s, %s", c.Status, cmp.Or(c.Message, c.Reason))})
	}
	return "The manager's status:\n" + cli.Table("  ", rows...)
}
