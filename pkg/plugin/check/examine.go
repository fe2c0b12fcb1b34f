package check

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// exam is one observed HPA, with kube-hpa's recommendation for it.
type exam struct {
	subject
	*live.Observation
	d *decision.Decision
}

func examine(ctx context.Context, o *live.Observation, controller *stock.Controller, connection []string) ([]Finding, error) {
	e := &exam{subject{customkind.Is(o.HorizontalPodAutoscaler), o.Namespace, o.Name, connection}, o, recommend(o.Input)}
	if e.d.Obstacle == hpav2.ReasonInvalidSpec {
		return e.one(InvalidSpec, e.d.Detail, "correct it: "+e.kubectl("edit", e.hpa())), nil
	}
	findings := slices.Concat(e.badAnnotations(), e.paused(), e.dryRun(), e.ambiguous(), e.atZero(), e.missingRequests())
	if o.Incomplete {
		return append(findings, e.fromConditions(findings)...), nil
	}
	findings = slices.Concat(findings, e.targetUnavailable(), e.invalidSelector(), e.invalidMetrics(), e.atMax(), e.unownedPods(ctx))
	differs, err := e.countDiffers(controller)
	return append(findings, differs...), err
}

// recommend decides with nothing but the metrics and the bounds, which is all that one observation can show.
func recommend(observed *decision.Input) *decision.Decision {
	in, spec := *observed, *observed.Spec
	spec.HasBehavior = true
	spec.Fallback = decision.Fallback{}
	spec.Up = decision.Rules{Tolerance: spec.Up.Tolerance}
	spec.Down = decision.Rules{Tolerance: spec.Down.Tolerance}
	in.Spec = &spec
	return decision.Decide(&in, nil)
}

func (e *exam) one(code Code, message, fix string) []Finding {
	return []Finding{e.finding(code, message, fix)}
}

func (e *exam) annotate(change string, hpas ...string) string {
	return e.kubectl(slices.Concat([]string{"annotate", "--overwrite"}, hpas, []string{change})...)
}

// target is the HPA's target as kubectl names it.
func (e *exam) target() string {
	return e.Target.Scale.Kind.Resource.String() + "/" + e.Target.Scale.Name
}

func (e *exam) badAnnotations() (findings []Finding) {
	for _, problem := range e.Settings.Spec.Problems {
		findings = append(findings, e.finding(BadAnnotation, problem, "correct or remove the annotation: "+e.kubectl("edit", e.hpa())))
	}
	return findings
}

func (e *exam) paused() []Finding {
	pause := e.Settings.Spec.Pause
	if pause == nil {
		return nil
	}
	end := "with no end"
	if !pause.Until.IsZero() {
		end = "until " + pause.Until.Format(time.RFC3339)
	}
	return e.one(Paused, fmt.Sprintf("the annotation %s pauses it %s: kube-hpa writes no count, though stock ignores a pause", annotations.Paused, end),
		"to resume: "+e.annotate(annotations.Paused+"-", e.hpa()))
}

func (e *exam) dryRun() []Finding {
	incumbent := e.Settings.Spec.Incumbent.Name
	if incumbent == "" {
		return nil
	}
	return e.one(DryRun, dryRun(incumbent), "to let it take over: "+e.kubectl("delete", customkind.NativeShortName+"/"+incumbent))
}

func dryRun(incumbent string) string {
	return fmt.Sprintf("it writes no count while the native HPA %s has the same target", incumbent)
}

func (e *exam) targetUnavailable() []Finding {
	if e.d.Obstacle != hpav2.ReasonTargetUnavailable {
		return nil
	}
	return e.one(TargetUnavailable, "the target's scale cannot be read: "+e.d.Detail, e.targetFix())
}

func (e *exam) targetFix() string {
	ref := e.Spec.ScaleTargetRef
	return fmt.Sprintf("create %s %q of %q, which needs a scale subresource, or correct spec.scaleTargetRef: %s",
		ref.Kind, ref.Name, ref.APIVersion, e.kubectl("edit", e.hpa()))
}

const selectorFix = "set labelSelectorPath in the target's CRD and have its operator fill that field, or use an Object or External metric with an AverageValue target"

func (e *exam) invalidSelector() []Finding {
	if e.d.Obstacle != hpav2.ReasonInvalidSelector {
		return nil
	}
	return e.one(InvalidSelector, e.d.Detail, selectorFix)
}

func (e *exam) ambiguous() []Finding {
	if e.d.Obstacle != hpav2.ReasonAmbiguousSelector {
		return nil
	}
	for _, neighbor := range e.Neighbors {
		if neighbor.Settings.Claim.Target == e.Settings.Claim.Target && !neighbor.Settings.Claim.Paused {
			return e.one(AmbiguousSelector, e.d.Detail, "move all the metrics into one HPA, and delete the other: "+e.kubectl("edit", e.hpa(), e.sibling(neighbor.Name)))
		}
	}
	return e.one(AmbiguousSelector, e.d.Detail, "give each workload a selector of its own or, with kube-hpa's manager, count only owned pods: "+
		e.countOwnedOnly(e.Neighbors...))
}

// atZero leaves out the HPAs of KEDA, which takes an idle workload to zero itself, and wakes it.
func (e *exam) atZero() []Finding {
	isKEDA := func(owner metav1.OwnerReference) bool { return strings.HasPrefix(owner.APIVersion, "keda.sh/") }
	if e.d.Obstacle != hpav2.ReasonScalingDisabled || slices.ContainsFunc(e.OwnerReferences, isKEDA) {
		return nil
	}
	return e.one(StuckAtZero, "the target has 0 replicas, and no load will make this HPA wake it, since the HPA did not put it there",
		"if it should run: "+e.kubectl("scale", e.target(), fmt.Sprint("--replicas=", max(1, e.d.Spec.Min))))
}

func (e *exam) missingRequests() (findings []Finding) {
	for _, p := range withoutRequests(e.Input) {
		m := &e.d.Spec.Metrics[p.Index]
		fix := fmt.Sprintf("give every container a %s request: %s", m.Name, e.kubectl("edit", e.target()))
		owned := ownedPods(e.Input)
		mixed := len(owned) > 0 && len(owned) < len(e.Input.Pods)
		if mixed && !missesRequest(e.Input, owned, p.Index) {
			fix = "give the other pods a request or other labels or, with kube-hpa's manager, count only owned pods: " + e.countOwnedOnly()
		}
		findings = append(findings, e.finding(MissingRequest, explain.Problem(e.d, p), fix))
	}
	return findings
}

func ownedPods(in *decision.Input) []decision.Pod {
	return slices.DeleteFunc(slices.Clone(in.Pods), func(pod decision.Pod) bool { return pod.Ownership == decision.NotOwned })
}

func missesRequest(observed *decision.Input, pods []decision.Pod, metric int) bool {
	in := *observed
	in.Pods = pods
	return slices.ContainsFunc(withoutRequests(&in), func(p *decision.Proposal) bool { return p.Index == metric })
}

// withoutRequests returns the proposals that fail for a missing request. It ignores failed queries, so that a missing request shows even while there are no samples.
func withoutRequests(observed *decision.Input) []*decision.Proposal {
	in := *observed
	in.Readings = slices.Clone(in.Readings)
	for i := range in.Readings {
		in.Readings[i].Error = ""
	}
	return slices.DeleteFunc(decision.Decide(&in, nil).Invalid(), func(p *decision.Proposal) bool { return p.Reason != hpav2.MetricMissingRequest })
}

func (e *exam) invalidMetrics() (findings []Finding) {
	for _, p := range e.d.Invalid() {
		m := &e.d.Spec.Metrics[p.Index]
		// A target at zero has no pods to measure.
		if p.Reason != hpav2.MetricMissingRequest && (e.d.Current > 0 || p.Reason != hpav2.MetricNoPods) {
			findings = append(findings, e.finding(InvalidMetric, explain.Problem(e.d, p), e.metricFix(m, p)))
		}
	}
	return findings
}

func (e *exam) metricFix(m *decision.Metric, p *decision.Proposal) string {
	switch {
	case p.Reason == hpav2.MetricInvalidSpec:
		return fmt.Sprintf("correct spec.metrics[%d]: %s", p.Index, e.kubectl("edit", e.hpa()))
	case p.Reason == hpav2.MetricNoPods && e.Target.Selector == nil:
		return selectorFix
	case p.Reason == hpav2.MetricNoPods:
		return "find out why the target has no pods: " + e.kubectl("describe", e.target())
	case m.IsResource() && p.Reason == hpav2.MetricNoSamples:
		return "new pods need up to a minute; if it lasts, see which have a sample: " + e.kubectl("top", "pods", "--containers", "-l", e.Target.Scale.Selector)
	case m.IsResource():
		return "install or repair metrics-server: " + e.kubectl("get", "apiservice", "v1beta1.metrics.k8s.io")
	case m.Type == autoscalingv2.ExternalMetricSourceType:
		return "correct the metric's name and selector, or repair its adapter: " + e.kubectl("get", "apiservice", "v1beta1.external.metrics.k8s.io")
	default:
		return "correct the metric's name and selector, or repair its adapter: " + e.kubectl("get", "apiservice") + " | grep custom.metrics"
	}
}

func (e *exam) atMax() []Finding {
	d := e.d
	if d.Selected == nil || d.Current < d.Spec.Max || d.Selected.Replicas <= d.Spec.Max {
		return nil
	}
	return e.one(AtMaxReplicas, fmt.Sprintf("it is at its maximum of %s, and %s", cli.Count(d.Spec.Max, "replica"), explain.Recommendation(d)),
		"if the metric is right, allow more: "+e.patch(fmt.Sprintf(`{"spec":{"maxReplicas":%d}}`, d.Selected.Replicas), e.hpa()))
}
