package top

import (
	"cmp"
	"context"
	"slices"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/check"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// The marks, which top shows beside the findings of check.
const (
	Unreachable check.Code = "Unreachable"
	Flapping    check.Code = "Flapping"
	Unknown     check.Code = "Unknown"
	Idle        check.Code = "Idle"
)

// Row is one HPA.
type Row struct {
	check.HPA
	// Load is the metric that asks for the most replicas. It is absent if none has a value.
	Load        *hpav2.RescaleMetric `json:"load,omitempty"`
	MinReplicas int32                `json:"minReplicas"`
	Replicas    int32                `json:"replicas"`
	MaxReplicas int32                `json:"maxReplicas"`
	// States are in order, the worst first. A healthy HPA has none.
	States []State `json:"states"`

	// remark stands in for the cause of a healthy HPA.
	remark string
	unread []string
}

// State is a finding or a mark.
type State struct {
	Code  check.Code `json:"code"`
	Cause string     `json:"cause"`

	tier tier
}

// tier orders states, the worst first.
type tier int

const (
	broken tier = iota
	// unreachable comes before the warnings, since it is the cause of one of them, AtMaxReplicas.
	unreachable
	warned
	flapping
	// withheld is for an HPA that writes no count because someone wants it so.
	withheld
	unknown
	idle
	healthy
)

// subject is one observed HPA, with what its metrics ask for.
type subject struct {
	*live.Observation
	d *decision.Decision
}

func newRow(ctx context.Context, o *live.Observation) Row {
	s := subject{o, check.Recommend(o.Input)}
	row := Row{
		HPA: check.HPAOf(o.HorizontalPodAutoscaler), Load: s.load(),
		MinReplicas: s.d.Spec.Min, Replicas: s.d.Current, MaxReplicas: s.d.Spec.Max, States: []State{},
	}
	add := func(t tier, code check.Code, cause string) {
		known := slices.ContainsFunc(row.States, func(s State) bool { return s.Code == code })
		if cause != "" && !known {
			row.States = append(row.States, State{code, cli.Line(cause), t})
		}
	}
	for _, f := range check.Examine(ctx, o) {
		add(tierOf(f), f.Code, f.Cause)
	}
	row.unread = o.Unread
	past, err := s.history(ctx)
	if err != nil {
		row.unread = append(row.unread, "cannot read events, so a mark may be missing: "+plaintext.Error(err))
	}
	add(flapping, Flapping, s.flapping(past))
	if o.Incomplete {
		add(unknown, Unknown, o.Unread[0])
	} else if !o.StockCountsMore() {
		row.remark = s.remark()
		add(unreachable, Unreachable, s.unreachable(ctx, past))
		add(idle, Idle, s.idle())
	}
	slices.SortStableFunc(row.States, func(a, b State) int { return cmp.Compare(a.tier, b.tier) })
	return row
}

func tierOf(f check.Finding) tier {
	switch {
	case f.Severity == check.Error:
		return broken
	case f.Code == check.Paused || f.Code == check.DryRun:
		return withheld
	default:
		return warned
	}
}

// worst returns the first state, or one without a code.
func (r *Row) worst() State {
	if len(r.States) == 0 {
		return State{Cause: r.remark, tier: healthy}
	}
	return r.States[0]
}

// sortRows puts the most loaded first among equals, and keeps the order of names after that.
func sortRows(rows []Row) {
	slices.SortStableFunc(rows, func(a, b Row) int {
		x, y := a.worst(), b.worst()
		if x.tier != y.tier {
			return cmp.Compare(x.tier, y.tier)
		}
		if x.Code != y.Code {
			return cmp.Compare(x.Code.Rank(), y.Code.Rank())
		}
		return cmp.Compare(ratioOf(b.Load), ratioOf(a.Load))
	})
}
