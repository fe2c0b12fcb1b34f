package chart

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/guptarohit/asciigraph"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

const (
	labelWidth = 8
	// margin is the columns beside a chart's lines: its labels, and half of the last time.
	margin                  = labelWidth + 10
	metricRows, replicaRows = 14, 10
	timeTicks               = 5
	// The columns of the charts where the output is no terminal, and the most on one.
	plainWidth, maxWidth = 100, 160
)

// heavy sets the demand apart from the capacity where there is no color.
var heavy = asciigraph.CharSet{
	Horizontal: "━", VerticalLine: "┃", ArcDownRight: "┏", ArcDownLeft: "┓", ArcUpRight: "┗", ArcUpLeft: "┛", EndCap: "╸", StartCap: "╺",
}

// TextFor draws the runs to suit w, one below the other and on the same scales.
func TextFor(w io.Writer, runs []Run) string {
	width, colored := plainWidth, false
	if terminal := cli.TerminalWidth(w); terminal > 0 {
		width, colored = min(terminal, maxWidth), os.Getenv("NO_COLOR") == ""
	}
	demandColor, supplyColor := asciigraph.Default, asciigraph.Default
	paint := func(_ asciigraph.AnsiColor, text string) string { return text }
	if colored {
		demandColor, supplyColor = asciigraph.DarkOrange, asciigraph.DodgerBlue
		paint = func(c asciigraph.AnsiColor, text string) string {
			return c.String() + text + asciigraph.Default.String()
		}
	}

	var text strings.Builder
	for i, panels := range panelsOf(runs, max(20, width-margin)) {
		l := runs[i].Load
		text.WriteString(cli.Line(runs[i].Title) + "\n\n")
		for _, p := range panels {
			heading, series, rows := p.title, [][]float64{p.supply}, replicaRows
			options := []asciigraph.Option{
				asciigraph.SeriesColors(supplyColor, demandColor), asciigraph.SeriesChars(asciigraph.DefaultCharSet, heavy),
				asciigraph.YAxisValueFormatter(func(v float64) string { return fmt.Sprintf("%*s", labelWidth, p.label(v)) }),
			}
			if p.demand != nil {
				heading += fmt.Sprintf("   %s demand   %s %s", paint(demandColor, "━━"), paint(supplyColor, "──"), p.supplyName)
				series, rows = append(series, p.demand), metricRows
			} else {
				options = append(options, asciigraph.XAxisRange(0, float64(l.Length())), asciigraph.XAxisTickCount(timeTicks),
					asciigraph.XAxisValueFormatter(func(at float64) string { return timeLabel(l, time.Duration(at), l.Length()/(timeTicks-1)) }))
			}
			step, steps := p.scale(rows)
			options = append(options, asciigraph.Height(steps), asciigraph.LowerBound(0), asciigraph.UpperBound(step*float64(steps)))
			text.WriteString("  " + heading + "\n" + asciigraph.PlotMany(series, options...) + "\n\n")
		}
	}
	return text.String()
}
