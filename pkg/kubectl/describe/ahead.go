package describe

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/calendar"
)

// aheadRows returns the rows for the settings that prepare for a load.
func aheadRows(values annotations.Values, base calendar.Base, now time.Time) [][]string {
	var rows [][]string
	if c := values.Calendar; c != nil {
		bounds, _ := c.At(base, now)
		rows = append(rows, row("Schedules:", entryNames(c)), row("Bounds now:", boundsText(bounds)), row("Next change:", nextChange(c, base, now)))
	}
	if values.WarmUp > 0 {
		rows = append(rows, row("Warm-up:", fmt.Sprintf("%.0fs from the start of a container", values.WarmUp.Seconds())))
	}
	if values.LookAhead > 0 {
		rows = append(rows, row("Look ahead:", fmt.Sprintf("%.0fs", values.LookAhead.Seconds())))
	}
	return rows
}

func entryNames(c *calendar.Calendar) string {
	var names []string
	for _, e := range c.Entries {
		names = append(names, e.Name)
	}
	return fmt.Sprintf("%s (%s)", strings.Join(names, ", "), c.Zone)
}

func boundsText(b calendar.Bounds) string {
	source := "the spec"
	if names := b.Names(); len(names) > 0 {
		source = "schedule " + strings.Join(names, " and ")
	}
	if b.Max == 0 {
		return "parked at 0 replicas, by " + source
	}
	return fmt.Sprintf("%d to %d replicas, by %s", b.Min, b.Max, source)
}

// nextChange gives the time in the calendar's zone, in which its crons are written.
func nextChange(c *calendar.Calendar, base calendar.Base, now time.Time) string {
	change, found := c.NextChange(base, now)
	at := change.At.In(c.Zone).Format("Mon " + dateAndTime)
	switch {
	case found:
		return fmt.Sprintf("%s, in %s (at %s)", boundsText(change.Bounds), duration.HumanDuration(change.At.Sub(now)), at)
	case change.At.IsZero():
		return "none"
	default:
		return "none before " + at
	}
}
