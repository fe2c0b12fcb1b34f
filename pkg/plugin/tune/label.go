package tune

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

var label = edit{path{"metadata", "labels", served.Label}, `"` + string(served.On) + `"`}

func looksAhead(edits []edit) bool {
	return slices.ContainsFunc(edits, func(e edit) bool { return slices.Equal(e.path, lookAhead) })
}

// labelled adds the label to edits that need it. Stock would ignore looking ahead, and run the rest worse than today's HPA.
func (p *problem) labelled(edits []edit) []edit {
	if looksAhead(edits) && p.subject.NeedsLabel() {
		return append(slices.Clip(edits), label)
	}
	return edits
}

// addLookAhead adds that knob, or sets it aside if stock runs the HPA until it gets the label.
func (p *problem) addLookAhead(k knob) {
	s := p.subject
	optedOut := s.NeedsLabel() && cmp.Or(s.Mode, served.ModeOf(s.Stored.Labels)) == served.Off
	// The label would put a pause in force that stock ignores.
	wouldPause := p.today.Config.Settings(s.Stored, time.Now()).Spec.Pause != nil
	switch {
	case optedOut:
	case !s.UnderStock():
		p.knobs = append(p.knobs, k)
	case s.NeedsLabel() && !wouldPause:
		p.labelKnob = &k
	}
}

// advice is the result for the controller that runs the HPA today.
type advice struct {
	*result
	// withLabel is nil unless stock runs the HPA, and the label would be clearly better than that result.
	withLabel *result
}

func (p *problem) advise(ctx context.Context, progress *cli.Progress) (a advice, err error) {
	before, err := p.laterHalf(ctx, nil)
	if err != nil {
		return a, err
	}
	a.result, err = p.solve(ctx, before, (&search{problem: p, progress: progress}).run)
	if err != nil || p.labelKnob == nil {
		return a, err
	}
	s := &search{problem: p.withKnob(*p.labelKnob), progress: progress}
	s.decisionsPerMinute /= lookAheadCost
	a.withLabel, err = s.betterAhead(ctx, a.result, s.run)
	return a, err
}

// betterAhead returns a result that looks ahead and is clearly better than a plain one, or nil.
func (p *problem) betterAhead(ctx context.Context, plain *result, run strategy) (*result, error) {
	r, err := p.solve(ctx, plain.before, run)
	if err != nil || !looksAhead(r.edits) || !p.goal.gainsClearly(r.after.tally, plain.after.tally) {
		return nil, err
	}
	return r, nil
}
