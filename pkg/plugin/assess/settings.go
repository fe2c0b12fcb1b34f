package assess

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
)

// warningLife is a little longer than the controller waits before it repeats a warning.
const warningLife = 6 * time.Minute

func (e *Assessment) notInForce(ctx context.Context) []Finding {
	if e.Runner == live.Stock {
		return e.ignoredByStock()
	}
	return e.ignoredByGate(ctx)
}

func (e *Assessment) ignoredByStock() []Finding {
	var keys, effects []string
	for _, setting := range annotations.IgnoredByStock(e.HorizontalPodAutoscaler, e.Input.Now) {
		keys = append(keys, setting.Key)
		effects = append(effects, fmt.Sprintf("it %s (%s)", setting.UnderStock, setting.Key))
	}
	// StockInCharge and DryRun say more.
	if len(keys) == 0 || e.Mode == served.On || e.Mode == served.DryRun {
		return nil
	}
	fix := "remove the setting, or install kube-hpa's chart; " + e.enable()
	switch {
	case e.Settings.Spec.Pause != nil && !e.stoppedByStock() && e.OwnedByKEDA():
		fix = "KEDA would undo an edit of this HPA; to hold the count, annotate its ScaledObject with autoscaling.keda.sh/paused=true"
	case e.Settings.Spec.Pause != nil && !e.stoppedByStock():
		fix = "to hold the count under this controller, give minReplicas and maxReplicas the same value: " + e.kubectl("edit", e.hpa())
	case e.OwnedByKEDA():
		fix = "remove the setting from the ScaledObject and the HPA, or install kube-hpa's chart and give the ScaledObject the label " + served.Label + "=true"
	}
	message := "the controller that writes the statuses of HPAs here is not kube-hpa's: " + strings.Join(effects, "; ")
	return []Finding{e.ignored("stock ignores", keys, message, fix)}
}

func (e *Assessment) ignored(cause string, keys []string, message, fix string) Finding {
	names := strings.ReplaceAll(strings.Join(keys, ", "), annotations.Prefix, "")
	f := e.finding(NotInForce, message, fix).because(cause + " " + names)
	f.Ignored = keys
	return f
}

func (e *Assessment) ignoredByGate(ctx context.Context) (findings []Finding) {
	for _, setting := range annotations.IgnoredByStock(e.HorizontalPodAutoscaler, e.Input.Now) {
		if report := e.gateReport(ctx, setting.Key); report != "" {
			const fix = "turn the gate on in the controller's --feature-gates, or remove the setting"
			findings = append(findings, e.ignored("a feature gate is off for", []string{setting.Key}, report, fix))
		}
	}
	return findings
}

// gateReport returns the evidence that the gate of a setting is off, or "".
func (e *Assessment) gateReport(ctx context.Context, key string) string {
	report := annotations.Find(key).GateReport()
	if report == "" || strings.Contains(strings.Join(e.reports(ctx), "; "), report) {
		return report
	}
	if key == annotations.SelectionStrategy && e.Spec.SelectionStrategy != nil && e.strategyInUse() != hpav2.OwnerReferences {
		return "spec.selectionStrategy is ignored, because the HPASelectionStrategy feature gate is off on the controller manager"
	}
	return ""
}

func (e *Assessment) strategyInUse() hpav2.SelectionStrategy {
	if d := e.Status.LastScaleDecision; d != nil && d.Pods != nil && d.ObservedGeneration == e.Generation {
		return d.Pods.Strategy
	}
	return e.Settings.Spec.Strategy
}

// reports returns what the controller says, or would say with the assumed gates, of the HPA's annotations.
func (e *Assessment) reports(ctx context.Context) []string {
	reports := slices.Clone(e.Settings.Spec.Problems)
	if d := e.Status.LastScaleDecision; d != nil {
		return append(reports, d.Message)
	}
	if e.Runner == live.KubeHPA {
		reports = append(reports, e.warnings(ctx, e.UID, "InvalidAnnotation", e.Input.Now.Add(-warningLife))...)
	}
	return reports
}

func (e *Assessment) badAnnotations(context.Context) (findings []Finding) {
	findings = e.badLabel()
	for _, problem := range e.Settings.Spec.Problems {
		if !slices.ContainsFunc(annotations.All, func(a annotations.Annotation) bool { return problem == a.GateReport() }) {
			findings = append(findings, e.finding(BadAnnotation, problem, "correct or remove the annotation: "+e.kubectl("edit", e.hpa())))
		}
	}
	return findings
}

func (e *Assessment) paused(context.Context) []Finding {
	pause := e.Settings.Spec.Pause
	if pause == nil || e.Runner == live.Stock {
		return nil
	}
	end := "with no end"
	if !pause.Until.IsZero() {
		end = "until " + pause.Until.Format(time.RFC3339)
	}
	return e.one(Paused, fmt.Sprintf("the annotation %s pauses it %s: kube-hpa writes no count, though stock ignores a pause", annotations.Paused, end),
		"to resume: "+e.annotate(annotations.Paused+"-", e.hpa()))
}
