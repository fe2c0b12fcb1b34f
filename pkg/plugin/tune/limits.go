package tune

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

// spareMinimum is as far as a higher minReplicas is lowered, since a second pod is there in case the first fails.
const spareMinimum = 2

var minReplicas = path{"spec", "minReplicas"}

// lowered is what a result would come to without the limits that hold it up. A replay cannot tell what else those are for.
type lowered struct {
	// MinReplicas is 0 if it stays.
	MinReplicas   int32   `json:"minReplicas,omitempty"`
	WithoutMemory bool    `json:"withoutMemory,omitempty"`
	After         figures `json:"after"`
}

func (l *lowered) String() string {
	var changes []string
	if l.MinReplicas > 0 {
		changes = append(changes, fmt.Sprint("lowering minReplicas to ", l.MinReplicas))
	}
	if l.WithoutMemory {
		changes = append(changes, "dropping the memory metric")
	}
	return strings.Join(changes, " and ")
}

// mainHolder returns what had the last word on the most replica-hours.
func mainHolder(o outcome) replay.Holder {
	hours := o.HeldUp()
	return slices.MaxFunc(slices.Sorted(maps.Keys(hours)), func(a, b replay.Holder) int { return cmp.Compare(hours[a], hours[b]) })
}

// lowerLimits returns nil if that saves little. One limit may hide the other, so it looks again after lowering one.
func (p *problem) lowerLimits(ctx context.Context, r *result) (*lowered, error) {
	l, edits, after := &lowered{}, r.edits, r.after
	minimum := ptr.Deref(p.today.Settings.HPASpec.MinReplicas, 1)
	for {
		hours := after.HeldUp()
		holds := func(h replay.Holder) bool { return hours[h]*3600 > clearCostShare*after.replicaSeconds }
		switch {
		case !l.WithoutMemory && holds(replay.Memory):
			l.WithoutMemory = true
		case l.MinReplicas == 0 && minimum > 1 && holds(replay.MinReplicas):
			l.MinReplicas = min(spareMinimum, minimum-1)
			edits = append(slices.Clip(edits), edit{minReplicas, strconv.Itoa(int(l.MinReplicas))})
		case leastCost.gainsClearly(after.tally, r.after.tally):
			l.After = figuresOf(after)
			return l, nil
		default:
			return nil, nil
		}
		scenario, err := p.scenario(edits)
		if err != nil {
			return nil, err
		}
		if l.WithoutMemory {
			scenario = scenario.WithoutMemory()
		}
		after, err = p.outcomeOf(ctx, scenario)
		if err != nil {
			return nil, err
		}
	}
}
