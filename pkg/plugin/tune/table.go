package tune

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/chart"
)

const none = "-"

var headings = []string{"NAMESPACE", "NAME", "CORE-HOURS", "TUNED", "WITH LABEL", "OVERLOAD", "TUNED", "WITH LABEL", "START-UP", "HELD UP BY", "NOTE"}

func hours(amount float64) string {
	if amount >= 10 {
		amount = math.Round(amount)
	}
	return cli.Figure(amount, false)
}

// length is to the second, and from an hour on to the minute.
func length(seconds float64) string {
	d := time.Duration(seconds) * time.Second
	if d >= time.Hour {
		d = d.Round(time.Minute)
	}
	return chart.Length(d)
}

// cells has the core-hours and the overload: today, tuned and with the label.
func (t total) cells() []string {
	return []string{
		hours(t.Before.CoreHours), hours(t.After.CoreHours), hours(t.WithLabel.CoreHours),
		length(t.Before.SecondsOverloaded), length(t.After.SecondsOverloaded), length(t.WithLabel.SecondsOverloaded),
	}
}

func (i *item) title() string {
	if i.Kind != "" {
		return i.Kind + "/" + i.Name
	}
	return i.Name
}

// cells has one for each of the headings.
func (i *item) cells() []string {
	name := []string{i.Namespace, i.title()}
	if i.report == nil {
		return slices.Concat(name, slices.Repeat([]string{none}, len(headings)-len(name)-1), []string{"skipped: " + i.SkippedBecause})
	}
	figures := i.total().cells()
	if i.CoresPerPod == 0 {
		copy(figures, []string{"?", "?", "?"})
	}
	if i.KeptBecause != "" {
		figures[1], figures[4] = "kept", "kept"
	}
	if i.WithLabel == nil {
		figures[2], figures[5] = none, none
	}
	return slices.Concat(name, figures, []string{length(i.StartupSeconds), string(i.HeldUpBy), i.note()})
}

func (i *item) note() string {
	switch {
	case i.Lowered != nil:
		return fmt.Sprint(i.Lowered, " would save ", i.total().savedByLowering())
	case i.CoresPerPod == 0:
		return fmt.Sprintf("no CPU request; %s replica-hours today, and %s tuned", hours(i.Before.ReplicaHours), hours(i.After.ReplicaHours))
	case i.KeptBecause != "" && i.WithLabel == nil:
		return i.KeptBecause
	default:
		return ""
	}
}

func (t total) savedByLowering() string {
	saved := hours(t.After.CoreHours-t.Lowered.CoreHours) + " more core-hours"
	if t.After.CoreHours == t.Lowered.CoreHours {
		saved = hours(t.After.ReplicaHours-t.Lowered.ReplicaHours) + " more replica-hours"
	}
	if added := t.Lowered.SecondsOverloaded - t.After.SecondsOverloaded; added > 0 {
		return saved + ", for " + length(added) + " more overload"
	}
	return saved
}

func (r *fleetReport) count(matches func(*item) bool) (n int) {
	for _, i := range r.Items {
		if i.report != nil && matches(i) {
			n++
		}
	}
	return n
}

// header says what the figures are of.
func (r *fleetReport) header() string {
	aim := "the least cost at no more overload"
	if r.Least == leastOverload {
		aim = "the least overload at no more cost"
	}
	replayed := slices.DeleteFunc(slices.Clone(r.Items), func(i *item) bool { return i.report == nil })
	text := fmt.Sprintf("Replayed %d of %s, to find %s.", len(replayed), cli.Count(len(r.Items), "HPA"), aim)
	if len(replayed) == 0 {
		return text
	}
	longest := slices.MaxFunc(replayed, func(a, b *item) int { return cmp.Compare(a.later(), b.later()) })
	return fmt.Sprintf("%s The figures are of the later half of each load: up to %s, until %s.", text, chart.Length(longest.later().Round(time.Hour)), longest.End.Format(time.RFC3339))
}

// summary is the total in words.
func (r *fleetReport) summary() []string {
	t := r.Total
	gain := func(a amounts) string {
		return fmt.Sprintf("%s core-hours (%s), with overload %s", hours(t.Before.CoreHours-a.CoreHours),
			change(t.Before.CoreHours, a.CoreHours), change(t.Before.SecondsOverloaded, a.SecondsOverloaded))
	}
	lines := []string{"No HPA is clearly better when tuned, under the controller that runs it today."}
	if n := r.count(func(i *item) bool { return i.KeptBecause == "" }); n > 0 {
		lines[0] = fmt.Sprintf("Tuning %s saves %s, and needs no other controller. Print them with -o yaml.", cli.Count(n, "HPA"), gain(t.After))
	}
	if n := r.count(func(i *item) bool { return i.WithLabel != nil }); n > 0 {
		lines = append(lines, fmt.Sprintf("With kube-hpa's label on %s, the saving in all is %s. Add --stock=false to print those too.", cli.Count(n, "HPA"), gain(t.WithLabel)))
	}
	if n := r.count(func(i *item) bool { return i.Lowered != nil }); n > 0 {
		lines = append(lines, fmt.Sprintf("Lowering the limits of %s would save %s. That is for their owners to judge.", cli.Count(n, "HPA"), t.savedByLowering()))
	}
	return lines
}

func (r *fleetReport) totalCells() []string { return append([]string{"TOTAL", ""}, r.Total.cells()...) }

func (r *fleetReport) text() string {
	rows := [][]string{headings}
	for _, i := range r.Items {
		rows = append(rows, i.cells())
	}
	text := r.header() + "\n\n" + cli.Table("", append(rows, append(r.totalCells(), "", "", ""))...) + "\n"
	for _, line := range r.summary() {
		text += line + "\n"
	}
	return text
}

// printChanged writes the changed HPAs as YAML documents, and their notes apart. A pipe to kubectl apply gets all or nothing.
func (r *fleetReport) printChanged(out, notes io.Writer, withLabel bool) error {
	var documents [][]byte
	for _, i := range r.Items {
		chosen := i.report
		if chosen != nil && withLabel {
			chosen = cmp.Or(i.WithLabel, chosen)
		}
		if chosen == nil || chosen.KeptBecause != "" {
			continue
		}
		document, err := yaml.Marshal(chosen.HPA)
		if err != nil {
			return err
		}
		documents = append(documents, document)
		for _, note := range chosen.Notes {
			cli.Note(notes, "Note: %s/%s: %s", i.Namespace, i.title(), note)
		}
	}
	_, err := out.Write(bytes.Join(documents, []byte("---\n")))
	return err
}
