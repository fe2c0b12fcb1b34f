package describe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/calendar"
)

// grace is how long after the end of a hold, and one sync period, the status should have moved on.
const grace = 2 * time.Minute

// lines collects rows of cells, which it cleans: whoever may write a status chooses their text.
type lines struct{ strings.Builder }

// block writes rows whose cells are aligned with each other, and at least width wide.
func (l *lines) block(indent, width int, rows ...[]string) {
	table := tabwriter.NewWriter(l, width, 8, 2, ' ', 0)
	for _, cells := range rows {
		for i := range cells {
			cells[i] = plaintext.Clean(cells[i], hpav2.MaxDecisionTextLength)
		}
		_, _ = fmt.Fprintln(table, strings.Repeat("  ", indent)+strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	_ = table.Flush()
}

func row(cells ...string) []string { return cells }

func section(hpa *hpav2.HorizontalPodAutoscaler, valueColumn int, now time.Time) string {
	return Figures((*resource.Quantity).String).section(hpa, valueColumn, now, nil)
}

// Explain returns what describe adds for an HPA, with a value and a target beside each proposal.
func (f Figures) Explain(hpa *hpav2.HorizontalPodAutoscaler, now time.Time, metrics []hpav2.RescaleMetric) string {
	return f.section(hpa, 0, now, metrics)
}

func (f Figures) section(hpa *hpav2.HorizontalPodAutoscaler, valueColumn int, now time.Time, metrics []hpav2.RescaleMetric) string {
	top := settings(hpa, now)
	values, _ := annotations.Parse(hpa.Annotations)
	period := time.Duration(ptr.Deref(values.PeriodInForce(periodField(hpa.Spec)), 0)) * time.Second
	d := hpa.Status.LastScaleDecision
	if d != nil {
		top = append(top, row("Decision:", headline(d, now)))
	}

	var l lines
	l.block(0, valueColumn, top...)
	if d != nil {
		l.block(1, 0, append(staleness(d, hpa.Generation, now.Add(-period-grace)), summary(d, now)...)...)
		f.proposals(&l, hpa, metrics)
	}
	f.story(&l, &hpa.Status, now.Location())
	return l.String()
}

// Reasoning returns the part of Explain that stands under the headline of a decision, which the HPA must have.
func (f Figures) Reasoning(hpa *hpav2.HorizontalPodAutoscaler, now time.Time, metrics []hpav2.RescaleMetric) string {
	var l lines
	l.block(1, 0, summary(hpa.Status.LastScaleDecision, now)...)
	f.proposals(&l, hpa, metrics)
	return l.String()
}

// Background returns the parts of Explain that neither a decision nor the conditions show: what prepares for a load, and the past.
func (f Figures) Background(hpa *hpav2.HorizontalPodAutoscaler, now time.Time) string {
	var l lines
	values, _ := annotations.Parse(hpa.Annotations)
	l.block(0, 0, aheadRows(values, calendar.BaseOf(&hpa.Spec), now)...)
	f.story(&l, &hpa.Status, now.Location())
	return l.String()
}

func (f Figures) proposals(l *lines, hpa *hpav2.HorizontalPodAutoscaler, metrics []hpav2.RescaleMetric) {
	d := hpa.Status.LastScaleDecision
	if len(d.Metrics) > 0 {
		l.block(1, 0, row("Proposals:"))
		l.block(2, 0, f.withValues(metricRows(d), metrics)...)
	}
	if more := len(hpa.Spec.Metrics) - len(d.Metrics); len(d.Metrics) == hpav2.MaxDecisionMetrics && more > 0 {
		l.block(2, 0, row(fmt.Sprintf("(and %d more metrics)", more)))
	}
}

// Move words the step from one count to another.
func Move(from, to int32) string {
	switch {
	case to > from:
		return fmt.Sprintf("scale up from %d to %d", from, to)
	case to < from:
		return fmt.Sprintf("scale down from %d to %d", from, to)
	default:
		return fmt.Sprintf("stay at %d", to)
	}
}

func headline(d *hpav2.ScaleDecision, now time.Time) string {
	age := duration.HumanDuration(max(0, now.Sub(d.LastTransitionTime.Time)))
	return fmt.Sprintf("%s, %s (%s ago)", d.Reason, Move(d.CurrentReplicas, d.DesiredReplicas), age)
}

func staleness(d *hpav2.ScaleDecision, generation int64, longPast time.Time) [][]string {
	var rows [][]string
	if d.ObservedGeneration < generation {
		rows = append(rows, row("Stale:", fmt.Sprintf("made for generation %d; the spec is at generation %d", d.ObservedGeneration, generation)))
	}
	for _, c := range d.Constraints {
		if c.Until != nil && c.Until.Time.Before(longPast) {
			rows = append(rows, row("Stale:", "its hold is long over; the controller manager may be down, behind or not kube-hpa's"))
		}
	}
	return rows
}

func summary(d *hpav2.ScaleDecision, now time.Time) [][]string {
	rows := [][]string{row("Why:", d.Message)}
	if d.RecommendedReplicas != nil {
		from := ""
		if m := d.SelectedMetric; m != nil {
			from = ", by " + metricName(m.Name, m.Container)
		}
		rows = append(rows, row("Recommended:", fmt.Sprintf("%d%s", *d.RecommendedReplicas, from)))
	}
	for _, c := range d.Constraints {
		rows = append(rows, row(string(c.Type)+":", fmt.Sprintf("%d%s", c.Replicas, timeLeft(c, now))))
	}
	if p := d.Pods; p != nil {
		rows = append(rows, row("Pods:", podCounts(p)))
	}
	return rows
}

func timeLeft(c hpav2.ScaleConstraint, now time.Time) string {
	if c.Until == nil {
		return ""
	}
	at := c.Until.Local().Format(time.TimeOnly + " MST")
	if left := c.Until.Sub(now); left > 0 {
		return fmt.Sprintf(", for another %s (until %s)", duration.HumanDuration(left), at)
	}
	return fmt.Sprintf(", ended %s ago (at %s); the count moves at the next sync", duration.HumanDuration(now.Sub(c.Until.Time)), at)
}

func podCounts(p *hpav2.PodSelection) string {
	text := fmt.Sprintf("%d matched", p.Matched)
	if p.NotOwned > 0 && p.Strategy == hpav2.OwnerReferences {
		text += fmt.Sprintf(", %d not owned and left out", p.NotOwned)
	} else if p.NotOwned > 0 {
		text += fmt.Sprintf(", %d not owned but counted", p.NotOwned)
	}
	if p.UnknownOwner > 0 {
		text += fmt.Sprintf(", %d of unknown owner", p.UnknownOwner)
	}
	return fmt.Sprintf("%s, %d ready (%s)", text, p.Ready, p.Strategy)
}

func metricName(name, container string) string {
	if container == "" {
		return name
	}
	return name + " of container " + container
}

func metricRows(d *hpav2.ScaleDecision) [][]string {
	rows := [][]string{row("Metric", "Type", "Replicas", "Reason", "Detail"), row("------", "----", "--------", "------", "------")}
	for _, m := range d.Metrics {
		proposal := "none"
		if m.ProposedReplicas != nil {
			proposal = strconv.Itoa(int(*m.ProposedReplicas))
		}
		rows = append(rows, row(metricName(m.Name, m.Container), string(m.Type), proposal, string(m.Reason), detail(m)))
	}
	return rows
}

func detail(m hpav2.MetricDecision) string {
	if m.Message != "" {
		return m.Message
	}
	var parts []string
	if m.UnreadyPods != nil {
		parts = append(parts, fmt.Sprintf("%d unready", *m.UnreadyPods))
	}
	if m.MissingPods != nil {
		parts = append(parts, fmt.Sprintf("%d without a sample", *m.MissingPods))
	}
	if len(parts) == 0 {
		return "-"
	}
	return strings.Join(parts, ", ")
}

// withValues adds two columns to the rows of the proposals, if there are values for all of them.
func (f Figures) withValues(rows [][]string, metrics []hpav2.RescaleMetric) [][]string {
	const column, headings = 2, 2
	if len(metrics) < len(rows)-headings {
		return rows
	}
	rows[0], rows[1] = slices.Insert(rows[0], column, "Value", "Target"), slices.Insert(rows[1], column, "-----", "------")
	for i, cells := range rows[headings:] {
		value, target := f.ValueAndTarget(&metrics[i])
		rows[headings+i] = slices.Insert(cells, column, value, target)
	}
	return rows
}
