// Package assess says what state an HPA is in, in a cluster or in a file. The commands top, check and why only render that.
package assess

import (
	"context"
	"slices"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// Assessor has what the assessments of one command share.
type Assessor struct {
	View View
	// Stock is asked for its count, unless the View is Top.
	Stock *stock.Pool
	// Connection is the flags that lead a suggested command to the same cluster.
	Connection []string
}

// Assessment is the state of one observed HPA.
type Assessment struct {
	*live.Observation
	// Findings has the worst first.
	Findings []Finding

	subject
	assessor Assessor
	// d is what the metrics and the bounds ask for, and rescales is read only for Top.
	d        *decision.Decision
	rescales history
	err      error
}

// Assess looks for each kind of finding that the view shows. For Why, the observation needs metrics only if stock runs the HPA.
func (a Assessor) Assess(ctx context.Context, o *live.Observation) (*Assessment, error) {
	e := &Assessment{Observation: o, subject: subjectOf(o.HorizontalPodAutoscaler, a.Connection), assessor: a, d: recommend(o.Input)}
	if a.View == Top {
		e.readRescales(ctx)
	}
	for _, kind := range kinds {
		// An invalid spec has no metrics and no settings to find fault with.
		if kind.Views&a.View != 0 && kind.inCluster != nil && (e.d.Spec.Invalid == "" || kind.Code == InvalidSpec || kind.Code == ControllerStopped) {
			e.Findings = append(e.Findings, kind.inCluster(e, ctx)...)
		}
	}
	if a.View != Why && e.d.Spec.Invalid == "" {
		e.Findings = append(e.Findings, e.reportedFailures(ctx)...)
	}
	slices.SortStableFunc(e.Findings, func(a, b Finding) int { return a.Code.Rank() - b.Code.Rank() })
	return e, e.err
}

// recommend decides with nothing but the metrics and the bounds, which is all that one observation can show.
func recommend(observed *decision.Input) *decision.Decision {
	in, spec := *observed, *observed.Spec
	spec.HasBehavior = true
	spec.Fallback = decision.Fallback{}
	spec.Up = decision.Rules{Tolerance: spec.Up.Tolerance}
	spec.Down = decision.Rules{Tolerance: spec.Down.Tolerance}
	in.Spec = &spec
	return decision.Decide(&in, nil)
}

// isSure reports whether d is what the HPA's controller would make of the metrics.
func (e *Assessment) isSure() bool { return !e.Incomplete && !e.StockCountsMore() }

func (e *Assessment) has(code Code) bool {
	return slices.ContainsFunc(e.Findings, func(f Finding) bool { return f.Code == code })
}

func (e *Assessment) one(code Code, message, fix string) []Finding {
	return []Finding{e.finding(code, message, fix)}
}

// mark returns a finding that is no more than its cause, or none if that is empty.
func (e *Assessment) mark(code Code, cause string) []Finding {
	if cause == "" {
		return nil
	}
	f := e.finding(code, cause, "")
	f.Cause = f.Message
	return []Finding{f}
}

func (e *Assessment) invalidSpec(context.Context) []Finding {
	if e.d.Spec.Invalid == "" {
		return nil
	}
	return e.one(InvalidSpec, e.d.Detail, "correct it: "+e.kubectl("edit", e.hpa()))
}

func (e *Assessment) unknown(context.Context) []Finding {
	if !e.Incomplete {
		return nil
	}
	return e.mark(Unknown, e.Unread[0])
}

func (e *Assessment) annotate(change string, hpas ...string) string {
	return e.kubectl(slices.Concat([]string{"annotate", "--overwrite"}, hpas, []string{change})...)
}

// target is the HPA's target as kubectl names it.
func (e *Assessment) target() string {
	return e.Target.Scale.Kind.Resource.String() + "/" + e.Target.Scale.Name
}
