package simulate

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/chart"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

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
	// Kind is khpa for the custom kind.
	Kind string `json:"kind,omitempty"`
	// Columns has the load's column for each of the HPA's metrics.
	Columns []string `json:"columns"`
	// SecondsOverloaded is nil if nothing says what a pod can serve.
	SecondsOverloaded    *float64        `json:"secondsOverloaded"`
	FirstReplicas        int32           `json:"firstReplicas"`
	PeakReplicas         int32           `json:"peakReplicas"`
	ReplicaHours         float64         `json:"replicaHours"`
	SecondsOverTarget    float64         `json:"secondsOverTarget"`
	SecondsFarOverTarget float64         `json:"secondsFarOverTarget"`
	Notes                []string        `json:"notes,omitempty"`
	Rescales             []hpav2.Rescale `json:"rescales"`

	chart      chart.Run
	summary    replay.Summary
	overloaded time.Duration
	serves     string
}

func newRun(s *Subject, replayed *replay.Run) *run {
	sum := replayed.Summary()
	r := &run{
		File: s.File, Namespace: s.Namespace, Name: s.Name,
		FirstReplicas: replayed.Replicas, PeakReplicas: sum.Peak, ReplicaHours: math.Round(sum.ReplicaHours*1e6) / 1e6,
		SecondsOverTarget: sum.OverTarget.Seconds(), SecondsFarOverTarget: sum.FarOverTarget.Seconds(),
		Notes: Notes(replayed), Rescales: replayed.Rescales,
		chart: s.Chart(s.Label, replayed), summary: sum, serves: s.Serves(),
	}
	if s.Custom {
		r.Kind = customkind.ShortName
	}
	for _, d := range s.demands {
		r.Columns = append(r.Columns, d.column.Name)
	}
	if len(s.Capacities) > 0 {
		r.overloaded = s.overloaded(replayed)
		r.SecondsOverloaded = new(r.overloaded.Seconds())
	} else {
		flag := cli.Command("--capacity", FullName(replayed.Metrics[0].Metric)+"=QUANTITY")
		r.Notes = append(r.Notes, "to see the time overloaded, say what one pod can serve with "+flag)
	}
	return r
}

// Chart gives a run of the subject, or of a variant, its main figures.
func (s *Subject) Chart(title string, run *replay.Run) chart.Run {
	sum := run.Summary()
	headline := roundedLength(sum.OverTarget) + " over target"
	if len(s.Capacities) > 0 {
		headline = roundedLength(s.overloaded(run)) + " overloaded"
	}
	subtitle := fmt.Sprintf("%s · %s replica-hours · peak %d · %s", headline, cli.Figure(sum.ReplicaHours, false), sum.Peak, cli.Count(len(run.Rescales), "rescale"))
	return chart.Run{Run: run, Title: title, Subtitle: subtitle}
}

func roundedLength(d time.Duration) string { return chart.Length(d.Round(time.Second)) }

// Share returns a time, and what part of the whole it is.
func Share(d, whole time.Duration) string {
	return fmt.Sprintf("%s (%.1f%%)", roundedLength(d), 100*d.Seconds()/whole.Seconds())
}

// Notes says what would otherwise make a run hard to understand.
func Notes(r *replay.Run) []string {
	spec := r.Settings.Spec
	all := slices.Concat(spec.Problems, undatedNotes(r.Scenario))
	end := r.Settings.PauseEnds()
	switch {
	case spec.Pause == nil:
	case end.IsZero() || end.After(r.Load.Start.Add(r.Load.Length())):
		all = append(all, "an annotation pauses the HPA for the whole load; remove it to see the HPA scale")
	default:
		all = append(all, "an annotation pauses the HPA until "+end.Format(time.RFC3339))
	}
	if r.Replicas == 0 && !r.MayStartAtZero() {
		all = append(all, "an HPA leaves a target alone that someone else has set to 0 replicas; give another first count with --replicas")
	}
	if failed := r.Summary().Failed; failed > 0 {
		all = append(all, fmt.Sprintf("the load lacks a value for %s, in which that metric fails", roundedLength(failed)))
	}
	for _, m := range r.Metrics {
		switch {
		case m.TargetType == autoscalingv2.ValueMetricType:
			all = append(all, fmt.Sprintf("%s has a Value target, so it is replayed as it is, and more pods do not lower it", m.Name))
		case !m.SharedByPods():
			all = append(all, fmt.Sprintf("the pods share the total of %s in a replay; if each real pod keeps its own, the count that it asks for here is not real", FullName(m.Metric)))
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

func (r *report) summaryTable() string {
	share := func(d time.Duration) string { return Share(d, r.End.Sub(r.Start)) }
	rows := [][]string{
		{"HPA"}, {"Time overloaded"}, {"Replica-hours"}, {"Peak replicas"}, {"Rescales"},
		{"Time over target"}, {"Over by more than 10%"}, {"A pod serves"}, {"Load"}, {"First count"},
	}
	for _, run := range r.Runs {
		overloaded, serves := "unknown", "unknown"
		if run.SecondsOverloaded != nil {
			overloaded = share(run.overloaded)
			serves = run.serves
		}
		cells := []string{
			run.chart.Title, overloaded, cli.Figure(run.ReplicaHours, false), fmt.Sprint(run.PeakReplicas), fmt.Sprint(len(run.Rescales)),
			share(run.summary.OverTarget), share(run.summary.FarOverTarget), serves, strings.Join(run.Columns, ", "), fmt.Sprint(run.FirstReplicas),
		}
		for i, cell := range cells {
			rows[i] = append(rows[i], cell)
		}
	}
	return cli.Table("", rows...)
}
