package simulate

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/chart"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

// The columns of the charts where the output is no terminal, and the most on one.
const plainWidth, maxWidth = 100, 160

// report is the output of -o json.
type report struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Runs  []*run    `json:"runs"`
}

type run struct {
	File      string `json:"file"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Columns has the load's column for each of the HPA's metrics.
	Columns              []string        `json:"columns"`
	FirstReplicas        int32           `json:"firstReplicas"`
	PeakReplicas         int32           `json:"peakReplicas"`
	ReplicaHours         float64         `json:"replicaHours"`
	SecondsOverTarget    float64         `json:"secondsOverTarget"`
	SecondsFarOverTarget float64         `json:"secondsFarOverTarget"`
	Notes                []string        `json:"notes,omitempty"`
	Rescales             []hpav2.Rescale `json:"rescales"`

	chart   chart.Run
	summary replay.Summary
}

func newRun(s *subject, replayed *replay.Run) *run {
	sum := replayed.Summary()
	subtitle := fmt.Sprintf("%s over target · %s replica-hours · peak %d · %s",
		chart.Length(sum.OverTarget.Round(time.Second)), cli.Figure(sum.ReplicaHours, false), sum.Peak, cli.Count(len(replayed.Rescales), "rescale"))
	return &run{
		File: s.File, Namespace: s.Namespace, Name: s.Name, Columns: s.columns,
		FirstReplicas: replayed.Replicas, PeakReplicas: sum.Peak, ReplicaHours: math.Round(sum.ReplicaHours*1e6) / 1e6,
		SecondsOverTarget: sum.OverTarget.Seconds(), SecondsFarOverTarget: sum.FarOverTarget.Seconds(),
		Notes: notes(replayed, sum), Rescales: replayed.Rescales,
		chart: chart.Run{Run: replayed, Title: s.label, Subtitle: subtitle}, summary: sum,
	}
}

// notes says what would otherwise make a run hard to understand.
func notes(r *replay.Run, sum replay.Summary) []string {
	spec := r.Settings.Spec
	all := slices.Clone(spec.Problems)
	switch end := r.Settings.PauseEnds(); {
	case spec.Pause == nil:
	case end.IsZero() || end.After(r.Load.Start.Add(r.Load.Length())):
		all = append(all, "an annotation pauses the HPA for the whole load; remove it to see the HPA scale")
	default:
		all = append(all, "an annotation pauses the HPA until "+end.Format(time.RFC3339))
	}
	if r.Replicas == 0 && spec.Min > 0 {
		all = append(all, "an HPA leaves a target alone that someone else has set to 0 replicas; give another first count with --replicas")
	}
	if sum.Failed > 0 {
		all = append(all, fmt.Sprintf("the load lacks a value for %s, in which that metric fails", chart.Length(sum.Failed.Round(time.Second))))
	}
	for _, m := range r.Metrics {
		if m.TargetType == autoscalingv2.ValueMetricType {
			all = append(all, fmt.Sprintf("%s has a Value target, so it is replayed as it is, and more pods do not lower it", m.Name))
		}
	}
	return all
}

func (r *report) charts() (charts []chart.Run) {
	for _, run := range r.Runs {
		charts = append(charts, run.chart)
	}
	return charts
}

// text takes the width of the terminal, which is 0 if there is none.
func (r *report) text(terminal int, manager *cli.Manager) string {
	width := plainWidth
	if terminal > 0 {
		width = min(terminal, maxWidth)
	}
	length := r.End.Sub(r.Start)
	share := func(d time.Duration) string {
		return fmt.Sprintf("%s (%.1f%%)", chart.Length(d.Round(time.Second)), 100*d.Seconds()/length.Seconds())
	}
	rows := [][]string{{"HPA"}, {"Load"}, {"First count"}, {"Time over target"}, {"Over by more than 10%"}, {"Replica-hours"}, {"Peak replicas"}, {"Rescales"}}
	for _, run := range r.Runs {
		for i, cell := range []string{
			run.chart.Title, strings.Join(run.Columns, ", "), fmt.Sprint(run.FirstReplicas), share(run.summary.OverTarget), share(run.summary.FarOverTarget),
			cli.Figure(run.ReplicaHours, false), fmt.Sprint(run.PeakReplicas), fmt.Sprint(len(run.Rescales)),
		} {
			rows[i] = append(rows[i], cell)
		}
	}
	return chart.Text(r.charts(), width, terminal > 0 && os.Getenv("NO_COLOR") == "") + cli.Table("", rows...) +
		fmt.Sprintf("\nReplayed %s with --startup=%s %s.\n", chart.Length(length), cli.Duration(r.Runs[0].chart.Startup), manager)
}
