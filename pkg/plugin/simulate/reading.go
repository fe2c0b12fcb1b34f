package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/chart"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
)

// counterRises is how many rises, with hardly a fall, make a load look like a counter.
const counterRises = 10

// reading says in one line how a load was read, so that a wrong unit or a wrong time shows.
func reading(l *load.Load, demands []*demand) string {
	span := chart.Length(l.Length())
	if !l.Relative {
		span += " from " + l.Start.Format(time.RFC3339)
	}
	if l.Zone != nil && l.Zone != time.UTC {
		span += " (its times have no zone, so they are in the HPA's, " + l.Zone.String() + ")"
	}
	median, longest := l.Steps()
	step := chart.Length(median)
	if longest > median+median/10 {
		step += " (at most " + chart.Length(longest) + ")"
	}
	parts := []string{fmt.Sprintf("Read the load as %s, with a step of %s", span, step)}
	for _, d := range demands {
		parts = append(parts, d.String())
	}
	return cli.Line(strings.Join(parts, "; ") + ".")
}

func (d *demand) String() string {
	if !slices.ContainsFunc(d.Values, func(value load.Value) bool { return !value.Failed }) {
		return fmt.Sprintf("%.*q has no values", maxNameLength, d.column.Name)
	}
	var peak int64
	for _, value := range d.Values {
		peak = max(peak, value.Milli)
	}
	unit := "the metric's own unit"
	switch {
	case d.measure.Cores():
		unit = "cores"
	case d.measure.Bytes:
		unit = "bytes"
	}
	return fmt.Sprintf("%.*q in %s, with a peak of %s", maxNameLength, d.column.Name, cmp.Or(d.Unit, unit), amount(peak, d.measure))
}

// amount takes thousandths.
func amount(milli int64, m load.Measure) string {
	figure := cli.Figure(float64(milli)/1000, m.Bytes)
	switch {
	case !m.Cores():
		return figure
	case figure == "1":
		return "1 core"
	default:
		return figure + " cores"
	}
}

// doubts says what is suspect about a load that could be read.
func doubts(l *load.Load, demands []*demand) []string {
	all := slices.Clone(l.Warnings)
	for _, d := range demands {
		if !d.measure.Bytes && load.Climbs(d.Values, counterRises) {
			all = append(all, fmt.Sprintf("%.*q hardly ever falls; if it is a counter, export its rate()", maxNameLength, d.column.Name))
		}
	}
	return all
}
