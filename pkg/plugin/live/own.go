package live

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// CompleteNames completes the names of HPAs, for a command that takes no other part of a Choice.
func CompleteNames(connection genericclioptions.RESTClientGetter) cobra.CompletionFunc {
	return (&Choice{Connection: connection}).complete
}

// OwnPods returns the target's pods that have not finished.
func (o *Observation) OwnPods(ctx context.Context) []Pod {
	walker := observe.Walker{Owners: sources{Observation: o}, Namespace: o.Namespace}
	selected := slices.DeleteFunc(slices.Clone(o.Pods), func(pod Pod) bool { return pod.Finished })
	own := sets.New(walker.ReplicasAmong(ctx, o.Target.Scale, trimmed(selected))...)
	return slices.DeleteFunc(selected, func(pod Pod) bool { return !own.Has(pod.Pod) })
}

// StockCountsMore reports whether stock runs the HPA and ignores its strategy, so that it counts pods which Input leaves out.
func (o *Observation) StockCountsMore() bool {
	leftOut := func(pod decision.Pod) bool { return !pod.Finished && !pod.Counts(o.Input.Spec.Strategy) }
	return o.Runner == Stock && slices.ContainsFunc(o.Input.Pods, leftOut)
}
