package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/pkg/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

func (o *options) checkFiles(cmd *cobra.Command, paths []string) (*Report, error) {
	// The kubeconfig has no say, so that the result is the same on every machine.
	namespace := cmp.Or(cmd.Flag("namespace").Value.String(), metav1.NamespaceDefault)
	set, err := manifest.Read(paths, namespace, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	// A pipe from a command that failed must not pass.
	if set.Objects == 0 && len(set.Unread) == 0 {
		return nil, errors.New("the input has no Kubernetes object")
	}
	applied := set.Apply()
	for _, replaced := range applied.Replaced {
		cli.Note(cmd.ErrOrStderr(), "Note: %s", replaced)
	}
	native, custom := o.declareKinds(set, applied)
	report := &Report{Findings: []Finding{}, Unchecked: set.Unread, hpas: len(set.HPAs)}
	for _, h := range set.HPAs {
		declared := native
		if h.Custom {
			declared = custom
		}
		report.Findings = append(report.Findings, examineManifest(cmd.Context(), h, declared, native, o.stock)...)
		// The workload may well be deployed apart, but its name may also be misspelt.
		if a := declared.autoscalers[h]; a != nil && a.workload == nil {
			ref := h.Stored.Spec.ScaleTargetRef
			cli.Note(cmd.ErrOrStderr(), "Note: %s/%s: the input has no pod template for %s %q of %q in that namespace, so only the HPA is checked",
				h.Namespace, h.Name, ref.Kind, ref.Name, ref.APIVersion)
		}
	}
	return report, nil
}

func (o *options) declareKinds(set *manifest.Set, applied *manifest.Applied) (native, custom *declared) {
	byKind := map[bool][]*manifest.HPA{}
	for _, h := range applied.HPAs {
		byKind[h.Custom] = append(byKind[h.Custom], h)
	}
	config := &o.manager.Config
	return declare(byKind[false], set.ScaledObjects, applied, config, o.stock), declare(byKind[true], nil, applied, config, o.stock)
}

// manifestExam is one HPA of the input.
type manifestExam struct {
	*manifest.HPA
	// underStock is set if stock is assumed to serve and run the HPA.
	underStock bool
	findings   []Finding
}

func (e *manifestExam) add(code Code, file, message, fix string) {
	e.findings = append(e.findings, subject{custom: e.Custom, namespace: e.Namespace, name: e.Name}.finding(code, file+": "+message, fix))
}

func examineManifest(ctx context.Context, h *manifest.HPA, declared, native *declared, cluster *stock.Cluster) []Finding {
	e := &manifestExam{HPA: h, underStock: cluster.Assumed() && !h.Custom}
	e.admission(cluster)
	a := declared.autoscalers[h]
	if a == nil {
		return e.findings
	}
	if incumbent := native.hpaOf(a.settings.Claim.Target); h.Custom && incumbent != "" {
		e.add(DryRun, h.File, dryRun(incumbent), "to let it take over, remove the native HPA")
	}
	in := declared.observe(ctx, a)
	if in.Ambiguity != "" {
		e.add(AmbiguousSelector, h.File, in.Ambiguity, oneHPAEach+e.orOwnedOnly())
	}
	if w := a.workload; w != nil {
		e.missingRequests(in, w)
		e.unownedPods(in, w)
		e.replicasSet(w)
	}
	return e.findings
}

// admission finds what the API server would refuse, warn of or drop, and what its controller would ignore.
func (e *manifestExam) admission(cluster *stock.Cluster) {
	ignore := func(lack stock.Lack) { e.add(NotInForce, e.File, lack.Message, lack.Fix) }
	for _, problem := range e.Errors {
		if key := ownAnnotation.FindStringSubmatch(problem); key != nil && e.underStock {
			ignore(cluster.IgnoredAnnotation(key[1]))
		} else {
			e.add(InvalidManifest, e.File, problem, "correct the manifest, which the API server would refuse; for its fields: kubectl explain hpa --recursive")
		}
	}
	for _, warning := range e.Warnings {
		e.add(APIWarning, e.File, warning, "change or remove the field that the warning names")
	}
	if e.Stored == nil {
		return
	}
	admission := cluster.Admit(e.Stored)
	for _, lack := range admission.Refused {
		e.add(InvalidManifest, e.File, lack.Message, lack.Fix)
	}
	for _, lack := range admission.Ignored {
		ignore(lack)
	}
}

// ownAnnotation matches an error about the value of one of kube-hpa's annotations.
var ownAnnotation = regexp.MustCompile(`^metadata\.annotations\[(` + regexp.QuoteMeta(annotations.Prefix) + `[^\]]+)\]`)

func (e *manifestExam) orOwnedOnly() string {
	if e.underStock {
		return ""
	}
	return " or, with kube-hpa's manager, count only owned pods with the annotation " + annotations.SelectionStrategy + ": OwnerReferences"
}

func (e *manifestExam) missingRequests(in *decision.Input, target *manifest.Workload) {
	d := decision.Decide(in, nil)
	for _, p := range withoutRequests(in) {
		fix := fmt.Sprintf("set resources.requests.%s in that template", in.Spec.Metrics[p.Index].Name)
		if !missesRequest(in, ownedPods(in), p.Index) {
			fix += ", or give it labels that " + target.String() + " does not select"
		}
		e.add(MissingRequest, e.File, explain.Problem(d, p), fix)
	}
}

func (e *manifestExam) unownedPods(in *decision.Input, target *manifest.Workload) {
	var others []string
	for _, name := range countedUnowned(in) {
		if workload, isTemplate := strings.CutPrefix(name, templateOf); isTemplate {
			others = append(others, "the pods of "+workload)
		} else {
			others = append(others, "the pod "+name)
		}
	}
	if len(others) > 0 {
		e.add(UnownedPods, target.File, fmt.Sprintf("the selector of %s also matches %s, which its metrics then count", target, some(others)),
			"give those pods other labels"+e.orOwnedOnly())
	}
}

func (e *manifestExam) replicasSet(target *manifest.Workload) {
	if target.Replicas != nil {
		e.add(ReplicasSet, target.File,
			fmt.Sprintf("%s sets spec.replicas, so each apply takes it back to %s, whatever its HPA has chosen", target, cli.Count(*target.Replicas, "replica")),
			"remove spec.replicas from the manifest; if it was applied before, remove it first with kubectl apply edit-last-applied, or the next apply sets 1")
	}
}
