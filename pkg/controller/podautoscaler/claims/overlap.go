package claims

import (
	"context"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/ownership"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/pods"
)

// unreadPatience is how long a custom target that has not been read keeps the HPAs of its namespace waiting.
const unreadPatience = 5 * time.Second

// SameTarget returns the first by name of the other HPAs that have the claim's target, or "".
func (x *Index) SameTarget(claim *Claim) string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	rival := ""
	if _, c := x.find(claim.Target); c != nil {
		for _, other := range c.claims {
			if other.HPA != claim.HPA {
				rival = first(rival, other.HPA)
			}
		}
	}
	return rival
}

// SamePods returns the first by name of the other HPAs that count one of the pods, or "".
// It waits for the first read of each custom target in the namespace, since only its scale tells its selector.
func (x *Index) SamePods(ctx context.Context, claim *Claim, counted []*pods.Pod, walker ownership.Walker) string {
	if settled, since := x.settled(claim.Target.Namespace); settled != nil {
		select {
		case <-settled:
		case <-time.After(time.Until(since.Add(unreadPatience))):
		case <-ctx.Done():
		}
	}
	rival := ""
	for _, o := range x.overlaps(claim, counted) {
		if first(rival, o.HPA) != rival && (o.Strategy != hpav2.OwnerReferences || walker.Owns(ctx, o.owner, o.pod.Owners) == decision.Owned) {
			rival = o.HPA
		}
	}
	return rival
}

func (x *Index) settled(namespace string) (<-chan struct{}, time.Time) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if ns := x.namespaces[namespace]; ns != nil {
		return ns.settled, ns.lastUnread
	}
	return nil, time.Time{}
}

// overlap is a pod that another claim selects.
type overlap struct {
	*Claim
	owner ownership.Target
	pod   *pods.Pod
}

func (x *Index) overlaps(claim *Claim, counted []*pods.Pod) []overlap {
	x.mu.RLock()
	defer x.mu.RUnlock()
	ns, own := x.find(claim.Target)
	if ns == nil {
		return nil
	}
	var found []overlap
	check := func(pod *pods.Pod, candidates []*claimed) {
		for _, c := range candidates {
			if c == own || !c.selector.Matches(&pod.Labels) {
				continue
			}
			for _, other := range c.claims {
				if other.CountsPods && other.HPA != claim.HPA {
					found = append(found, overlap{other, c.owner, pod})
				}
			}
		}
	}
	unanchored := ns.byLabel[pods.Label{}]
	for _, pod := range counted {
		check(pod, unanchored)
		for _, label := range pod.Labels {
			check(pod, ns.byLabel[label])
		}
	}
	return found
}

// first returns the name that sorts first, where "" is no name.
func first(a, b string) string {
	if a == "" || b < a {
		return b
	}
	return a
}
