package assess

import (
	"context"
	"fmt"

	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
)

// dryRun gives both controllers' counts. In check, it is silent while they agree.
func (e *Assessment) dryRun(context.Context) []Finding {
	var ours, theirs int32
	var message, fix string
	switch nativeHPA := e.Settings.Spec.NativeHPA.Name; {
	case nativeHPA != "":
		ours, theirs = e.wouldSet(), e.d.Current
		message, fix = besideNative(nativeHPA), "to let it take over: "+e.kubectl("delete", customkind.NativeShortName+"/"+nativeHPA)
	case e.Mode == served.DryRun && e.Runner != live.KubeHPA && e.Target.Scale != nil && !e.Incomplete:
		ours, theirs = e.asWritten(), e.stocksCount()
		message, fix = "its label makes it a dry run", e.enable()
	default:
		return nil
	}
	if ours == theirs && e.assessor.View == Check {
		return nil
	}
	counts := fmt.Sprintf("stock wants %d, and kube-hpa %d", theirs, ours)
	return []Finding{e.finding(DryRun, message+": "+counts, fix).because(counts)}
}

// wouldSet prefers the stored decision, which knows the windows and the policies.
func (e *Assessment) wouldSet() int32 {
	switch stored := e.Status.LastScaleDecision; {
	case stored == nil || stored.ObservedGeneration != e.Generation || stored.CurrentReplicas != e.d.Current:
		return e.d.Desired
	case len(stored.Constraints) > 0:
		return stored.Constraints[len(stored.Constraints)-1].Replicas
	case stored.RecommendedReplicas != nil:
		return *stored.RecommendedReplicas
	default:
		return e.d.Current
	}
}

// asWritten recommends with the settings that stock ignores.
func (e *Assessment) asWritten() int32 {
	in := *e.Input
	in.Spec = e.AsWritten().Settings.Spec
	if !in.Spec.WritesCounts() || in.Readings == nil && in.NeedsMetrics() {
		return in.Replicas
	}
	return recommend(&in).Desired
}

// stocksCount asks stock about the same observation where it can. Its status may be a period old.
func (e *Assessment) stocksCount() int32 {
	if e.assessor.View == Top || e.PodsUnread || e.FromStatus.Load() > 0 {
		return e.Status.DesiredReplicas
	}
	controller := e.assessor.Stock.Get()
	defer e.assessor.Stock.Put(controller)
	answer, err := controller.Ask(e.Observation, e.Pods, e.Observation)
	e.err = err
	return answer.Replicas
}

func besideNative(nativeHPA string) string {
	return fmt.Sprintf("it writes no count while the native HPA %s has the same target", nativeHPA)
}

func (e *fileExam) dryRun() {
	if e.in == nil || !e.Custom {
		return
	}
	if native := e.native.hpaOf(e.settings.Claim.Target); native != "" {
		e.add(DryRun, e.File, besideNative(native), "to let it take over, remove the native HPA")
	}
}
