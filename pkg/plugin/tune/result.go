package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/chart"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

// rescaleSlack keeps a choice that was just within the allowed rescales from being turned down for a few more.
const rescaleSlack = 1.25

// outcome is what an HPA did on the later half of the load.
type outcome struct {
	*replay.Run
	tally
	// whole has the earlier half too.
	whole *replay.Run
}

// result is the answer to a problem.
type result struct {
	// before is of today's HPA. So is after, if there are no edits.
	before, after outcome
	edits         []edit
	// keptBecause is set exactly when there are no edits.
	keptBecause string
	// firstFailed is set if the edits are the second choice, and says why.
	firstFailed string
}

// strategy returns the choices that a search has made on the earlier half.
type strategy func(ctx context.Context, before outcome) ([]*trial, error)

// solve makes its choice on the earlier half. The later half can only turn that down, so its figures are not the luckiest of many.
// If that is for being worse in some way, a more cautious second choice gets its turn.
func (p *problem) solve(ctx context.Context, before outcome, run strategy) (*result, error) {
	keep := func(because string) (*result, error) {
		return &result{before: before, after: before, keptBecause: because}, nil
	}
	if p.isFlat() {
		return keep("the earlier half of the load hardly changes, so it does not show how an HPA reacts")
	}
	choices, err := run(ctx, before)
	switch {
	case err != nil:
		return nil, err
	case len(choices) > 0:
	case p.goal == leastCost:
		return keep("nothing that was tried costs clearly less and serves the load as well")
	case p.needs.tally(before.whole.Between(p.edges[0], p.half())).overloaded < clearOverloadTime:
		return keep("it is hardly ever overloaded on the earlier half; to look for a cheaper one, add --least cost")
	default:
		return keep("nothing that was tried has clearly less overload for the same replica-hours")
	}

	var firstFailed string
	for _, choice := range choices {
		after, err := p.laterHalf(ctx, choice.edits)
		if err != nil {
			return nil, err
		}
		flaw := after.flaw(before.tally, rescaleSlack*before.allowedRescales())
		if flaw == "" && p.goal.gainsClearly(after.tally, before.tally) {
			return &result{before: before, after: after, edits: choice.edits, firstFailed: firstFailed}, nil
		}
		firstFailed = cmp.Or(firstFailed, "the best one for the earlier half "+cmp.Or(flaw, "is not clearly better")+" on the later half")
		if flaw == "" {
			break
		}
	}
	return keep(firstFailed)
}

// laterHalf replays the whole load, so that the HPA comes to the later half with its count and all that it has learned.
func (p *problem) laterHalf(ctx context.Context, edits []edit) (outcome, error) {
	scenario, err := p.scenario(edits)
	if err != nil {
		return outcome{}, err
	}
	return p.outcomeOf(ctx, scenario)
}

func (p *problem) outcomeOf(ctx context.Context, scenario *replay.Scenario) (outcome, error) {
	run, err := scenario.Run(ctx)
	if err != nil {
		return outcome{}, err
	}
	return outcome{run.From(p.half()), p.needs.tally(run.Between(p.half(), run.Load.Length())), run}, nil
}

// notesOn says what the user should know before applying a result, and what limits it.
func (p *problem) notesOn(r *result) []string {
	notes := slices.Concat(p.notes, simulate.Notes(r.after.whole))
	add := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	spec := r.after.Settings.Spec
	if r.firstFailed != "" {
		add("this is a more cautious second choice, because %s", r.firstFailed)
	}
	if p.length < 2*day {
		add("%s, so the result may not suit other times; two weeks are best", p.shortness())
	}
	if p.subject.Scenario.Settings.Spec.Pause != nil {
		add("the HPA is paused; it was replayed as if it were not, and keeps the annotation %s", annotations.Paused)
	}
	if owner := metav1.GetControllerOf(p.subject.Stored); owner != nil {
		add("%s %s owns the HPA and would undo a change to it; make the change there", owner.Kind, owner.Name)
	}
	var overloadedAtMaximum, atMinimum time.Duration
	for span := range r.after.Spans() {
		switch needed := p.needs.serving[r.after.FirstRow+span.Row]; {
		case span.Ready >= spec.Max && span.Ready < needed:
			overloadedAtMaximum += span.To - span.From
		case span.Replicas == spec.Min:
			atMinimum += span.To - span.From
		}
	}
	if overloadedAtMaximum > 0 {
		add("%s of the overload is at maxReplicas, which is not tuned; the peak needs %s",
			chart.Length(overloadedAtMaximum.Round(time.Second)), cli.Count(slices.Max(p.needs.serving[r.after.FirstRow:]), "pod"))
	}
	if p.goal == leastCost && spec.Min > 1 && atMinimum > r.after.length/2 {
		add("the count is at minReplicas for most of the time, which is not tuned")
	}
	for _, t := range p.targets {
		name, amount := simulate.FullName(t.metric.Metric), r.after.Metrics[t.index].Target.Float()
		switch {
		case amount*(1+spec.Up.Tolerance.Float()) >= t.full:
			add("it scales up only once %s is beyond what a pod can serve, which a pod that is held at its limit never shows; consider a lower target", name)
		case t.isTight(amount):
			add("the target for %s leaves little headroom, though a scale-up starts no later than today; use --capacity to keep more", name)
		}
	}
	if spec.LookAhead > 0 && p.today.Settings.Spec.LookAhead == 0 {
		add("looking ahead needs kube-hpa's controller, and some days to learn the load; stock ignores it, so without that controller tune with --stock")
	}
	return notes
}
