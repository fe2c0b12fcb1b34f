package decision

import (
	"slices"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
)

// Algorithm is the rules of each stage of a decision.
type Algorithm struct {
	arithmetic arithmetic
	changes    []changeRule
	samples    []sampleRule
	proposal   []proposalRule
	windows    []windowRule
	limits     []limit
}

// Rule names one row of an Algorithm. Rows that serve one purpose share a name.
type Rule struct {
	Name string
	// Effect says how the rule departs from stock. It is empty if stock has it too, or if only a setting turns it on.
	Effect string
}

// changeRule notes in a copy of the history what has changed since the last sync. It changes no memory that the copy shares.
type changeRule struct {
	Rule
	apply func(*History, *Input)
}

// sampleRule reports whether it has added the pod to a group. A pod that no rule adds is measured.
type sampleRule struct {
	Rule
	apply func(*groups, *podSample) (added bool)
}

// proposalRule revises what one metric asks for.
type proposalRule struct {
	Rule
	apply func(*estimate)
}

// windowRule changes what the scale-down window holds.
type windowRule struct {
	Rule
	apply func(*draft, *window)
}

// limit returns the count that it allows in place of Desired.
type limit struct {
	kind   hpav2.ConstraintType
	allows func(*draft) Constraint
}

// Departures returns the rules that stock lacks, and that one observation can show.
func (a *Algorithm) Departures() (rules []Rule) {
	for _, r := range a.samples {
		rules = append(rules, r.Rule)
	}
	for _, r := range a.proposal {
		rules = append(rules, r.Rule)
	}
	return slices.DeleteFunc(rules, func(r Rule) bool { return r.Effect == "" })
}

// Without returns the algorithm without the rules of those names.
func (a *Algorithm) Without(names ...string) *Algorithm {
	return &Algorithm{
		arithmetic: a.arithmetic, limits: a.limits, changes: without(a.changes, names),
		samples: without(a.samples, names), proposal: without(a.proposal, names), windows: without(a.windows, names),
	}
}

func (r Rule) isOneOf(names []string) bool { return slices.Contains(names, r.Name) }

func without[R interface{ isOneOf([]string) bool }](rules []R, names []string) []R {
	return slices.DeleteFunc(slices.Clone(rules), func(r R) bool { return r.isOneOf(names) })
}

// arithmetic is the sums in which stock's results depend on floats, or on what it forgets.
type arithmetic interface {
	tolerates(*Spec, exact.Ratio) bool
	times(ratio exact.Ratio, pods int32) int32
	// percentLimit takes a negative percentage for a scale-down.
	percentLimit(start, percent exact.Int) exact.Int
	withChange([]change, change, *Spec) []change
}

type exactArithmetic struct{}

func (exactArithmetic) tolerates(s *Spec, ratio exact.Ratio) bool {
	return ratio.Near(s.Down.Tolerance, s.Up.Tolerance)
}

func (exactArithmetic) times(ratio exact.Ratio, pods int32) int32 { return ratio.Times(pods) }

func (exactArithmetic) percentLimit(start, percent exact.Int) exact.Int {
	hundred := exact.Of(100)
	if percent.Sign() > 0 {
		return start.Mul(hundred.Add(percent)).DivUp(hundred)
	}
	return start.Mul(hundred.Add(percent)).Div(hundred)
}

// withChange drops the changes that no policy can reach any more.
func (exactArithmetic) withChange(changes []change, c change, _ *Spec) []change {
	return append(slices.DeleteFunc(changes, func(old change) bool { return old.at <= c.at-longestPolicyPeriod }), c)
}
