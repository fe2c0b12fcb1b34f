package top

import (
	"cmp"
	"slices"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
)

// Row is one HPA.
type Row struct {
	assess.HPA

	// Load is the metric that asks for the most replicas. It is absent if none has a value.
	Load        *hpav2.RescaleMetric `json:"load,omitempty"`
	MinReplicas int32                `json:"minReplicas"`
	Replicas    int32                `json:"replicas"`
	MaxReplicas int32                `json:"maxReplicas"`
	// States are in order, the worst first. A healthy HPA has none.
	States []State `json:"states"`

	// cause is that of the worst state, or else a remark.
	cause  string
	rank   int
	unread []string
}

// State is the first finding that has its code.
type State struct {
	Code  assess.Code `json:"code"`
	Cause string      `json:"cause"`
}

func newRow(a *assess.Assessment) Row {
	row := Row{
		HPA: assess.HPAOf(a.HorizontalPodAutoscaler), Load: a.Load(), States: []State{},
		MinReplicas: a.Input.Spec.Min, Replicas: a.Input.Replicas, MaxReplicas: a.Input.Spec.Max,
		cause: a.Remark(), rank: len(assess.Kinds()), unread: a.Unread,
	}
	for _, f := range a.Findings {
		row.States = append(row.States, State{f.Code, f.Cause})
	}
	row.States = slices.CompactFunc(row.States, func(a, b State) bool { return a.Code == b.Code })
	if len(row.States) > 0 {
		row.cause, row.rank = row.States[0].Cause, row.States[0].Code.Rank()
	}
	return row
}

// sortRows puts the most loaded first among equals, and keeps the order of names after that.
func sortRows(rows []Row) {
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(a.rank-b.rank, cmp.Compare(assess.Ratio(b.Load), assess.Ratio(a.Load)))
	})
}
