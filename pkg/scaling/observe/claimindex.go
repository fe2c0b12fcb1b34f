package observe

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// ClaimIndex knows which HPAs of one namespace point at which targets, and what those select.
// The zero value is empty. It has no lock.
type ClaimIndex struct {
	targets map[Key]*claimedTarget
	// byLabel files each target that has a selector under labels of which every matching pod has one.
	byLabel map[Label][]*claimedTarget
}

type claimedTarget struct {
	claims []*Claim
	// found is the target as it was last seen, and filedUnder its entries in byLabel.
	found      Target
	filedUnder Labels
}

// Empty reports whether there is no claim.
func (x ClaimIndex) Empty() bool { return len(x.targets) == 0 }

// Add registers a claim.
func (x *ClaimIndex) Add(claim *Claim) {
	if x.targets == nil {
		x.targets = map[Key]*claimedTarget{}
		x.byLabel = map[Label][]*claimedTarget{}
	}
	t := x.targets[claim.Target]
	if t == nil {
		t = &claimedTarget{}
		x.targets[claim.Target] = t
	}
	t.claims = append(t.claims, claim)
}

// Remove drops a claim that was added. A target is forgotten with its last claim.
func (x *ClaimIndex) Remove(claim *Claim) {
	t := x.targets[claim.Target]
	t.claims = slices.DeleteFunc(t.claims, func(other *Claim) bool { return other == claim })
	if len(t.claims) == 0 {
		x.refile(t, Target{})
		delete(x.targets, claim.Target)
	}
}

// Claims returns the claims on a target, and the target as it was last seen. The slice is valid until the next change.
func (x *ClaimIndex) Claims(key Key) ([]*Claim, Target) {
	if t := x.targets[key]; t != nil {
		return t.claims, t.found
	}
	return nil, Target{}
}

// SetScale records a target's scale, or with nil that the target is gone. It returns the scale with its selector,
// which is parsed only when it changes. A target without a claim is not recorded, and none is returned for it.
func (x *ClaimIndex) SetScale(key Key, scale *Scale) Target {
	t := x.targets[key]
	switch {
	case t == nil:
		return Target{}
	case scale == nil:
		x.refile(t, Target{})
	case t.found.Scale != nil && t.found.Scale.Selector == scale.Selector:
		t.found.Scale = scale
	default:
		x.refile(t, NewTarget(scale))
	}
	return t.found
}

func (x *ClaimIndex) refile(t *claimedTarget, found Target) {
	for _, label := range t.filedUnder {
		unfile(x.byLabel, label, t)
	}
	t.found, t.filedUnder = found, nil
	if found.Selector == nil {
		return
	}
	t.filedUnder = found.Selector.narrowest(func(label Label) int { return len(x.byLabel[label]) })
	for _, label := range t.filedUnder {
		x.byLabel[label] = append(x.byLabel[label], t)
	}
}

// Rivals returns the other HPAs' claims on the same target, and those whose selectors may match one of the pods.
func (x *ClaimIndex) Rivals(claim *Claim, pods []*Pod) (rivals []Rival) {
	labels, filed := distinctLabels(pods), 0
	for label := range labels {
		filed += len(x.byLabel[label])
	}
	added := make(sets.Set[*claimedTarget], filed)
	if filed > 1 {
		rivals = make([]Rival, 0, filed)
	}
	add := func(t *claimedTarget) {
		if t == nil || added.Has(t) {
			return
		}
		added.Insert(t)
		for _, other := range t.claims {
			if other.HPA != claim.HPA {
				rivals = append(rivals, Rival{Claim: other, Found: t.found})
			}
		}
	}
	add(x.targets[claim.Target])
	for label := range labels {
		for _, t := range x.byLabel[label] {
			add(t)
		}
	}
	return rivals
}

// distinctLabels returns the labels that the pods have, with anyLabel if there is a pod.
func distinctLabels(pods []*Pod) sets.Set[Label] {
	if len(pods) == 0 {
		return nil
	}
	seen := sets.New(anyLabel)
	for _, pod := range pods {
		seen.Insert(pod.Labels...)
	}
	return seen
}
