package describe

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

func (f Figures) story(l *lines, status *hpav2.HorizontalPodAutoscalerStatus, zone *time.Location) {
	if len(status.RecentRescales)+len(status.RecentInterventions) > 0 {
		l.block(0, 0, row("Recent rescales:"))
		l.block(1, 0, f.storyRows(status, zone)...)
	}
}

// storyRows returns a table of the rescales and the interventions, newest first. It has notes only if an entry needs one.
func (f Figures) storyRows(status *hpav2.HorizontalPodAutoscalerStatus, zone *time.Location) [][]string {
	var entries [][]string
	rescales, others := status.RecentRescales, status.RecentInterventions
	for len(rescales)+len(others) > 0 {
		if len(others) == 0 || len(rescales) > 0 && isLater(rescales[0], others[0]) {
			entries = append(entries, f.rescaleRow(rescales[0], zone))
			rescales = rescales[1:]
		} else {
			entries = append(entries, interventionRow(others[0], zone))
			others = others[1:]
		}
	}
	headings := row("Time", "From", "To", "Reason", "Metric", "Value", "Target")
	rules := row("----", "----", "--", "------", "------", "-----", "------")
	if slices.ContainsFunc(entries, func(cells []string) bool { return len(cells) > len(headings) }) {
		headings, rules = append(headings, "Note"), append(rules, "----")
		for i, cells := range entries {
			entries[i] = append(cells, "-")[:len(headings)]
		}
	}
	return slices.Concat([][]string{headings, rules}, entries)
}

// isLater orders two entries. Within one second, a rescale follows what left the count from which it started.
func isLater(r hpav2.Rescale, i hpav2.Intervention) bool {
	if !r.Time.Equal(&i.Time) {
		return i.Time.Before(&r.Time)
	}
	return r.From == i.To && i.Type != hpav2.InterventionPaused
}

var interventionNotes = map[hpav2.InterventionType]string{
	hpav2.InterventionPaused:        "a pause began",
	hpav2.InterventionResumed:       "the pause ended",
	hpav2.InterventionScaledByOther: "someone else set the count",
	hpav2.InterventionFoundChanged:  "someone else set this count, or the HPA did without hearing back",
}

func interventionRow(i hpav2.Intervention, zone *time.Location) []string {
	note := cmp.Or(interventionNotes[i.Type], "not a rescale by this HPA")
	if i.Count != nil && i.FirstTime != nil {
		note += fmt.Sprintf(", %d times since %s", *i.Count, i.FirstTime.In(zone).Format(dateAndTime))
	}
	return row(i.Time.In(zone).Format(dateAndTime), fmt.Sprint(i.From), fmt.Sprint(i.To), string(i.Type), "-", "-", "-", note)
}
