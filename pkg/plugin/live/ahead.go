package live

import (
	"context"
	"slices"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// listAhead starts the lists that the namespace's HPAs share, which an HPA would otherwise wait for one after the other.
// Their results and errors are remembered for whoever needs them.
func (n *Namespace) listAhead(ctx context.Context, withUsage bool) {
	if !n.whole {
		return
	}
	n.listsStarted.Do(func() {
		go func() { _, _ = n.podList(ctx, "") }()
		if slices.ContainsFunc(n.Autoscalers, countsReplicaSetPods) {
			go func() { _, _ = n.listOwners(ctx, observe.ReplicaSet.GroupKind) }()
		}
		if !withUsage || !slices.ContainsFunc(n.Autoscalers, func(a *Autoscaler) bool { return a.Settings.Spec.ReadsResources() }) {
			return
		}
		if n.sweep != nil {
			go func() { _, _ = n.clusterUsage(ctx) }()
		} else {
			go func() { _, _ = n.listUsage(ctx, "") }()
		}
	})
}

func countsReplicaSetPods(a *Autoscaler) bool {
	claim := &a.Settings.Claim
	return claim.CountsPods && observe.BuiltinKinds[claim.Target.Kind] == observe.Deployment
}
