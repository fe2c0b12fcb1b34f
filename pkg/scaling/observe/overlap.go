package observe

import (
	"context"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// Claim says which target and which pods an HPA uses. It is immutable.
type Claim struct {
	HPA string
	// Ref is the target as the HPA spells it.
	Ref        *autoscalingv2.CrossVersionObjectReference
	Target     Key
	Strategy   hpav2.SelectionStrategy
	CountsPods bool
	// Min and Max are the bounds in force.
	Min, Max int32
	// Paused is set for an HPA that writes no count. It neither stops another HPA nor is stopped by one.
	Paused bool
}

// Rival is the claim of an HPA in the same namespace.
type Rival struct {
	*Claim
	// Found is the claim's target. Its Scale is nil if that is missing or has not been read.
	Found Target
}

// competesWith reports whether the claim, whose target is of that kind, can stop another.
func (c *Claim) competesWith(other *Claim, kind *Kind) bool {
	return c.HPA != other.HPA && !c.Paused && !other.Paused && kind.Spelled(c.Ref.Kind)
}

// accepts reports whether the count is out of the other's bounds, and this claim allows the bound that it goes to.
func (c *Claim) accepts(other *Claim, replicas int32) bool {
	return 0 < replicas && replicas < other.Min && other.Min <= c.Max || replicas > other.Max && other.Max >= c.Min
}

// hasPods reports whether the rival scales by pods at present. A target at zero has none, so it stops no other HPA.
// Its own HPA is still stopped by the others, and so cannot wake it into a conflict.
func (r Rival) hasPods() bool {
	return r.CountsPods && r.Found.Selector != nil && r.Found.Scale.Replicas > 0
}

// sameTarget returns the first by name of the other HPAs that have the claim's target, or "".
// While the count is out of the claim's bounds, only those that would undo the way back count.
func sameTarget(claim *Claim, target *Scale, rivals []Rival) string {
	first := ""
	for _, r := range rivals {
		if r.Target == claim.Target && r.competesWith(claim, target.Kind) && !r.accepts(claim, target.Replicas) && (first == "" || r.HPA < first) {
			first = r.HPA
		}
	}
	return first
}

// samePods returns the first by name of the HPAs on other targets that count one of the pods, or "".
func samePods(ctx context.Context, claim *Claim, counted []*Pod, rivals []Rival, w Walker) string {
	rivals = slices.DeleteFunc(rivals, func(r Rival) bool {
		return r.Target == claim.Target || !r.hasPods() || !r.competesWith(claim, r.Found.Scale.Kind)
	})
	if len(rivals) == 0 {
		return ""
	}
	slices.SortFunc(rivals, func(a, b Rival) int { return strings.Compare(a.HPA, b.HPA) })
	groups := byOwners(counted)
	for _, r := range rivals {
		selects := func(pod *Pod) bool { return r.Found.Selector.Matches(&pod.Labels) }
		for _, group := range groups {
			if slices.ContainsFunc(group, selects) &&
				(r.Strategy != hpav2.OwnerReferences || w.Owns(ctx, r.Found.Scale, group[0].Owners) == decision.Owned) {
				return r.HPA
			}
		}
	}
	return ""
}

// byOwners groups pods that have the same owners, so that one walk answers for all of them.
func byOwners(pods []*Pod) [][]*Pod {
	var groups [][]*Pod
	index := map[Ref]int{}
	for _, pod := range pods {
		var only Ref
		if len(pod.Owners) == 1 {
			only = pod.Owners[0]
		}
		i, found := index[only]
		switch {
		case len(pod.Owners) > 1:
			groups = append(groups, []*Pod{pod})
		case found:
			groups[i] = append(groups[i], pod)
		default:
			index[only] = len(groups)
			groups = append(groups, []*Pod{pod})
		}
	}
	return groups
}
