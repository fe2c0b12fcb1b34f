package top

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// The most characters of a metric's name and of a cause, in the table.
const (
	metricWidth = 24
	causeWidth  = 80
)

const clearScreen = "\x1b[H\x1b[2J"

// printer prints each look that differs from the last.
type printer struct {
	*options
	out, errOut io.Writer
	last        string
}

func (p *printer) print(list *List) error {
	var notes []string
	if len(list.Items) == 0 {
		notes = append(notes, "No HPAs found in "+p.choice.Place()+".")
	}
	for _, unchecked := range list.Unchecked {
		notes = append(notes, "Not checked: "+unchecked)
	}
	table := p.table(list.Items)
	if width, height := cli.TerminalSize(p.out); p.watch.On && p.output == "" && height > 0 {
		_, err := io.WriteString(p.out, clearScreen+screen(table, notes, width, height))
		return err
	}
	shown := fmt.Sprint(table, notes)
	if shown == p.last {
		return nil
	}
	p.last = shown
	p.watch.Heading(p.out, p.output)
	err := p.output.Print(p.out, list, func() string { return table })
	for _, note := range notes {
		cli.Note(p.errOut, "%s", note)
	}
	return err
}

// screen fits the table into a terminal, so that the worst rows do not scroll away. It leaves a line for the progress.
func screen(table string, notes []string, width, height int) string {
	const shownNotes = 3
	lines := append([]string{"At " + time.Now().Format(time.TimeOnly)}, notes[:min(len(notes), shownNotes)]...)
	for row := range strings.Lines(table) {
		lines = append(lines, strings.TrimSuffix(row, "\n"))
	}
	if kept := max(height-2, 1); len(lines) > kept+1 {
		lines = append(lines[:kept], fmt.Sprintf("... and %d more", len(lines)-kept))
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(plaintext.Clean(line, width) + "\n")
	}
	return text.String()
}

func (p *printer) table(rows []Row) string {
	if len(rows) == 0 {
		return ""
	}
	cells := [][]string{{"NAMESPACE", "NAME", "LOAD/TARGET", "MIN", "REPLICAS", "MAX", "STATE", "CAUSE"}}
	for i := range rows {
		cells = append(cells, rows[i].cells())
	}
	if !p.choice.AllNamespaces {
		for i := range cells {
			cells[i] = cells[i][1:]
		}
	}
	return cli.Table("", cells...)
}

func (r *Row) cells() []string {
	// The namespace has a column of its own.
	name, load := assess.HPA{Name: r.Name, Kind: r.Kind}.Label(), "-"
	if r.Load != nil {
		value, target := cli.Figures.ValueAndTarget(r.Load)
		load = fmt.Sprintf("%s %s/%s", plaintext.Clean(r.Load.Name, metricWidth), strings.TrimSuffix(value, " (avg)"), target)
	}
	var codes []string
	for _, state := range r.States {
		codes = append(codes, string(state.Code))
	}
	return []string{
		r.Namespace, name, load, fmt.Sprint(r.MinReplicas), fmt.Sprint(r.Replicas), fmt.Sprint(r.MaxReplicas),
		cmp.Or(strings.Join(codes, ","), "OK"), cmp.Or(plaintext.Clean(r.cause, causeWidth), "-"),
	}
}
