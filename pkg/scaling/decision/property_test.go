package decision

import (
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/test/seeded"
)

func TestConstraintsLeadToACountInRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in, history := drawSync(t, drawSpec(t))
		d := Decide(in, history)
		count := d.Current
		if d.Selected != nil {
			count = d.Selected.Replicas
		}
		for _, c := range d.Constraints {
			if c.Replicas == count {
				t.Errorf("the constraint %s changed nothing", c.Type)
			}
			count = c.Replicas
		}
		if count != d.Desired || d.Reason() == "" {
			t.Errorf("the constraints lead to %d, but the decision is %d for the reason %q", count, d.Desired, d.Reason())
		}
		if paused := d.Reason() == hpav2.ReasonScalingDisabled && d.Desired == 0; !paused && (d.Desired < in.Spec.Min || d.Desired > in.Spec.Max) {
			t.Errorf("%d is outside %d to %d", d.Desired, in.Spec.Min, in.Spec.Max)
		}
		if hold := d.RedundantHold; hold != nil {
			held := draft{Decision: new(*d), past: *history, now: in.Now}
			held.past.catchUp(in)
			held.Desired, held.Constraints = hold.Replicas, nil
			held.constrain()
			if held.Desired != d.Desired {
				t.Errorf("the hold %+v is not redundant: with it the count is %d, and without it %d", hold, held.Desired, d.Desired)
			}
		}
		for _, p := range d.Proposals {
			if p.Valid() && (p.Replicas < 0 || p.Replicas > d.Selected.Replicas || p.Replicas == d.Selected.Replicas && p.Index < d.Selected.Index) {
				t.Errorf("metric %d proposes %d, and metric %d is selected with %d", p.Index, p.Replicas, d.Selected.Index, d.Selected.Replicas)
			}
		}
	})
}

func TestUnownedPodsNeverChangeACount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := drawSpec(t)
		spec.Strategy = hpav2.OwnerReferences
		in, history := drawSync(t, spec)
		alone := Decide(in, history)
		addPods(t, in, rapid.IntRange(1, 5).Draw(t, "unowned pods"), NotOwned)
		crowded := Decide(in, history)
		if alone.Desired != crowded.Desired || !slices.EqualFunc(alone.Proposals, crowded.Proposals, sameProposal) {
			t.Errorf("without unowned pods %d from %+v, with them %d from %+v", alone.Desired, alone.Proposals, crowded.Desired, crowded.Proposals)
		}
	})
}

func sameProposal(a, b Proposal) bool {
	return a.Reason == b.Reason && a.Replicas == b.Replicas && a.Value.Cmp(b.Value) == 0
}

func TestUnknownPodsOnlyDamp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := drawSpec(t)
		spec.Strategy, spec.Min, spec.Max = hpav2.OwnerReferences, 1, 100
		count := rapid.IntRange(1, 6).Draw(t, "pods")
		in := drawInput(t, spec, int32(count)+1, epoch)
		addPods(t, in, count, Owned)
		history := historyAt(in.Replicas)
		without := Decide(in, history)
		addPods(t, in, 1, Unknown)
		for i, p := range Decide(in, history).Proposals {
			before := without.Proposals[i]
			if before.Valid() && (!p.Valid() || p.Replicas < min(before.Replicas, in.Replicas) || !before.Above && p.Replicas > max(before.Replicas, in.Replicas)) {
				t.Errorf("an unknown pod turned %+v into %+v at %d replicas", before, p, in.Replicas)
			}
		}
	})
}

func TestOrderDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in, history := drawSync(t, drawSpec(t))
		shuffled, spec := *in, *in.Spec
		shuffled.Spec, shuffled.Pods = &spec, rapid.Permutation(in.Pods).Draw(t, "pods")
		spec.Metrics, shuffled.Readings = nil, nil
		for _, i := range rapid.Permutation([]int{0, 1, 2}[:len(in.Readings)]).Draw(t, "metrics") {
			spec.Metrics, shuffled.Readings = append(spec.Metrics, in.Spec.Metrics[i]), append(shuffled.Readings, in.Readings[i])
		}
		if before, after := Decide(in, history).Desired, Decide(&shuffled, history).Desired; before != after {
			t.Errorf("the count is %d in one order and %d in another", before, after)
		}
	})
}

func TestMoreLoadNeverGivesFewerReplicas(t *testing.T) {
	seeded.ChecksFor(t, 20000)
	rapid.Check(t, func(t *rapid.T) {
		in, history := drawSync(t, drawSpec(t))
		// As in stock, pods that are not known to be the target's own can ask for more replicas while they are below target,
		// and for no more within tolerance. So here a target at zero has no pods, and status.replicas has those found by label.
		if in.Replicas == 0 {
			in.Pods = nil
		}
		if in.Spec.Strategy == hpav2.LabelSelector {
			in.StatusReplicas = max(in.StatusReplicas, takeCensus(in.Pods, in.Spec).Counted)
		}
		// Without pods, a Value metric is valid only within tolerance, which ends a fallback and lets the window raise the count.
		hasPods := !new(takeCensus(in.Pods, in.Spec)).empty()
		if hasPods {
			in.Spec.Fallback = Fallback{Replicas: oneOf[int32](t, "fallback", 0, 0, 6)}
		}
		before := Decide(in, history)

		rise := drawAmount(t)
		rise = rise.Mul(exact.Of(rise.Sign()))
		for i := range in.Readings {
			r := &in.Readings[i]
			r.Value = r.Value.Add(rise)
			for _, name := range slices.Sorted(maps.Keys(r.Samples)) {
				if sample := r.Samples[name]; rapid.Bool().Draw(t, "rises") {
					sample.Value = sample.Value.Add(rise)
					r.Samples[name] = sample
				}
			}
		}
		after := Decide(in, history)
		for i, p := range after.Proposals {
			if p.Valid() && p.Replicas < before.Proposals[i].Replicas {
				t.Errorf("%s more lowered %+v to %+v", rise, before.Proposals[i], p)
			}
		}
		leftTolerance := !hasPods && len(after.Invalid()) > len(before.Invalid())
		if after.Desired < before.Desired && !leftTolerance {
			t.Errorf("%s more lowered the count from %s to %s", rise, summary(before), summary(after))
		}
	})
}

func TestHoldEndsAtItsUntil(t *testing.T) {
	holds := 0
	rapid.Check(t, func(t *rapid.T) {
		in, history := drawSync(t, drawSpec(t))
		// Pods that warm up would change the recommendation meanwhile.
		in.Spec.Defaults = &Defaults{}
		d := Decide(in, history)
		// A hold that restores a count lasts only if the count is written, which it is not here.
		if len(d.Constraints) == 0 || d.Constraints[0].Type != hpav2.ConstraintStabilization || d.Constraints[0].Replicas > max(d.Current, d.Selected.Replicas) {
			return
		}
		holds++
		hold := d.Constraints[0]
		heldAt := func(now time.Time) bool {
			in.Began, in.Now = now, now
			later := Decide(in, history)
			history.Advance(in, Result{Decision: later})
			return len(later.Constraints) > 0 && later.Constraints[0].Type == hold.Type && later.Constraints[0].Replicas == hold.Replicas
		}
		for now := in.Now; now.Before(hold.Until); now = now.Add(7 * time.Second) {
			if !heldAt(now) {
				t.Fatalf("the hold at %d ended at %s, before %s", hold.Replicas, now, hold.Until)
			}
		}
		if !heldAt(hold.Until.Add(-time.Nanosecond)) || heldAt(hold.Until) {
			t.Fatalf("the hold at %d does not end at %s", hold.Replicas, hold.Until)
		}
	})
	if holds < 100 {
		t.Errorf("only %d inputs had a hold", holds)
	}
}
