package tune

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/chart"
)

// report is the output of -o json.
type report struct {
	File      string `json:"file"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Least     goal   `json:"least"`
	// The HPA is chosen on the load from Start to Split. Before and After are from there to End.
	Start  time.Time `json:"start"`
	Split  time.Time `json:"split"`
	End    time.Time `json:"end"`
	Before figures   `json:"before"`
	After  figures   `json:"after"`
	// Changed has the paths of the fields that differ in HPA.
	Changed     []string                   `json:"changed"`
	KeptBecause string                     `json:"keptBecause,omitempty"`
	Notes       []string                   `json:"notes,omitempty"`
	HPA         *unstructured.Unstructured `json:"hpa"`
	// WithLabel is nil unless stock runs the HPA, and kube-hpa's controller would do clearly better.
	WithLabel *report `json:"withLabel,omitempty"`

	// diff has the changed lines.
	diff string
}

type figures struct {
	SecondsOverloaded float64 `json:"secondsOverloaded"`
	ReplicaHours      float64 `json:"replicaHours"`
	PeakReplicas      int32   `json:"peakReplicas"`
	Rescales          int     `json:"rescales"`
}

func figuresOf(o outcome) figures {
	sum := o.Summary()
	return figures{o.overloaded.Seconds(), math.Round(sum.ReplicaHours*1e6) / 1e6, sum.Peak, len(o.Rescales)}
}

func newReport(p *problem, a advice) (*report, error) {
	r, err := reportOn(p, a.result)
	if err == nil && a.withLabel != nil {
		r.WithLabel, err = reportOn(p, a.withLabel)
	}
	return r, err
}

func reportOn(p *problem, result *result) (r *report, err error) {
	s, l := p.subject, p.today.Load
	r = &report{
		File: s.File, Namespace: s.Namespace, Name: s.Name, Least: p.goal,
		Start: l.Start, Split: l.Start.Add(p.half()), End: l.Start.Add(l.Length()),
		Before: figuresOf(result.before), After: figuresOf(result.after),
		Changed: []string{}, KeptBecause: result.keptBecause, Notes: p.notesOn(result), HPA: manifest.Applicable(s.Written),
	}
	if len(result.edits) == 0 {
		return r, nil
	}
	edits := p.labelled(result.edits)
	for _, e := range edits {
		r.Changed = append(r.Changed, e.path.String())
	}
	r.HPA, err = edited(p.written, edits)
	if err != nil {
		return nil, err
	}
	if r.HPA.GetAPIVersion() != s.Written.GetAPIVersion() {
		r.Notes = append(r.Notes, "it is written as "+r.HPA.GetAPIVersion()+", which has all the settings")
	}
	r.diff, err = changedLines(p.written, r.HPA)
	return r, err
}

func changedLines(today, tuned *unstructured.Unstructured) (string, error) {
	var lines [2][]string
	for i, hpa := range []*unstructured.Unstructured{today, tuned} {
		text, err := yaml.Marshal(hpa)
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(string(text)) {
			content := strings.TrimLeft(line, " ")
			indent := line[:len(line)-len(content)]
			lines[i] = append(lines[i], indent+cli.Line(strings.TrimSpace(content))+"\n")
		}
	}
	return difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: lines[0], B: lines[1], FromFile: "today", ToFile: "tuned", Context: 3})
}

// verdict is the result in one sentence.
func (r *report) verdict() string {
	switch {
	case r.KeptBecause == "":
		return fmt.Sprintf("Tuned %s with %s: %s.", r.Name, cli.Count(len(r.Changed), "change"), r.gain())
	case r.WithLabel != nil:
		return fmt.Sprintf("While stock runs it, keep %s as it is: %s.", r.Name, r.KeptBecause)
	default:
		return fmt.Sprintf("Keep %s as it is: %s.", r.Name, r.KeptBecause)
	}
}

func (r *report) gain() string {
	return fmt.Sprintf("time overloaded %s, replica-hours %s", change(r.Before.SecondsOverloaded, r.After.SecondsOverloaded), change(r.Before.ReplicaHours, r.After.ReplicaHours))
}

// offer is a line that says what the label would gain, or is empty.
func (r *report) offer() string {
	if r.WithLabel == nil {
		return ""
	}
	return fmt.Sprintf("With kube-hpa's chart and the label %s, it could look ahead: %s. Add --stock=false to tune it for that.\n", served.Label, r.WithLabel.gain())
}

func change(before, after float64) string {
	switch {
	case after == before:
		return "the same"
	case before == 0:
		return "more"
	default:
		return fmt.Sprintf("%+.1f%%", 100*(after-before)/before)
	}
}

func (r *report) later() time.Duration { return r.End.Sub(r.Split).Round(time.Minute) }

func (r *report) table() string {
	rows := [][]string{{"The later " + chart.Length(r.later())}, {"Time overloaded"}, {"Replica-hours"}, {"Peak replicas"}, {"Rescales"}}
	addColumn := func(heading string, f figures) {
		overloaded := simulate.Share(time.Duration(f.SecondsOverloaded*float64(time.Second)), r.End.Sub(r.Split))
		for i, cell := range []string{heading, overloaded, cli.Figure(f.ReplicaHours, false), fmt.Sprint(f.PeakReplicas), fmt.Sprint(f.Rescales)} {
			rows[i] = append(rows[i], cell)
		}
	}
	addColumn("Today", r.Before)
	if r.KeptBecause == "" {
		addColumn("Tuned", r.After)
	}
	if r.WithLabel != nil {
		addColumn("With the label", r.WithLabel.After)
	}
	return cli.Table("", rows...)
}

func (r *report) text() string {
	text := r.table() + "\n"
	if r.KeptBecause == "" {
		return text + r.diff + "\n" + cli.Line(r.verdict()) + " Add -o yaml to print it.\n" + r.offer()
	}
	return text + cli.Line(r.verdict()) + "\n" + r.offer()
}

func (p *problem) charts(r *result) []chart.Run {
	s := p.subject
	charts := []chart.Run{s.Chart(s.Name+" today", r.before.Run)}
	if len(r.edits) > 0 {
		charts = append(charts, s.Chart(s.Name+" tuned", r.after.Run))
	}
	return charts
}
