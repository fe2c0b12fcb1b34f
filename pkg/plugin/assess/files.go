package assess

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// Files returns the findings of some manifests, and notes on what they leave unchecked. The HPAs of ScaledObjects count too.
func Files(ctx context.Context, set *manifest.Set, config *scaling.Config, cluster *stock.Cluster) (findings []Finding, hpas int, notes []string) {
	applied := set.Apply()
	all, byKind := slices.Clone(set.HPAs), map[bool][]*manifest.HPA{}
	for _, h := range applied.HPAs {
		byKind[h.Custom] = append(byKind[h.Custom], h)
	}
	written := sets.New[manifest.HPAKey]()
	for _, h := range set.HPAs {
		written.Insert(h.Key())
	}
	for _, h := range set.ScaledObjects {
		// The input may have KEDA's HPA too.
		if written.Has(h.Key()) {
			continue
		}
		if all = append(all, h); h.Stored != nil {
			byKind[false] = append(byKind[false], h)
		}
	}
	native, custom := declare(byKind[false], applied, config, cluster), declare(byKind[true], applied, config, cluster)
	notes = applied.Replaced
	for _, h := range all {
		e := &fileExam{HPA: h, set: set, applied: applied, cluster: cluster, native: native, custom: custom}
		e.examine(ctx)
		findings, notes = append(findings, e.findings...), append(notes, e.notes...)
	}
	return findings, len(all), notes
}

// fileExam is one HPA of the input.
type fileExam struct {
	*manifest.HPA
	set            *manifest.Set
	applied        *manifest.Applied
	cluster        *stock.Cluster
	native, custom *declared
	// declaredHPA is empty, and in is nil, if the HPA would be refused or replaced.
	declaredHPA
	in        *decision.Input
	admission stock.Admission

	findings []Finding
	notes    []string
}

func (e *fileExam) examine(ctx context.Context) {
	own := e.native
	if e.Custom {
		own = e.custom
	}
	if a := own.autoscalers[e.HPA]; a != nil {
		e.declaredHPA, e.in = *a, own.observe(ctx, a)
	}
	if e.Stored != nil {
		e.admission = e.cluster.Admit(e.Stored)
	}
	for _, kind := range kinds {
		if kind.inFile != nil {
			kind.inFile(e)
		}
	}
}

// underStock reports whether stock is assumed to serve and run the HPA.
func (e *fileExam) underStock() bool { return e.cluster.Assumed() && !e.Custom }

func (e *fileExam) add(code Code, file, message, fix string) {
	e.findings = append(e.findings, subject{custom: e.Custom, namespace: e.Namespace, name: e.Name}.finding(code, file+": "+message, fix))
}

// ownAnnotation matches an error about the value of one of kube-hpa's annotations, which stock does not check.
var ownAnnotation = regexp.MustCompile(`^metadata\.annotations\[(` + regexp.QuoteMeta(annotations.Prefix) + `[^\]]+)\]`)

func (e *fileExam) refusals() {
	for _, problem := range e.Errors {
		if !e.underStock() || !ownAnnotation.MatchString(problem) {
			e.add(InvalidManifest, e.File, problem, "correct the manifest, which the API server would refuse; for its fields: kubectl explain hpa --recursive")
		}
	}
	for _, lack := range e.admission.Refused {
		e.add(InvalidManifest, e.File, lack.Message, lack.Fix)
	}
}

func (e *fileExam) notInForce() {
	ignored := e.admission.Ignored
	for _, problem := range e.Errors {
		if key := ownAnnotation.FindStringSubmatch(problem); key != nil && e.underStock() {
			ignored = append(ignored, e.cluster.IgnoredAnnotation(key[1]))
		}
	}
	for _, lack := range ignored {
		e.add(NotInForce, e.File, lack.Message, lack.Fix)
	}
}

func (e *fileExam) warnings() {
	for _, warning := range e.Warnings {
		e.add(APIWarning, e.File, warning, "change or remove the field that the warning names")
	}
}

func (e *fileExam) replicasSet() {
	if target := e.workload; target != nil && target.Replicas != nil {
		e.add(ReplicasSet, target.File,
			fmt.Sprintf("%s sets spec.replicas, so each apply takes it back to %s, whatever its HPA has chosen", target, cli.Count(*target.Replicas, "replica")),
			"remove spec.replicas from the manifest; if it was applied before, remove it first with kubectl apply edit-last-applied, or the next apply sets 1")
	}
}
