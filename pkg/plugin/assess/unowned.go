package assess

import (
	"context"
	"fmt"
	"slices"
	"strings"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// orCountOwnedOnly ends a fix with the command that gives this HPA and the others OwnerReferences, unless stock would ignore that.
// An annotation cannot override the field.
func (e *Assessment) orCountOwnedOnly(others ...live.Neighbor) string {
	if e.Runner == live.Stock {
		return ""
	}
	const or = " or, with kube-hpa's manager, count only owned pods: "
	hpas := []string{e.hpa()}
	hasField := e.Spec.SelectionStrategy != nil
	for _, other := range others {
		hpas = append(hpas, e.sibling(other.Name))
		hasField = hasField || other.Spec.SelectionStrategy != nil
	}
	slices.Sort(hpas[1:])
	if hasField {
		return or + e.patch(`{"spec":{"selectionStrategy":"OwnerReferences"}}`, hpas...)
	}
	return or + e.annotate(annotations.SelectionStrategy+"="+string(hpav2.OwnerReferences), hpas...)
}

// countedUnowned returns the names of the pods that count although the target does not own them.
func countedUnowned(in *decision.Input) (names []string) {
	for _, pod := range in.Pods {
		if pod.Ownership == decision.NotOwned && pod.Counts(in.Spec.Strategy) {
			names = append(names, pod.Name)
		}
	}
	return names
}

func (e *Assessment) unownedPods(ctx context.Context) []Finding {
	names := countedUnowned(e.Input)
	if len(names) == 0 || e.Incomplete {
		return nil
	}
	owned := recommend(e.InputUnder(ctx, hpav2.OwnerReferences))
	return e.one(UnownedPods,
		fmt.Sprintf("it counts %s that its target does not own (%s); LabelSelector gives %s, and OwnerReferences gives %s",
			cli.Count(len(names), "pod"), some(names), countOf(e.d), countOf(owned)),
		"give those pods other labels"+e.orCountOwnedOnly())
}

func countOf(d *decision.Decision) string {
	if answerOf(d).Problem != "" {
		return fmt.Sprintf("no count (%s)", d.Obstacle)
	}
	return cli.Count(d.Desired, "replica")
}

// some lists the first few names.
func some(names []string) string {
	const shown = 3
	slices.Sort(names)
	if len(names) > shown {
		names = append(names[:shown], "...")
	}
	return strings.Join(names, ", ")
}

func (e *fileExam) unownedPods() {
	in, target := e.in, e.workload
	if target == nil {
		return
	}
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

func (e *fileExam) orOwnedOnly() string {
	if e.underStock() {
		return ""
	}
	return " or, with kube-hpa's manager, count only owned pods with the annotation " + annotations.SelectionStrategy + ": OwnerReferences"
}
